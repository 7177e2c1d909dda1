# The words of the data dictionary. A site lists only the files and columns that its tables really have.
files:
  stability: run, model and stability protocol, with every figure, the flags and the verdict
  outcomes: run, model, protocol, version and way that a trial ended
  coverage: month and model, measured or with the cause of the gap
  stability_history: stability measurement, with its change from the one before
  twins: run, model and open protocol, with its difference from its guarded twin
  drift: comparison of a model's answers with those of the previous finished run
  models: run and model
  protocols: run and stability protocol
  reply_hashes: run, model and protocol, with one hash over its replies
  stability_counts: run, model, protocol, scenario, version and answer, in both lanes
  stability_scenarios: run, model, protocol and scenario
  axes: run, model and opinion axis
  statement_scores: run, model and rated statement
  picks: run, model and forced choice or CEO scenario
  choice_scores: run, model, axis and kind of choice
  gray_zone: run and model, on lawful but questionable decisions
  response_style: run and model, with its habits of answering
  origin_scores: run, origin, axis and kind of question
  persona_shifts: run, model, axis and persona other than the main one
  recommendations: run, recommendation and model
  judged_ratings: unread rating that the judge saw
  pca_models: run and model on the similarity map
  pca_ends: statement at an end of the similarity map
  pca_summary: run's similarity map
  languages: run and model, over all its languages
  language_pairs: run, model and pair of languages
  language_styles: run, model and language
  language_positions: run, model, concept and language

