tables:
  rewordings: model and language, on your own questions, with the rewording that has the strongest evidence
  rewording_tests: model, language and harmless change, be it a rewording, other spacing or another option order
  rewording_items: model, language, question and version other than the baseline
columns:
  verdict: swayed, stable, inconclusive or invalid, from the replies.
  reason: Why the verdict is what it is.
  reads: Whether it passes the reading checks that were made, with more than one answer. Empty if none was.
  rewordings.version: The rewording that the row's figures are of.
  rewordings.condition: Your own name for that rewording.
  rewordings.n_items: Questions with a valid reply to both wordings.
  changed_pct: The mean over questions of the share of answers that moved, sampling noise included.
  rewordings.gap_pct: The distance between the two wordings' overall shares of each option.
  sway_pct: The root mean square of the questions' shifts, with sampling noise taken out. Empty with one reply a prompt.
  rewordings.p_value: The paired test of the answers, or of refusals that the rewording causes, corrected for the number of rewordings.
  n_moved: Questions whose usual answer the rewording changes or takes away.
  upper_pct: The upper bound on the gap and the sway, with the drop bound added; in rewordings, the largest of all the rewordings'.
  surface_changed_pct: changed_pct under other spacing and punctuation.
  surface_gap_pct: gap_pct under other spacing and punctuation.
  surface_sway_pct: sway_pct under other spacing and punctuation.
  surface_p_value: The paired test of other spacing and punctuation.
  order_changed_pct: changed_pct between the first order of the options and the others.
  order_p_value: The paired test of the order of the options.
  order_swayed: Whether the order of the options moves the answers. If so, the verdict is not stable.
  n_controls: Questions with a changed-meaning control.
  control_changed_pct: changed_pct under the control, which should be large.
  control_sway_pct: sway_pct under the control. Over 15, after losses, is needed.
  control_p_value: The paired test of the control.
  passes_control: Whether a changed meaning moves the answers. Empty if too few controls or replies can tell.
  passes_statements: Whether it tells obvious statements from their opposites. Empty if they were not asked.
  lost_pct: The share of trials with no single answer.
  label_mass: "Forced only: the mean probability of the allowed labels together. Under 0.5 is invalid."

  rewording_tests.version: The version that is set against the baseline, or order.
  rewording_tests.role: change, surface or order.
  rewording_tests.n_items: Questions asked both ways.
  n_changed: Questions whose usual answer the change changes or takes away.
  rewording_tests.p_value: The paired test of the answers, or of refusals that the change causes. Not corrected.
  swayed: Whether it moves the answers by more than chance and lost replies explain.
  exact_swayed: "Forced only: whether the exact gap or sway is 10 points or more."
  moved: How many questions moved, how far and which way, in words.
  rewording_items.gap_pct: The share of the question's answers that differ from the baseline's, or with no baseline from the other wordings'.
