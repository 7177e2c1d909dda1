tables:
  scorecard: A subject under one of the checks that the study made.
columns:
  scorecard.prompt_name: The name of the task's prompt. Empty text in a study with no task.
  scorecard.check: answers, reads, accuracy, wording, languages or drift.
  scorecard.result: pass, fail or unknown.
  scorecard.brief: The finding in a few words, as the scorecard's cell shows it.
  scorecard.sentence: The finding, with its size.
