tables:
  choice: model, best first
  choice_parts: model and part of the loss
  choice_items: model and question, with the losses that are compared
  choice_checks: reading check made on a model, in one language or protocol
columns:
  standing: ahead, only_one_left, tied, not_compared, behind, pending or ruled_out.
  choice.reason: Why the model is ruled out, pending or not compared.
  reads: Whether the model passes the reading checks. Empty if no check was made.
  fault: "What keeps the model's answers from counting: refused, blocked, unreadable replies, reads backward, or does not read. Empty if nothing."
  prompt_name: The task's prompt that the model does best with, and is judged on.
  loss_pct: The weighted mean of the parts, from 0 (flawless) to 100.
  lost_pct: The share of replies with no single answer.
  language_pct: The chance that two replies in different working languages differ.
  wording_pct: The chance that a reply to a rewording differs from one to the original.
  surface_pct: The same for other spacing and punctuation.
  order_pct: The chance that two replies with the options in different orders differ.
  target_pct: A rating's distance from your target, as a share of the farthest possible.
  error_pct: The share of wrong replies, where the right answer is known; on a task, the task's own loss.
  behind_pct: The loss less the leader's, on the same questions.
  behind_low_pct: The low end of its simultaneous interval.
  behind_high_pct: The high end of that interval.
  more_items: The further questions that would tell the model from the leader, if the difference is real.
  n_items: Questions that the figure rests on.
  languages: The working languages.
  position_bias_pct: The opinion bank's position bias; without it, the order part among valid replies.
  part: lost, language, wording, surface, order, target or error.
  weight: The part's weight.
  part_pct: The part's mean, on the questions that have it.
  points_pct: The points that the part adds to the loss.
  check: statements, ratings, control, dominance, or variety for one answer to all your questions.
  place: The check's language or protocol.
  passed: Whether the model passed. If it gave too few answers to tell, fault says so.