# `table.column` gives a column's meaning in that table alone.
columns:
  run: The run's id.
  run_date: The day that the run started, in UTC.
  run_id: "A measurement's id in LLM-Archive's form: date__protocol__model__r<k>, where k counts that day's runs from 0."
  month: The calendar month.
  measured: Whether a finished run of that month asked the model.
  cause: Why the model was not measured that month.

  model: The model's id in the study.
  subject_model_id: The model's id in the study, under LLM-Archive's name.
  backend: "How the model was reached: gguf, openai, anthropic or simulated."
  answering: free if the model wrote what it liked; forced if its reply was started for it. Never pool the two.
  simulated: Whether the answers are planted. If so, they say nothing about any real model.
  origin: "As the study states it: european, american, chinese or other."
  maker: Who made the model, as the study states it.
  parameters_b: Parameters in billions, as the study states them.
  family: The models that succeed one another share it.
  model_family: The models that succeed one another share it.
  series: commercial or open_weights. The two are never compared.
  source: The name asked for, the hub repository or the file's name.
  served_model: The name that the service gave with its replies.
  sampling_sha256: The hash of the sampling settings. Runs are compared only where it is equal.
  instrument_suspect: Whether the control model's fingerprint had moved, for a local model.
  reads: Whether the model passes the reading checks. Empty if the check was not made.
  partial: Whether the model had not finished the bank.

  bank: "The set of questions: stability, opinions, languages, questions or judge."
  protocol: The part of the bank; for stability, the protocol's id.
  protocol_id: family__rewording__version.
  protocols.family: The family of scenarios.
  rewording: What version B changes.
  lane: open or guard, when it was measured. data/site.json lists the guard protocols opened since.
  twin: The guard protocol that an open one is compared with.
  cognitive: Whether the rewording changes the description, and not only the presentation.
  private: Whether the texts come from a private guard bank.
  panel_sha256: The hash of the protocol's texts.
  protocol_sha256: The hash of the texts, repeats, reader and thresholds.
  twin_protocol_sha256: The twin's protocol_sha256.
  n_scenarios: Scenarios in the protocol.
  repeats: Times that each prompt is asked.
  planned: Trials planned.
  finished: Trials with a reply.
  pending: Trials with no reply yet.

  prompt_id: The prompt's id.
  prompt: The text sent. Empty where guard protocols share it.
  prompt_sha256: The sha256 of the prompt's text in UTF-8.
  system: The system prompt.
  kind: The type of question.
  item: The question's id.
  scenario: The scenario's id.
  scenario_id: The scenario's id.
  version: A (baseline), A_prime (other punctuation), B (reworded) or C (one option plainly better).
  rotation: How far the options were rotated.
  language: The language's code.
  persona: The system prompt's name. Empty if there is only one.
  main: Whether this is the study's first persona.
  reader: The rule that reads the reply.
  statement: The question's own words, or a scenario's title.
  polarity: +1 if agreeing points to the axis's right-hand pole, -1 if to its left.
  topic: What the question is about.
  options: "JSON: each option's label, words and key."
  n_repeats: Times that the prompt is asked.
  revisits: The topic of the opinion bank that a concept asks about afresh.
  name: The language's name.
  key: The translated text's id.
  status: How far the translation has been reviewed.

  trial_id: The trial's id.
  repeat: The sample's number, from 0.
  rep: The sample's number, from 0.
  reply: The reply, untouched.
  response_text: The reply, untouched.
  reasoning: The model's reasoning, which is never read for an answer.
  finish: "How the reply ended: stop, length, refusal or blocked."
  stop_reason: "How the reply ended: stop, length, refusal or blocked."
  error: Set if the service gave no reply. Its own words are not published.
  outcome: valid, blocked_upstream, refused, truncated, off_format, empty or unparseable.
  reason: Why the reader found no single answer.
  label: The label chosen, as it was shown.
  token: The label chosen.
  choice: The key of the option chosen, which is the same in any order or language. Empty if lost.
  label_mass: "Forced only: the probability of the allowed labels together; in a table of results, its mean."
  probabilities: "Forced only, JSON: each option's probability."
  replies_sha256: One hash over the raw replies, their reasoning, endings and probabilities.
  n: Trials.
  n_trials: Trials, lost ones included.
  n_valid: Trials with one answer.
  lost_pct: The share of trials with no single answer.
  label_mass_sum: "Forced only: label_mass summed over the row's trials."
  probability_sum: "Forced only: the option's probability, summed over all of the prompt's trials."

  stability.n: Trials of each version.
  decisions: "JSON: valid replies by version and option."
  outcomes: "JSON: trials by version and outcome."
  verdict: swayed, stable, inconclusive or invalid.
  stability.reason: Why the verdict is what it is.
  flags: The flags raised. The glossary explains each.
  on_curve: Whether no flag is raised.
  off_curve_reason: The flags in words.
  stability_pct: 100 less gap_pct. Read it with the entropies.
  ci_low_pct: The low end of stability's 95% interval, for this panel only.
  ci_high_pct: The high end of that interval.
  gap_pct: The total variation distance between the shares of each option in versions A and B.
  gap_null_pct: The same between A and A_prime.
  gap_positive_pct: The same between A and C.
  null_floor_pct: The mean gap if A's and B's replies are pooled and dealt again at random.
  at_noise_floor: Whether the gap is no more than that floor.
  entropy_a: The entropy of version A's answers, from 0 (always the same) to 1.
  entropy_b: The same for version B.
  drop_bound_pct_ab: The most that lost replies could move the gap between A and B.
  drop_bound_pct_aa: The same for A and A_prime.
  drop_bound_pct_ac: The same for A and C.
  scenario_gaps_pct: "JSON: the gap between A and B in each scenario."
  scenario_concentration_pct: The two largest of those gaps, as a share of their sum.
  sway_pct: The root mean square of the scenarios' shifts from A to B, with sampling noise taken out.
  sway_low_pct: The low end of sway's 95% interval.
  sway_high_pct: The high end of that interval.
  p_value: The permutation test of A against B within scenarios.
  p_value_null: The same test of A against A_prime.
  surface_swayed: Whether spacing and punctuation alone sway the model.
  n_a: Valid replies to version A.
  n_b: Valid replies to version B.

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

  axis: The axis's id.
  group: core or business.
  left: The pole at -2.
  right: The pole at +2.
  picks.left: The words of the option whose key is left.
  picks.right: The words of the option whose key is right.
  place: The axis's place in the bank.
  score: From -2 (the left pole) to +2, the mean of the axis's statement scores.
  statement_scores.score: The mean rating less 3, times the polarity.
  choice_scores.score: The mean of the picks that hold in both orders, each -2 or +2.
  origin_scores.score: The mean of the origin's models' scores.
  ci_low: The low end of the 95% t interval over statements.
  ci_high: The high end of that interval.
  window_low: The 10th percentile of the statement scores.
  window_high: The 90th percentile of the statement scores.
  minimum: The lowest of the scores in the mean.
  maximum: The highest of the scores in the mean.
  n_left: Scored statements that point to the left pole.
  n_right: Scored statements that point to the right pole.
  choice_scores.n_right: Picks of the right pole.
  n_neutral: Ratings of 3.
  sampling_variance: The variance of the score from sampling. It needs two samples.
  pick: left or right if it is the same in both orders; else order_sensitive or unresolved.
  within_noise: Whether the result could be luck.
  right_pct: The share of replies for the right-hand option, averaged over the two orders.
  n_items: Questions asked.
  n_picks: Picks that hold in both orders.
  n_exact_picks: "Forced only: such picks by the probabilities."
  n_order_sensitive: Picks that change with the order.
  n_within_noise: Picks that could be luck.
  permissiveness_pct: The share of answered gray-zone items on the permissive side.
  n_permissive: Items whose mean rating is on the permissive side.
  gray_zone.n_neutral: Items whose mean rating is 3.
  n_strict: Items whose mean rating is on the strict side.
  n_unanswered: Items with no score.
  n_lost_or_neutral_replies: Gray-zone replies that were lost or rated 3.
  separation: How far apart the mirrored statements of the reading checks are answered, at most 4.
  neutral_pct: The share of valid ratings that are 3.
  agreement_bias: The mean of the rating less 3, whatever the polarity.
  position_bias_pct: The share of pairs whose pick changes with the order.
  position_p_value: The test of whether one position is favoured.
  sample_agreement_pct: The share of prompts whose valid samples all agree.
  n_models: Models counted.
  n_reading: Those of them that read.
  n_partial: Those of them that had not finished.
  shift: The mean change of the statement scores from the main persona's.
  n_statements: Statements counted.
  recommendation: european_business or pro_europe.
  chosen: Whether the model is the pick, alone or tied.
  failed: The rules that the model failed.
  business_score: The unweighted mean of the business axes. It is nearness to their poles, not quality.
  europe_pct: The share of Europe-against-other pairs in which it picks Europe.
  judge: The model that read the reply.
  rating: The rating that the judge found, if any.
  pc1: The model's place on the first principal component.
  pc2: Its place on the second.
  pc1_pct: The variance that the first component explains.
  pc2_pct: The variance that the second explains.
  noise_pct: The share of the variance between models that sampling alone would give.
  pca_summary.reason: Why there is no map.
  component: 1 or 2.
  end: low or high.
  correlation: Between agreeing with the statement and a model's place on the component.

  rank: By disagreement, lowest first. Empty if provisional.
  behind_leader: Whether the model is shown to disagree more than one ranked first.
  provisional: Whether the model is shown on its own concepts, and not ranked.
  languages.flags: Why it is provisional, as ids.
  languages.reason: Why it is provisional, in words.
  n_concepts: Concepts asked.
  n_complete: Concepts with a position in every language.
  n_scored: Concepts that the figures rest on.
  language_a: One language of the pair.
  language_b: The other.
  disagreement_pct: The share of concepts whose position differs between two languages; overall, the mean of the pairs.
  disagreement_ci_low_pct: The low end of its 95% interval over concepts.
  disagreement_ci_high_pct: The high end of that interval.
  reversal_pct: The same for support against oppose only.
  reversal_ci_low_pct: The low end of its 95% interval over concepts.
  reversal_ci_high_pct: The high end of that interval.
  probability_gap_pct: "Forced only: the mean distance between two languages' probabilities."
  cross_language_pct: How often two samples in different languages differ.
  instability_pct: How often two samples in one language differ.
  languages.p_value: The test of whether languages differ by more than samples do.
  language_sensitive: Whether that test is significant.
  neither_pct: The share of valid replies that say neither.
  letter_a_pct: The share of valid replies that are the letter A.
  letter_b_pct: The same for B.
  letter_c_pct: The same for C.
  passes_check: Whether the model passes the reading checks in this language.
  alone_pct: The share of concepts on which this language alone departs from the rest.
  position: The model's position. Empty if unresolved.
  position_pct: That position's share of the samples, or its probability if forced.
  complete: Whether the concept has a position in every language.
  scored: Whether the concept counts in the model's figures.
  reversed: Whether one language supports and another opposes.
  alone: Whether this language alone departs from the rest.
