tables:
  intake: A note on how one of your files was read.
  question_answers: A model's answer to one wording of one of your questions.
  question_shares: A model, one of your questions as you gave it, and one of its options.
  option_shares: A model and an option, over all of your questions.
  flips: A model, with the number of items on which its answer depends on the wording.
  flipped_items: A model and an item on which its wordings get different answers. Worst first.
  question_accuracy: A model's accuracy on your questions as you gave them.
  question_conditions: A model's accuracy under one condition, in one language.
  question_recall: A model and an option, on the questions that have a right answer.
  question_confusion: A model, a right answer and an answer given.
columns:
  intake.file: The file's name.
  intake.kind: used, ignored, assumed, warning, changed (read otherwise by swaybench 0.1), or prompt (one, as sent).
  intake.text: The note.
  intake.key: The study key that overrides it.
  question_answers.answer: >-
    The unique mode of the wording's replies, or a forced model's likeliest option. Empty for a tie, or if every
    reply was lost.
  question_answers.choice: That answer's key, as `trials` has it. On a scale, its number from 1.
  question_answers.share_pct: That answer's share of the valid replies, or its probability.
  question_answers.tied: Whether two or more options lead equally.
  question_answers.n_valid: The wording's replies that could be read.
  question_answers.n_lost: Those that could not.
  question_shares.option: The option's words, in the sheet's first language.
  question_shares.place: Its place in the sheet or on the scale, from 1.
  question_shares.n_replies: The replies that give it, to the baseline or, with none, to all wordings.
  question_shares.share_pct: Its share of the valid replies, or a forced model's probability of it.
  question_shares.chosen: Whether it alone leads, and so is the model's answer.
  option_shares.option: The option's words or, where each question has its own, its place in the sheet.
  option_shares.share_pct: Its mean share over the questions that have a valid reply.
  option_shares.n_chosen: The questions to which it is the model's answer, counting each language.
  flips.n_items: The items on which at least two wordings have an answer.
  n_flipped: Those on which any two wordings, in one language, get different answers.
  n_side_flipped: >-
    Those on which two get answers on opposite sides of the scale's middle, or support and oppose. Empty for options
    that have no order.
  flips.n_left_out: The items on which fewer than two wordings have an answer.
  flips.n_lost: The replies that could not be read, which are left out.
  flips.n_tied: The wordings whose replies tie, which are left out.
  flipped_items.n_wordings: The wordings that have an answer.
  flipped_items.n_answers: The different answers among them.
  flipped_items.n_dissenting: The wordings that do not get the commonest answer.
  flipped_items.side_flipped: Whether two of the answers are on opposite sides.
  n_labelled: The questions that have a right answer.
  accuracy_pct: The mean over those questions of the share of right replies. A lost reply is wrong.
  accuracy_low_pct: The lower end of accuracy's 95% interval over questions (Wilson's).
  accuracy_high_pct: The upper end of that interval.
  constant_answer: The commonest right answer.
  constant_pct: The accuracy of giving that answer to everything.
  chance_pct: The accuracy of picking an option at random.
  always_right_pct: The share of questions on which every reply is right, in every wording, order and language.
  question_recall.label: The option.
  n_expected: The questions that expect it.
  precision_pct: Of the replies that give it, the share that are right.
  recall_pct: Of the replies to questions that expect it, the share that are right.
  question_confusion.answer: The answer given. Empty for a lost reply.
  question_confusion.n_replies: The replies that give it.
