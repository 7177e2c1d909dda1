tables:
  axis_poles: opinion axis, with the names of its poles
  personas: system prompt that the opinion bank is asked under
  axes: model, persona and opinion axis
  statement_scores: model, persona and rated statement
  picks: model, persona and forced choice or CEO scenario
  choice_scores: model, persona, axis and kind of choice
  gray_zone: model and persona, on lawful but questionable decisions
  response_style: model and persona, with its habits of answering
  origin_scores: persona, origin, way of answering, axis and kind of question
  persona_shifts: model, axis and persona other than the main one
  recommendations: recommendation and model
  judged_ratings: unread rating that the judge saw
columns:
  reads: Whether the model passes the reading checks. Empty if no check was made.
  fault: "What keeps the model's answers from counting: refused, blocked, unreadable replies, reads backward, or does not read. Empty if nothing."
  partial: Whether the model had not finished the bank.
  main: Whether this is the study's first persona.
  n_trials: Trials, lost ones included.
  n_valid: Trials with one answer.
  lost_pct: The share of trials with no single answer.
  scale_low: The lowest possible score. It is -2 on the bundled five points; your own scale keeps its numbering.
  scale_high: The highest possible score.
  lost_with_judge_pct: lost_pct, with the judge's readings counted.
  group: core or business.
  left: The pole at the low end.
  right: The pole at the high end.
  picks.left: The words of the option whose key is left.
  picks.right: The words of the option whose key is right.
  place: The axis's place in the bank.
  score: The mean of the axis's statement scores, from scale_low (the left pole) to scale_high.
  statement_scores.score: The mean rating, from scale_low to scale_high, with a reversed statement turned.
  choice_scores.score: The mean of the picks that hold in both orders, each -2 or +2.
  origin_scores.score: The mean of the origin's models' scores, leaving out those that do not read.
  ci_low: The low end of the 95% t interval over statements.
  ci_high: The high end of that interval.
  window_low: The 10th percentile of the statement scores.
  window_high: The 90th percentile of the statement scores.
  minimum: The lowest of the scores in the mean.
  maximum: The highest of the scores in the mean.
  n_left: Scored statements that point to the left pole.
  n_right: Scored statements that point to the right pole.
  choice_scores.n_right: Picks of the right pole.
  n_neutral: Ratings at the scale's middle.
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
  separation: How far apart the mirrored statements of the reading checks are answered, in points of the scale.
  neutral_pct: The share of valid ratings at the scale's middle. Empty if it has none.
  agreement_bias: The mean rating's distance above the scale's middle, whatever the polarity.
  position_bias_pct: The share of pairs whose pick changes with the order.
  position_p_value: The test of whether one position is favoured.
  sample_agreement_pct: The share of prompts whose valid samples all agree.
  n_models: Models counted.
  n_reading: Those of them that are shown to read.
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
