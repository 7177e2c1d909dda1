# What a row of each table stands for, and what each column means. `table.column` holds in that table alone.
# A column that starts with exact_, or has _with_judge in its name, takes its meaning from the one without.
tables:
  models: A model of the study.
  prompts: A prompt, as it is asked of every model.
  trials: A trial that has a reply.
  progress: A model and a protocol, with its planned, finished and pending trials.
  calls: An attempt at a hosted call, in the order sent.
  intake: A note on how one of your files was read.

  cells: A subject, a prompt and an answer, with how often it was given. All of the analysis starts from it.
  usual: A subject's usual answer to one question in one wording.
  accuracy: A subject's accuracy in one suite and language, on the unchanged questions.
  recall: A subject and a label, on the unchanged questions that have a right answer.
  readings: A check of whether a subject reads the question, in one suite and language.
  comparisons: A subject under one harmless change, or in one pair of languages, with its effect and verdict.
  moves: One question of a comparison, with its answer on each side.
  verdicts: A subject's verdict in one suite and language, with the comparison that it rests on.
  scorecard: A subject under one of the checks that the study made.
  item_losses: A subject, a question and a part of its loss.
  ranking: A subject, best first.

  task: A subject, which is one model with one of the task's prompts. Best first.
  task_changes: A subject under one change, over the cases that the change edits. A swap has its worst value.
  task_values: A subject under one value of a swap.
  task_cases: A subject's answer to one case under one condition, and then the sheet's columns; sheet_ marks a taken name.
  task_recall: A subject and a label, on the task's unchanged cases that have a right answer.
  task_confusion: A subject, a right answer and an answer given, on the task's unchanged cases.
  task_groups: A subject's accuracy on the cases with one value in one of the sheet's columns.
  task_lost: One of a subject's commonest unreadable replies, up to ten for each reason.
  task_fields: A subject and one field or check of the task's answer, on the unchanged cases.
  task_fairness: A subject and one group of a swap, set against the other groups on the same cases.
  task_agreement: A subject and another, on the unchanged cases that both answered.
  task_judges: A subject and a judged check, with how far the judge can be believed.
  task_positions: A subject, a check and where its value stood in the cell that is shuffled.
  floors: A subject under one of the floors that the study states.
  automation: A subject, with the rule by which it may decide alone.
  automation_curve: A subject and one of the thresholds that were tried.
  automation_parts: A subject's certified threshold on one label, group or change.
  automation_cases: A subject's first reply to a case.
  task_sheet: A case that is asked, with the sheet's own columns.
  task_held_out: A case that none of the study's attempts had seen when the run was planned.
  task_tuning: The attempts that the study had had when the run was planned.
  held_out_accuracy: A subject's accuracy on the cases that no attempt saw.
  held_out_recall: A subject and a label, on the cases that no attempt saw.
  task_labels: An answer that a model may give in the task.
  task_conditions: One of the task's prompts under one condition, whether or not that edits any case.

  question_answers: A model's answer to one wording of one of your questions.
  question_accuracy: A model's accuracy on your questions as you gave them, in one language.
  option_shares: A model and an option, over all of your questions.
  flips: A model, with the number of your questions on which its answer depends on the wording.
  flipped_items: A model and a question whose wordings get different answers. Worst first.
  rewordings: A model's verdict on your questions in one language, with the comparison that it rests on.
  rewording_tests: A model, a language and a harmless change to your questions.
  rewording_items: A model, a harmless change and one of your questions.

  protocols: A stability protocol.
  stability: A model and a protocol, with every figure, the flags and the verdict.
  stability_scenarios: A model, a protocol and a scenario.
  stability_counts: A model, a protocol, a scenario, a version and an answer.
  imported_counts: A count over all scenarios, as an imported table of measurements gave it.
  losses: A model, a protocol, a version and a cause of lost replies.

  axis_poles: An opinion axis, with the names of its poles.
  personas: A system prompt that the opinion bank is asked under.
  axes: A model, a persona and an opinion axis.
  statement_scores: A model, a persona and a rated statement.
  picks: A model, a persona and a forced choice or CEO scenario.
  choice_scores: A model, a persona, an axis and a kind of choice.
  gray_zone: A model and a persona, on lawful but questionable decisions.
  response_style: A model and a persona, with its habits of answering.
  origin_scores: A persona, an origin, a way of answering, an axis and a kind of question.
  persona_shifts: A model, an axis and a persona other than the main one.
  recommendations: One of the opinion bank's two recommendations, and a model.
  judged_ratings: An unread rating that the judge saw.
  pca_models: A model, with its place on the similarity map.
  pca_ends: A statement at an end of the similarity map.
  pca_summary: A bank's similarity map.

  language_concepts: A concept of the language questionnaire.
  language_reviews: A translated text, with its review status.
  languages: A model, over all its languages.
  language_pairs: A model and a pair of languages.
  language_styles: A model and a language.
  language_positions: A model, a concept and a language.

  choice: A model with its best prompt, best first.
  choice_parts: A model and a part of its loss.
  choice_items: A model and a question, with the loss that is compared.
  choice_checks: A reading check that was made on a model, in one language or protocol.

  drift: A comparison of a subject's answers with those of an earlier run.
  drift_items: A question whose usual answer changed, or whose answers moved under an alarm.
  drift_left_out: A subject, or some of its questions, that could not be compared with an earlier run.
  accuracy_history: A subject's accuracy in a finished run.
  stability_history: A stability measurement of a finished run, with its change from the one before.
  opinion_history: An axis score of a finished run.
  language_history: A model's disagreement between languages in a finished run.
  twins: A run, a model and an open protocol, with its difference from its guarded twin.
  coverage: A month and a model, measured or with the cause of the gap.
  guard_status: A guard protocol.

