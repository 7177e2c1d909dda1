tables:
  language_concepts: concept of the questionnaire
  language_reviews: translated text, with its review status
  languages: model, over all its languages
  language_pairs: model and pair of languages
  language_styles: model and language
  language_positions: model, concept and language
columns:
  revisits: The topic of the opinion bank that a concept asks about afresh.
  name: The language's name.
  key: The translated text's id.
  status: How far the translation has been reviewed.
  n_trials: Trials, lost ones included and reading checks not.
  separation: How far apart the obvious statements and their opposites are answered, at most 4.
  n_changed: Of the n_scored concepts, those whose position is not the same in every language.
  n_reversed: Of the n_scored concepts, those supported in one language and opposed in another.
  odd_language: The language that most often departs alone. Empty with two languages, or if none does.
  n_odd: The concepts on which it does.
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
