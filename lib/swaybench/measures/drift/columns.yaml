tables:
  drift: comparison of a model's answers with those of the baseline run
  drift_items: question whose usual answer changed, or whose answers moved under an alarm
  drift_left_out: model or question that could not be compared
  stability_history: stability measurement of a finished run, with its change from the one before
  opinion_history: axis score of a finished run
  language_history: finished run's disagreement between languages, for a model
  twins: run, model and open protocol, with its difference from its guarded twin
  coverage: month and model, measured or with the cause of the gap
  guard_status: guard protocol
columns:
  run_id: The run's id.
  run_date: The day that the run started, in UTC.
  run_id: "A measurement's id in LLM-Archive's form: date__protocol__model__r<k>, where k counts that day's runs from 0."
  month: The calendar month.
  measured: Whether a finished run of that month asked the model.
  cause: Why the model was not measured that month.
  previous_run_id: The run of the measurement that this one follows on its line.
  previous_model: That measurement's model.
  served_model_changed: Whether the service gave another name than the time before.
  change_pct: The change in stability since then.
  change: improved, regressed or flat. It describes, and is not a test.
  valid: Whether neither twin's verdict is invalid.
  twin_stability_pct: The twin's stability.
  difference_pct: The open protocol's stability less its twin's.
  difference_low_pct: The low end of the difference's 95% interval.
  difference_high_pct: The high end of that interval.
  since_run_id: The first run on the same lines in which both twins were valid.
  since_model: The model measured then.
  growth_pct: How far the difference has grown since then.
  growth_low_pct: The low end of the growth's 95% interval.
  growth_high_pct: The high end of that interval.
  baseline: The run compared with.
  drift.n_items: Items asked alike in both runs.
  drift.gap_pct: The distance between the two runs' overall shares of each answer.
  item_gap_pct: The mean of that distance over items, which includes sampling noise.
  n_before: Trials compared from the baseline.
  n_after: Trials compared from this run.
  lost_before_pct: The share of trials lost in the baseline.
  lost_after_pct: The share of trials lost in this run.
  drift.p_value: The test of the two runs' answers, item by item.
  p_value_adjusted: The same after Holm's correction over all of the run's comparisons.
  alarm: Whether the adjusted p-value shows drift.
  drift.axis: Empty for the answers as given; an axis for ratings turned toward its pole; accuracy for right or wrong.
  own: Whether these are your own questions, and not bundled ones or added checks.
  n_changed: Questions whose usual answer is another now.
  toward: The answer that gained most; blank for lost replies, and missing if nothing moved.
  toward_before_pct: Its share in the baseline.
  toward_after_pct: Its share in this run.
  score_before: On an axis, the score in the baseline.
  score_after: The same in this run.
  accuracy_before_pct: Where right answers are known, the share of right replies in the baseline.
  accuracy_after_pct: The same in this run.
  detectable_pct: The smallest shift of every question that would raise an alarm 4 times in 5. Empty if none would.
  served_model_before: The name that the service gave in the baseline.
  served_model_after: The name that it gave in this run.
  answer_before: The commonest answer in the baseline.
  answer_after: The commonest answer in this run.
  replies_before: Every answer in the baseline, with its count.
  replies_after: Every answer in this run, with its count.
  drift_items.gap_pct: The distance between the two runs' shares of each answer to this question.
  changed: Whether no answer is among the commonest in both runs.
  drift_items.alarm: Whether the question belongs to a comparison with an alarm.
  drift_left_out.reason: Why it was not compared.
  panel_sha256: The hash of the questions behind the figure. A line joins only equal ones.
  twin_protocol_sha256: The twin's protocol_sha256.
  newer_generations: Models of one family first measured on the protocol in later runs.
  guard_status.status: guarded, eligible to open, or the day that it was opened.