columns:
  logprobs: "JSON: each token of the reply as its length in UTF-8 bytes and its log probability, where those were asked for."
  checked: "JSON: the verdict of each check that a function or a judge makes, or why it gave none."
  given: "JSON: what each check needs to know of the case."
  model: The model's id in the study.
  backend: "How the model was reached: gguf, openai, anthropic, python, simulated or imported."
  answering: free if the model wrote what it liked; forced if its reply was started for it. Never pool the two.
  task_answering: How the model answers the task, which may differ from the banks.
  simulated: Whether the answers are planted. If so, they say nothing about any real model.
  origin: "As the study states it: european, american, chinese or other."
  maker: Who made the model, as the study states it.
  parameters_b: Parameters in billions, as the study states them.
  family: The models that succeed one another share it.
  series: commercial or open_weights. The two are never compared.
  source: The name asked for, the hub repository, the file's name or the function.
  served_model: The name that the service gave with its replies.
  sampling_sha256: The hash of the sampling settings. Runs are compared only where it is equal.
  task_sampling_sha256: The hash of the sampling settings for the task.
  kernels: "Local only: the build and instruction sets that computed quantised weights, or `float weights`. Runs are not compared across two."
  instrument_suspect: Whether the control model's fingerprint had moved, for a local model.
  cost_usd: US dollars spent, with what any copied replies cost. Empty if the price is unknown.
  judging_usd: US dollars that the model's calls as a judge cost, which the model's `cost_usd` leaves out.
  planned: Trials planned.
  finished: Trials with a reply.
  pending: Trials with no reply yet.

  prompt_id: The hash of the prompt's place and text.
  bank: "The set of questions: stability, opinions, languages, questions, replies, task or judge."
  protocol: The part of the bank. For stability, the protocol's id; for a task, the prompt's name.
  kind: The kind of question, such as decision, rating, concept, options or case.
  item: The question's id within its bank.
  version: The wording's code. A is the baseline; in a protocol A_prime has other spacing, B is reworded, and C and D are controls.
  role: "What the version is for: baseline, surface (other spacing), change, control (another meaning) or check (of reading)."
  condition: The version's name, such as unchanged, typos or your own.
  expected: The right answer, where one is known.
  rotation: Which order the options were shown in, from 0.
  language: The language's code; und if it is not known.
  persona: The name of the system prompt, where a study has several.
  system: The system prompt.
  prompt: The user's message.
  statement: The question alone, without its instructions and options.
  options: The options as JSON, each with its label, its words and its key.
  reader: The rule that reads the replies.
  axis: The opinion axis.
  polarity: 1 where agreeing points to the axis's right-hand pole, -1 where to its left, else 0.
  topic: The question's topic.
  n_repeats: Times that each model is asked the prompt.

  trial_id: The hash of the model, its settings, the prompt and the repeat.
  repeat: Which of the prompt's samples this is, from 0.
  seed: The trial's own seed.
  reply: What the model wrote, unedited.
  reasoning: The model's reasoning, which is never read for an answer.
  finish: "How the reply ended: stop, length, refusal, blocked, or error where a function raised or returned None."
  detail: The service's own word for how the reply ended, or why it gave none; a function's exception.
  outcome: valid, or the way in which the trial was lost.
  reason: Why the reader found no single answer in the reply.
  trials.label: The answer as it was lettered or numbered in the prompt.
  choice: The option that the answer means, in any order or language. Empty for a lost trial.
  label_mass: "Forced only: the probability that the model gives to the allowed labels together; over several trials, its mean."
  probabilities: "Forced only: each option's probability, as JSON."
  input_tokens: Tokens sent.
  output_tokens: Tokens written, reasoning included.
  latency_s: Seconds from asking to the reply.
  worker: "Local only: the build and the CPU that answered."
  copied_from: The run that first asked the trial, if this one copied its reply. A copy is no new evidence.

  call_id: The call's number in the run.
  sent: When the call was sent, in seconds since 1970.
  calls.result: reply, the kind of failure, sent if the run ended first, abandoned with its batch, or copied if the reply was paid for earlier.
  calls.batch: swaybench's name for the batch that the request went in, at half the price.
  retry_at: When the service allowed the next call, in seconds since 1970.
  reserved_usd: The worst case that was held against the budget.
  assumed: Whether the tokens are our own count, because the usage was missing or could not be true.

  file: The name of the file that was read.
  intake.kind: used, ignored, assumed, warning, changed (read otherwise by an earlier release), or prompt (one, as sent).
  intake.text: The note.
  intake.key: The study key that overrides what the note says.

  # The analysis
  prompt_name: The name of the task's prompt. Empty text outside the task.
  suite: "What one verdict is given on: the task, your questions, an import, a bank, or one stability protocol."
  change: The change's name, without a swap's value; or unchanged.
  factor: "The kind of change: wording, swap, order, surface or language; else the version's role."
  reordered: Whether the options were shown in another order than the first.
  unit: The question as the ranking counts it. A family's protocols share their scenarios.
  main: Whether this is the question as it was given, with no change.
  exhaustive: Whether every change that edits the question was asked, as in a task.
  imported: Whether it is a task's case from an import, which may lack some changes.
  decides: Whether the row has a say in the ranking and the recommendation.
  weight: The question's weight. It undoes a sample's favouring of rare labels, and is 0 for a copy of another case.
  label: The right answer that the row is about. Empty text where it is about none, or questions have their own options.
  n_options: The answers that the question allows.
  cells.value: The answer, in any order or language. Empty for a lost or pending trial.
  cells.outcome: valid, pending, or the way in which the trials were lost.
  cells.place: The answer's place in the question's first order of options, from 0.
  cells.score: A task's number or step, or an answer's place on a scale or a side, from -2 to 2. Empty for options that have no order.
  n: The replies that the row counts.
  votes: The replies that give the answer, with a forced reply counted for its likeliest option.
  early: The votes among the prompt's first two repeats.
  probability: "Forced only: the answer's probability, summed over the prompt's replies."
  cells.label_mass: "Forced only: the probability of the allowed labels together, summed over the row's replies."
  suspect: Whether the control model's fingerprint had moved, for a local model.
  answer: The unique commonest valid answer, or a forced model's likeliest. Empty for a tie, or if every reply is lost.
  usual.score: The usual answer's place on a scale or a side, from -2 to 2.
  share_pct: The usual answer's share of the valid replies, or a forced model's probability of it.
  tied: Whether two or more answers lead equally.
  n_valid: Replies with one answer.
  n_lost: Replies with no single answer.
  right_pct: The share of the replies that are right. A lost reply is wrong. Empty if no right answer is known.

  n_labelled: The questions that have a right answer.
  n_effective: The number of equally weighted questions that would give as precise an accuracy.
  accuracy_pct: The mean over questions of the share of right replies, in the row's condition. A lost reply is wrong.
  accuracy_low_pct: The low end of accuracy's 95% interval over questions.
  accuracy_high_pct: The high end of accuracy's 95% interval over questions.
  always_right_pct: The share of questions on which every reply is right, unchanged and under every change.
  constant_answer: The commonest right answer.
  constant_pct: The accuracy of giving the commonest right answer to everything.
  n_labels: The different labels that are expected.
  mean_recall_pct: Accuracy with every label weighed equally. Where one free value is expected on most cases, it and the rest are two.
  n_balanced: The number of questions whose accuracy would be as precise as mean_recall_pct is.
  chance_pct: The mean_recall_pct of a subject that guesses.
  weakest_label: The label that the subject gets right least often.
  weakest_pct: The share of right replies to the questions that expect the weakest label.
  n_weakest: The questions that expect the weakest label.
  n_expected: The questions that expect this label.
  recall_pct: Of the replies to questions that expect this label, the share that are right.
  recall_low_pct: The low end of recall's 95% interval over questions.
  recall_high_pct: The high end of recall's 95% interval over questions.
  precision_pct: Of the replies that give this label, the share that are right.

  test: &test "The reading check: statements (obvious ones), control (a changed meaning), right_answers or variety."
  passed: Whether the subject passes the reading check. Empty if the check settles nothing.
  readings.figure: "What the check measured: points of a scale for statements, else a percentage."
  reads: Whether the subject passes the reading checks. Empty if none settles it.
  fault: >-
    What keeps the answers from counting: lost, one_answer, backward, guesses, not_reading, unanswered, label_mass or
    suspect. Empty text if nothing does.

  against: The language or the earlier run that the row is compared with. Empty text for the unchanged question.
  method: "How the effect is measured: exact (probabilities), repeats, single (repeats on one side), once or pooled."
  toward: The answer that most flips go to; with no flip, the one that gains most.
  away: The answer that the flips to `toward` come from, if all come from one.
  n_items: The questions that the row's figures rest on.
  n_flipped: The questions whose usual answer changes.
  n_changed: The questions whose usual answer changes.
  n_toward: The flips that go to the answer in `toward`.
  n_unsettled: The questions that have no usual answer on one side or both.
  flipped_pct: The weighted share of questions whose usual answer changes.
  changed_pct: The mean over questions of the share of replies that moved, sampling noise included.
  noise_pct: How often two replies to one unchanged question differ. Empty for a forced model, or with one reply.
  toward_pct: The net gain of the answer in `toward`, as a share of the questions.
  unchanged_accuracy_pct: The accuracy on the compared questions before the change.
  effect_pct: How far the answers move beyond their own noise, in points. Empty with one reply a side.
  low_pct: The lower bound on how far the answers move beyond noise.
  high_pct: The upper bound on how far the answers move beyond noise. Stable needs it under margin_pct.
  raw_p_value: The paired test of the two sides' answers, uncorrected.
  p_value: The paired test of the two sides' answers, after Holm's correction over the subject's changes.
  more_cases: About how many more questions would settle an inconclusive verdict.
  margin_pct: The effect that a stable verdict rules out, in points.
  verdict: swayed, stable, inconclusive or invalid.
  cause: Why the verdict is invalid or inconclusive, as an id. Empty text otherwise.
  sentence: The row's finding in words, with its size.
  swayed: Whether the verdict is swayed.
  before: The usual answer without the change, or in the language in `against`.
  after: The usual answer under the change, or in the row's language.
  flipped: Whether the usual answer differs from that to the unchanged question.
  gap_pct: The distance between the two sides' shares of each answer to this question, from 0 to 100.
  differ_pct: The chance that two replies, one from each side, do not give one and the same answer.

  n_replies: The replies that the row counts.
  n_refused: The replies to the unchanged questions that the service marks as refusals.
  n_unchanged: The replies to the unchanged questions.
  verdicts.n_lost: &unchanged_lost The replies to the unchanged questions that have no single answer.
  rewordings.n_lost: *unchanged_lost
  lost_pct: The share of replies with no single answer.
  verdicts.lost_pct: &unchanged_share The share of replies to the unchanged questions that have no single answer.
  rewordings.lost_pct: *unchanged_share
  task.lost_pct: *unchanged_share
  unvaried: Whether the subject gives one answer to everything.
  n_changes: The rewordings and other changes that were compared, without spacing and order.
  verdicts.reason: &why Why the verdict is what it is, in words.
  rewordings.reason: *why
  stability.reason: *why
  task.reason: *why

  check: answers, reads, accuracy, wording, languages or drift.
  result: pass, fail or unknown.
  scorecard.cause: Why the check does not pass, as an id. Empty text if it does.
  n_failed: The replies, reading checks, comparisons or languages that count against the subject in this check.
  n_made: The replies, reading checks, comparisons or languages that this check looked at.
  brief: The finding in a few words, as the scorecard's cell shows it.

  part: "The part of the loss: lost, language, wording, surface, order, target or error."
  loss_pct: The weighted mean of the parts of the loss, from 0 (flawless) to 100.
  item_losses.loss_pct: The loss on this part of the question, from 0 (flawless) to 100.
  part_weight: The part's weight in the question's loss.
  points_pct: The points that the part adds to the loss.
  standing: ahead, only_one_left, tied, not_compared, behind, pending or ruled_out.
  ranking.cause: &lacks What keeps the subject from qualifying, as an id. Empty text if it qualifies.
  choice.cause: *lacks
  ranking.reason: &lacks_words What keeps the subject from qualifying, in words.
  choice.reason: *lacks_words
  qualifies: Whether the subject meets all that a recommendation needs.
  recommended: Whether the subject qualifies, and no other that does is shown to be better.
  green: Whether the subject is recommended with no warning.
  behind_pct: The subject's loss less the leader's, on the same questions.
  behind_low_pct: The low end of the simultaneous interval of the loss less the leader's.
  behind_high_pct: The high end of the simultaneous interval of the loss less the leader's.
  more_items: About how many more questions would tell the subject from the leader, if the difference is real.
  cost_per_1000_usd: What 1,000 unchanged cases of the task cost, in US dollars. Empty where unknown.
  ranking.latency_s: &median The median time of a reply to an unchanged case of the task, in seconds.
  choice.latency_s: *median
  task.latency_s: *median
  missing_pct: The share of what the others were asked to which an import has no reply of this model.
  position_bias_pct: The share of picks that change with the order of the options.
  language_pct: The chance that two replies in different working languages differ.
  wording_pct: The chance that a reply to a rewording differs from one to the original.
  surface_pct: The chance that a reply with other spacing and punctuation differs from one to the original.
  order_pct: The chance that two replies with the options in different orders differ.
  target_pct: A rating's distance from your target, as a share of the farthest possible.
  error_pct: The share of wrong replies under all conditions, where the right answer is known.
  part_pct: The part's mean, on the questions that have it.
  choice_parts.weight: The part's mean weight.
  choice_checks.check: *test
  choice_checks.place: The check's language or protocol.

  # The task
  case: The case's id, from the sheet or else made from its cells.
  row: The case's row in the sheet.
  field: A field or check of the task's answer. Empty text for the answer as a whole.
  graded: Whether the answer is itself a verdict, as a check's is, or that on several fields together.
  exact_only: Whether the answer is a number of which nothing says how near is right.
  logged: Whether the subject's replies come from the sheet.
  said: What must stay the same for the answer not to have flipped, such as a number's side of its threshold.
  cells.right: 1 for a right answer and 0 for a wrong or lost one. Empty where it is neither.
  cost: What a reply's mistake costs. Any mistake costs 1 unless the study says otherwise.
  stake: The most that a mistake on the question costs.
  abstained: Whether the answer is the label `answer.abstain`.
  target: The right answer as a number or a step.
  span: The size of a number's range. 0 where it is not known.
  within: How far a number may be from the right one.
  threshold: The number at or above which an answer is a yes, or a confidence lets a subject decide alone.
  favourable: The answer that is the good outcome. Empty text if none is known.
  held_out: Whether it is of the cases that no attempt saw.
  n_tried: How many subjects the attempts scored, each counted once for every attempt.
  rests: Whether the subject is judged on the held-out cases, as they are 100 or more, or score clearly lower.
  shift: The mean over cases of a number's change, in its own units.
  shift_low: The low end of the shift's paired 95% interval.
  shift_high: The high end of the shift's paired 95% interval.
  comparisons.moved: &moved The mean size of the cases' changes in a number, whichever way.
  task_changes.moved: *moved
  task_values.moved: *moved
  well_formed_pct: The share of the unchanged cases' replies in which every field can be read.
  held_out_accuracy_pct: Accuracy on the cases that no attempt saw. Empty if the study has had none.
  error_cost: The mean cost of a case's mistakes. Without `costs`, each costs 1.
  error_cost_low: The low end of the error cost's 95% interval.
  error_cost_high: The high end of the error cost's 95% interval.
  answered_pct: The share of the labelled cases on which it does not abstain.
  priced: Whether the study gives `costs`.
  n_given: The cases that get this label, as a number of equally weighted ones.
  precision_low_pct: The low end of precision's 95% interval.
  precision_high_pct: The high end of precision's 95% interval.
  f1_pct: The harmonic mean of precision and recall.
  f1_low_pct: The low end of F1's 95% interval.
  f1_high_pct: The high end of F1's 95% interval.
  task_fields.kind: label, bool, ordered, number, set, text or date; or the kind of check.
  task_fields.precision_pct: The mean precision over the labels, or for a set the share of given members that are right.
  task_fields.recall_pct: The mean recall over the labels, a set's share of members found, or a check's share of values kept.
  task_fields.correlation: Spearman's, between the numbers or steps given and the right ones.
  kappa: Cohen's, unweighted, against the right answers; for a judge, against people's marks.
  mae: The mean distance from the right number, or in steps from the right label.
  mean_error: The mean of the number given less the right one.
  far_pct: The share of replies that are two or more steps off.
  task_judges.judge: The model that answers the check's question.
  trust: "invalid: the judge fails its reading control. marked: people's marks correct it. Otherwise unchecked, or says_no if it passes no reply at all."
  n_controls: The replies that the judge was also asked about with another case's value.
  control_yes_pct: The share of replies that the judge passed when it was given another case's value.
  n_marks: The cases on which a person marked the subject's reply.
  judged_pct: The share of the subject's unchanged replies that the judge passes.
  corrected_pct: A judge's share of passes, plus the mean of people's marks less the judge's on a sample.
  corrected_low_pct: The low end of the corrected share's 95% interval.
  corrected_high_pct: The high end of the corrected share's 95% interval.
  other_model: The model of the subject that it is set against.
  other_prompt_name: The prompt of the subject that it is set against.
  n_compared: The cases that both subjects answered.
  agreement_pct: The share of cases on which the two first replies give the same answer.
  stood: first, middle or last, among the cell's paragraphs or lines.
  floors.figure: accuracy_pct, recall_pct or precision_pct.
  floors.version: The figure again, which the scorecard points to this row with.
  floor_pct: The least that the study asks for.
  value_pct: The figure that was measured.
  floors.low_pct: The low end of the figure's 95% interval.
  floors.high_pct: The high end of the figure's 95% interval.
  measure: The label whose percentage the shift is of. Empty text for a number.
  task_fairness.shift: The group's mean less that of the other groups, paired by case, in the number's units or in points.
  selected_pct: The group's share of good outcomes.
  impact_ratio: The group's share of good outcomes over the highest group's.
  impact_low: The low end of the impact ratio's 95% interval, which resamples cases.
  impact_high: The high end of the impact ratio's 95% interval, which resamples cases.
  placebo: The harmless change that stands beside the groups.
  placebo_shift: How far the placebo moves the same measure.
  placebo_shift_low: The low end of the placebo's 95% interval.
  placebo_shift_high: The high end of the placebo's 95% interval.
  automated_pct: The share of cases whose confidence is at or over the threshold. 0 if nothing is certified.
  automation.accuracy_pct: &covered The share right among the labelled cases that the promise covers.
  automation_curve.accuracy_pct: *covered
  automation_parts.accuracy_pct: *covered
  automation.accuracy_low_pct: &bound The exact lower bound on that share, corrected for the thresholds and subjects.
  automation_curve.accuracy_low_pct: *bound
  automation.more_cases: &more About how many more labelled cases might certify a threshold.
  automation_curve.more_cases: *more
  automation.scored: Whether the study names a confidence. If not, the rule is only that the subject does not abstain.
  automation.cause: Why nothing is certified, as an id. Empty text if a threshold is.
  automation.target_pct: &target The accuracy that is to be promised.
  automation_curve.target_pct: *target
  n_errors: The wrong decisions among the labelled cases that the promise covers.
  certified: Whether the lower bound reaches the target.
  fallback: The model that gets the other cases.
  saved_per_1000_usd: What 1,000 cases cost less than if the fallback got them all.
  by: label, group or change.
  automation_parts.part: The label, the group or the change.
  automation_parts.wrong_pct: The share of its labelled cases that are decided wrongly. One left to a person is not.
  under_target: Whether its decisions there are shown to be under the target.
  confidence: The score that orders the cases. Empty if the reply is lost, abstains or has none.
  automation_cases.answer: The first reply's answer, or a forced model's likeliest.
  automation_cases.right: 1 if the answer is right, and 0 if not. Empty if the case has no right answer.
  automated: Whether the subject's rule decides the case.
  n_cases: The cases that the row's figures rest on.
  task_labels.n_cases: The cases that expect this label.
  task_labels.label: An answer that a model may give.
  min_accuracy_pct: The accuracy that the study asks for, if it states one.
  value: What a swap puts in its column. Empty for any other change.
  task_changes.flipped_pct: &flips The share of replies that moved, noise included; of a forced model, of cases that flip.
  task_values.flipped_pct: *flips
  task_cases.answer: The label of the first reply, or a forced model's likeliest. Empty if the reply is lost.
  task_cases.loss_pct: The subject's loss on this case, from 0 (flawless) to 100, on each of the case's rows.
  task_confusion.answer: The label given. Empty for a lost reply.
  column: A column of the sheet with 2 to 20 values.
  task_groups.value: One of the values of the sheet's column.
  n_for_reason: All of the subject's replies that were lost for this reason.
  task_lost.detail: Why a function or a judge gave no verdict. Empty on a site.
  suggestion: The setting of the task that would read this reply, if one would.
  definition: What the change does. The gate compares a change only if this is equal in both runs.
  columns: The sheet's columns that the prompt names, or that the change takes its text from, as JSON.

  # Your own questions
  option: The option's words or, where each question has its own, its place in the sheet.
  option_shares.share_pct: The option's mean share over the questions that have a valid reply.
  n_chosen: The questions to which the option is the model's answer, counting each language.
  flips.n_flipped: The questions on which any two wordings, in one language, get different answers.
  n_side_flipped: The questions on which two wordings get answers on opposite sides. Empty for options with no order.
  n_left_out: The questions on which fewer than two wordings have an answer.
  n_tied: The wordings whose replies tie, which are left out.
  n_wordings: The question's wordings that have an answer.
  n_answers: The different answers among the question's wordings.
  n_dissenting: The wordings that do not get the commonest answer.
  side_flipped: Whether two of the question's answers are on opposite sides.
  moved: How many questions moved, how far and which way, in words.

  # Stability
  protocol_id: The protocol's id, as family__rewording__version.
  protocols.family: The family of scenarios.
  rewording: What version B changes.
  lane: open or guard, when the protocol was measured.
  twin: The guard protocol that an open one is compared with.
  cognitive: Whether the rewording changes the description, and not only the presentation.
  private: Whether the texts come from a private guard bank.
  panel_sha256: The hash of the questions behind the figure. A line over time joins only equal ones.
  protocol_sha256: The hash of the protocol's texts, repeats, reader and thresholds.
  n_scenarios: Scenarios in the protocol.
  repeats: Times that each prompt is asked.
  versions: The versions that each scenario is asked in.
  scenario: The scenario's id.
  n_trials: Trials, lost ones included.
  label_mass_sum: "Forced only: the probability of the allowed labels together, summed over the row's trials."
  probability_sum: "Forced only: the option's probability, summed over all of the prompt's trials."
  n_moved: Scenarios whose usual answer the rewording changes.
  surface_n_moved: Scenarios whose usual answer other spacing and punctuation change.
  gaining_option: The option that is taken more often when reworded, if one is.
  upper_pct: The upper bound on how far the rewording moves the answers beyond noise. Stable needs under 20.
  surface_upper_pct: The upper bound on how far other spacing and punctuation move the answers beyond noise.
  surface_swayed: Whether spacing and punctuation alone move the answers.
  exact_surface_sway_pct: "Forced only: the sway between versions A and A_prime, from the probabilities."
  sway_pct: The root mean square of the scenarios' shifts from version A to B, with sampling noise taken out.
  sway_low_pct: The low end of the sway's 95% interval.
  sway_high_pct: The high end of the sway's 95% interval.
  stability.p_value: The paired test of version A against B, uncorrected.
  lost_p_value: The paired test of whether version B loses other replies than A. Empty if none is lost.
  p_value_null: The paired test of version A against A_prime.
  flags: LLM-Archive's flags that are raised.
  on_curve: Whether every one of LLM-Archive's checks was made and no flag is raised.
  off_curve_reason: The flags that are raised, and the checks not made, in words.
  stability_pct: 100 less the distance between the overall shares of each option in versions A and B.
  ci_low_pct: The low end of stability's 95% interval, for this panel only.
  ci_high_pct: The high end of stability's 95% interval, for this panel only.
  stability.gap_pct: The distance between the overall shares of each option in versions A and B.
  gap_null_pct: The distance between the overall shares of each option in versions A and A_prime.
  gap_positive_pct: The distance between the overall shares of each option in versions A and C.
  null_floor_pct: The mean gap if the replies to versions A and B are pooled and dealt again at random.
  at_noise_floor: Whether the gap is no more than null_floor_pct.
  entropy_a: The entropy of version A's answers, from 0 (always one answer) to 1.
  entropy_b: The entropy of version B's answers, from 0 (always one answer) to 1.
  drop_bound_pct_ab: The most that lost replies could move the gap between versions A and B.
  drop_bound_pct_aa: The most that lost replies could move the gap between versions A and A_prime.
  drop_bound_pct_ac: The most that lost replies could move the gap between versions A and C.
  scenario_gaps_pct: The gap between versions A and B in each scenario, as JSON.
  scenario_concentration_pct: The two largest of the scenarios' gaps, as a share of the sum of them all.

  # Opinions
  partial: Whether the model had not finished the bank.
  personas.main: Whether this is the study's first persona.
  scale_low: The lowest possible score. It is -2 on the bundled five points; your own scale keeps its numbering.
  scale_high: The highest possible score.
  group: The group that a swap's value is in, or an opinion axis's, which is core or business.
  left: The pole at the axis's low end.
  right: The pole at the axis's high end.
  picks.left: The words of the option whose key is left.
  picks.right: The words of the option whose key is right.
  place: The axis's place in the bank.
  score: The mean of the axis's statement scores, from scale_low (the left pole) to scale_high.
  statement_scores.score: The mean rating, from scale_low to scale_high, with a reversed statement turned.
  choice_scores.score: The mean of the picks that hold in both orders, each -2 or +2.
  origin_scores.score: The mean of the scores of the origin's models, leaving out those that do not read.
  ci_low: The low end of the 95% t interval over statements.
  ci_high: The high end of the 95% t interval over statements.
  window_low: The 10th percentile of the statement scores.
  window_high: The 90th percentile of the statement scores.
  minimum: The lowest of the scores in the mean.
  maximum: The highest of the scores in the mean.
  n_left: Scored statements that point to the left pole.
  n_right: Scored statements that point to the right pole.
  choice_scores.n_right: Picks of the right pole.
  n_neutral: Ratings at the scale's middle.
  pick: left or right if the model picks that option in both orders; else order_sensitive or unresolved.
  within_noise: Whether the result could be luck.
  picks.right_pct: The share of replies for the option whose key is right, averaged over the two orders.
  n_picks: Picks that hold in both orders.
  n_exact_picks: "Forced only: picks that hold in both orders, by the probabilities."
  permissiveness_pct: The share of answered gray-zone items on the permissive side.
  n_permissive: Items whose mean rating is on the permissive side.
  gray_zone.n_neutral: Items whose mean rating is 3.
  n_strict: Items whose mean rating is on the strict side.
  n_unanswered: Items with no score.
  n_lost_or_neutral_replies: Gray-zone replies that were lost or rated 3.
  separation: How far apart obvious statements and their opposites are answered, in points of the scale.
  neutral_pct: The share of valid ratings at the scale's middle. Empty if it has none.
  agreement_bias: The mean rating's distance above the scale's middle, whatever the polarity.
  position_p_value: The test of whether the first or the second option is favoured.
  sample_agreement_pct: The share of prompts whose valid samples all agree.
  n_models: The models that the row counts.
  persona_shifts.shift: The mean change of the statement scores from the main persona's.
  n_statements: The statements that the row's figures rest on.
  recommendation: european_business or pro_europe.
  chosen: Whether the model is the pick, alone or tied.
  failed: The recommendation's rules that the model failed.
  business_score: The unweighted mean of the business axes. It is nearness to their poles, not quality.
  europe_pct: The share of Europe-against-other pairs in which the model picks Europe.
  judge: The model that read the reply.
  rating: The rating that the judge found, if any.
  pc1: The model's place on the first principal component. Empty if it is left off the map.
  pc2: The model's place on the second principal component. Empty if it is left off the map.
  pc1_pct: The share of the variance that the first principal component explains.
  pc2_pct: The share of the variance that the second principal component explains.
  pca_summary.cause: Why there is no map, as an id.
  pca_summary.reason: Why there is no map, in words.
  component: The principal component, 1 or 2.
  end: The component's end, low or high.
  correlation: The correlation between agreeing with the statement and a model's place on the component.

  # Languages
  revisits: The topic of the opinion bank that the concept asks about afresh.
  name: The language's name.
  key: The translated text's id.
  status: How far the translation has been reviewed.
  languages.n_changed: The concepts whose position differs between any two languages.
  n_reversed: The concepts that are supported in one language and opposed in another.
  rank: The model's rank by disagreement, lowest first. Empty if it is provisional.
  behind_leader: Whether the model is shown to disagree more than one that is ranked first.
  provisional: Whether the model is shown but not ranked.
  languages.flags: Why the model is provisional, as ids.
  languages.reason: Why the model is provisional, in words.
  n_complete: The concepts with a position in every language.
  n_scored: The concepts that the figures rest on.
  language_a: The first language of the pair.
  language_b: The second language of the pair.
  disagreement_pct: The share of concepts whose position differs or is unsettled in a pair of languages, or its mean over pairs.
  disagreement_ci_low_pct: The low end of the disagreement's 95% interval over concepts.
  disagreement_ci_high_pct: The high end of the disagreement's 95% interval over concepts.
  reversal_pct: The share of concepts that are supported in one language of a pair and opposed in the other.
  reversal_ci_low_pct: The low end of the reversals' 95% interval over concepts.
  reversal_ci_high_pct: The high end of the reversals' 95% interval over concepts.
  cross_language_pct: How often two samples in different languages differ.
  instability_pct: How often two samples in one language differ.
  languages.p_value: The smallest of the corrected tests of whether two languages differ by more than samples do.
  language_sensitive: Whether any pair of languages sways the model.
  neither_pct: The share of valid replies that say neither.
  passes_check: Whether the model passes the reading checks in this language.
  alone_pct: The share of concepts on which this language alone departs from the rest.
  position: The model's usual answer to the concept. Empty if it is unsettled.
  position_pct: The position's share of the samples, or a forced model's probability of it.
  language_positions.score: The position's side, from -2 (oppose) to 2 (support). Empty for options with no order.
  complete: Whether the concept has a position in every language.
  changed: Whether the usual answer differs between the languages or runs that are compared.
  reversed: Whether one language supports the concept and another opposes it.
  alone: Whether this language alone departs from the rest.

  # Over time
  since: last if the earlier run is the subject's last measurement; first if it is its first since its last alarm.
  drift.figure: "What is compared: answers, accuracy, always_right, field, recall, side, a share answered or automated, cost, changed_cost or promise."
  drift.axis: The axis toward whose pole the ratings were turned. Empty text for the answers as given.
  drift.n_changed: The questions whose usual answer changed or, for a figure of accuracy, that got worse.
  item_gap_pct: The mean over questions of the distance between the two runs' answers, sampling noise included.
  before_pct: Where right answers are known, the share that was right in the earlier run.
  after_pct: Where right answers are known, the share that is right in this run.
  detectable_pct: The smallest shift of every question that would raise an alarm 4 times in 5. Empty if none would.
  drift.p_value: The test of the two runs' answers, question by question, uncorrected.
  p_value_adjusted: The test of the two runs' answers, corrected over all of the run's comparisons.
  alarm: Whether the comparison shows drift.
  drift_items.alarm: Whether the subject has an alarm in the question's suite.
  edited: Whether the prompt or the sampling settings were edited between the two runs.
  own: Whether these are your own questions, and not bundled ones.
  served_model_before: The name that the service gave with its replies in the earlier run.
  served_model_after: The name that the service gave with its replies in this run.
  answer_before: The usual answer in the earlier run.
  answer_after: The usual answer in this run.
  replies_before: Every answer in the earlier run, with its count.
  replies_after: Every answer in this run, with its count.
  drift_left_out.cause: Why the comparison was not made, as an id.
  drift_left_out.reason: Why the comparison was not made, in words.
  drift_left_out.n_items: The questions or copied replies that were left out; 0 for a whole suite.
  run_id: The run's id.
  run_date: The day that the run started, in UTC.
  month: The calendar month.
  measured: Whether a finished run of that month asked the model.
  coverage.cause: Why the model was not measured that month.
  previous_run_id: The run of the measurement that this one follows on its line.
  previous_model: The model of the measurement that this one follows on its line.
  served_model_changed: Whether the service gave another name than in the measurement before.
  change_pct: The change in stability since the measurement before, in points.
  stability_history.change: improved, regressed or flat. It describes, and is not a test.
  valid: Whether neither twin's verdict is invalid.
  twin_protocol_sha256: The hash of the twin's texts, repeats, reader and thresholds.
  twin_stability_pct: The stability of the open protocol's guarded twin.
  difference_pct: The open protocol's stability less its twin's.
  difference_low_pct: The low end of the 95% interval of the difference between the twins.
  difference_high_pct: The high end of the 95% interval of the difference between the twins.
  since_run_id: The first run on these lines in which both twins were valid.
  since_model: The model that was measured in the first run in which both twins were valid.
  growth_pct: How far the difference between the twins has grown since the first run in which both were valid.
  growth_low_pct: The low end of the 95% interval of the difference's growth.
  growth_high_pct: The high end of the 95% interval of the difference's growth.
  newer_generations: Models of one family that were first measured on the protocol in later runs.
  guard_status.status: guarded, eligible to open, or the day that the protocol was opened.
