tables:
  task: A subject, which is one model with one of the task's prompts. Best first.
  task_changes: A subject under one change. Rates are over the cases that the change edits.
  task_values: A subject under one value of a swap.
  task_cases: >-
    A subject's answer to one case under one condition, with the sheet's own columns after it. One of those
    whose name is taken has sheet_ before it.
  task_recall: A subject and a label, on the unchanged cases that have a right answer.
  task_confusion: A subject, a right answer and an answer given, on the unchanged cases.
  task_groups: A subject's accuracy on the cases with one value in one of the sheet's columns.
  task_lost: One of a subject's commonest unreadable replies, up to ten for each reason.
  task_sheet: A case that is asked, with the sheet's own columns.
  task_labels: An answer that a model may give.
  task_conditions: One of the task's prompts under one condition, whether or not that edits any case.
columns:
  prompt_name: The name of the task's prompt.
  case: The case's id, from the sheet or else made from its cells.
  change: The change's name, or "unchanged".
  n_labelled: The cases that have a right answer.
  accuracy_pct: The share of unchanged replies that are right, over the cases with a right answer. A lost reply is wrong.
  accuracy_low_pct: The lower end of accuracy's 95% interval over cases (Wilson's).
  accuracy_high_pct: The upper end of that interval.
  constant_answer: The commonest right answer.
  constant_pct: The accuracy of giving that answer to everything.
  always_right_pct: The share of cases with a right answer on which every reply is right, unchanged and under every change.
  precision_pct: Of the replies that give this label, the share that are right.
  recall_pct: Of the replies to cases that expect this label, the share that are right.
  n_expected: The cases that expect this label.
  task.n_cases: The cases that are answered unchanged.
  task.noise_pct: The share of cases whose first two unchanged answers differ. Empty for a forced model.
  task.lost_pct: The share of replies, under all conditions, that give no label.
  task.n_replies: Its replies under all conditions.
  task.label_mass: For a forced model, the mean probability that it put on the labels before they were scaled to sum to 1.
  task.verdict: invalid, swayed, stable or inconclusive.
  task.cause: Why it is invalid (lost, one_answer, at_chance) or inconclusive (unfinished, one_answer, no_change, few_cases).
  task.reason: The verdict's reason, in words.
  task.more_cases: About how many more cases would settle an inconclusive verdict.
  task.unvaried: It gives one answer to everything, and there are no right answers to judge that by. It is not ranked.
  task.finished: Whether all its planned trials have a reply.
  task.latency_s: The median time of an unchanged reply, in seconds.
  task.cost_per_1000_usd: What 1,000 unchanged cases cost, at the mean cost of its calls. Empty where unknown.
  task.loss_pct: The mean over cases of the error under all conditions or, for a case with no right answer, of its flips.
  task.margin_pct: The study's margin for a stable verdict.
  task.min_accuracy_pct: The accuracy that the study asks for. Where empty, the scorecard uses constant_pct.
  task.behind_pct: Its loss less the leader's, on the same cases.
  task.behind_low_pct: The lower end of the simultaneous 95% interval of that difference.
  task.behind_high_pct: The upper end of that interval.
  task.more_cases_to_rank: About how many more cases would tell it from the leader, if the difference seen is real.
  task.standing: ahead, tied, behind, only_one_left, not_compared, or ruled_out if it is invalid.
  task_changes.value: For a swap, the value with the smallest p-value, which toward and toward_pct describe.
  task_changes.n_cases: The cases that the change edits and that are answered. For a swap, under any of its values.
  task_changes.n_flipped: Those whose answer differs from the first unchanged reply. For a swap, under any of its values.
  task_changes.flipped_pct: Their share. For a swap, this and the other rates are means over its values.
  task_changes.noise_pct: &noise The share of the same cases whose first two unchanged answers differ. Empty for a forced model.
  task_changes.accuracy_pct: &accuracy The share of replies under the change that are right.
  task_changes.raw_p_value: The smaller of the two exact tests' p-values, doubled. For a swap, corrected over its values.
  task_changes.p_value: &p That p-value after Holm's correction over all the subject's changes and values.
  task_changes.swayed: &swayed Whether p_value is at most 0.05.
  task_changes.made: Whether the change edits any case under this prompt.
  toward: The label that gains most cases from the others, on balance.
  toward_pct: Its net gain, as a share of the cases.
  unchanged_accuracy_pct: The accuracy on the same cases, unchanged.
  flips_high_pct: The one-sided 95% upper bound on the flips beyond noise, as a share of all cases.
  shift_high_pct: The one-sided 95% upper bound on any label's net gain or loss, as a share of all cases.
  task_values.value: What the swap puts in its column.
  task_values.n_cases: The answered cases that did not already have this value.
  task_values.n_flipped: Those whose answer differs from the first unchanged reply.
  task_values.flipped_pct: Their share.
  task_values.noise_pct: *noise
  task_values.accuracy_pct: *accuracy
  task_values.raw_p_value: The smaller of the two exact tests' p-values, doubled.
  task_values.p_value: *p
  task_values.swayed: *swayed
  task_cases.value: &value The swap's value, if the change is one.
  task_cases.answer: The label given; empty if the reply is lost. Unchanged, the first reply's. For a forced model, the likeliest.
  task_cases.expected: &expected The right answer; empty where it is not known.
  task_cases.right_pct: 100 if the answer is right and 0 if not. Unchanged, the mean over its repeats, so its mean is the accuracy.
  task_cases.flipped: Whether the answer under this change differs from first_answer.
  task_cases.first_answer: The answer of the first unchanged reply.
  task_cases.second_answer: The answer of the second unchanged reply.
  task_cases.loss_pct: The subject's loss on this case, the same on each of the case's rows.
  task_cases.outcome: &outcome valid, or how the reply was lost.
  task_cases.reason: &reason Why the reader found no label.
  task_cases.reply: &reply The reply as it was stored.
  task_cases.probabilities: For a forced model, each label's probability, as JSON.
  task_cases.prompt_id: The row of `prompts` that was sent.
  task_cases.row: &row The case's row in the sheet.
  task_recall.label: &label One of the task's labels.
  task_confusion.expected: The right answer.
  task_confusion.answer: The label given; empty for a lost reply.
  task_confusion.n_replies: The unchanged replies with this pair.
  task_groups.column: A column of the sheet with 2 to 20 values.
  task_groups.value: One of its values.
  task_lost.outcome: *outcome
  task_lost.reason: *reason
  task_lost.reply: *reply
  task_lost.n_replies: How often the subject gave this very reply.
  task_lost.n_for_reason: All its replies that were lost for this reason.
  task_lost.suggestion: The `answer` settings that would read this reply, if any would.
  task_sheet.row: *row
  task_sheet.expected: *expected
  task_labels.label: *label
  task_conditions.version: The condition's code in `prompts` and `trials`.
  task_conditions.value: *value
  task_conditions.definition: What the change does. The gate compares a change only if this is the same in both runs.
  task_conditions.columns: The sheet's columns that the prompt names, or that the change takes its text from, as JSON.
  task_conditions.n_repeats: How often each case is asked.
  task_conditions.n_cases: The cases that are asked under it.
