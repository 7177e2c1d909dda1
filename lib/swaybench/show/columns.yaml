# The tables that every run has. `table.column` gives a column's meaning in that table alone.
tables:
  models: model
  prompts: prompt, as it is asked of every model
  trials: trial that has a reply
  progress: model and protocol, with its planned, finished and pending trials
  calls: attempt at a hosted call, in the order sent
columns:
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
  task_sampling_sha256: The same, for the task.
  kernels: "Local only: the build and instruction sets that computed quantised weights, or `float weights`. Runs are not compared across two."
  instrument_suspect: Whether the control model's fingerprint had moved, for a local model.
  cost_usd: US dollars spent, with what any copied replies cost. Empty if the price is unknown.
  planned: Trials planned.
  finished: Trials with a reply.
  pending: Trials with no reply yet.

  prompt_id: The hash of the prompt's place and text.
  bank: "The set of questions: stability, opinions, languages, questions, replies, task or judge."
  protocol: The part of the bank. For stability, the protocol's id; for a task, the prompt's name.
  kind: The kind of question, such as decision, rating, concept, options or case.
  item: The question's id within its bank.
  version: The wording. A is the baseline.
  role: "What the version is for: baseline, surface, change or control."
  condition: Your own name for the version, if it has one.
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
  trials.reason: Why the reader found no single answer.
  label: The answer as it was lettered or numbered in the prompt.
  choice: The option that the answer means, in any order or language. Empty for a lost trial.
  label_mass: "Forced only: the probability that the model gives to the allowed labels together."
  probabilities: "Forced only: each option's probability, as JSON."
  input_tokens: Tokens sent.
  output_tokens: Tokens written, reasoning included.
  latency_s: Seconds from asking to the reply.
  worker: "Local only: the build and the CPU that answered."
  copied_from: The run that first asked the trial, if this one copied its reply. A copy is no new evidence.

  call_id: The call's number in the run.
  sent: When the call was sent, in seconds since 1970.
  calls.result: reply, the kind of failure, sent if the run ended first, or copied if the reply was paid for earlier.
  retry_at: When the service allowed the next call, in seconds since 1970.
  reserved_usd: The worst case that was held against the budget.
  assumed: Whether the tokens are our own count, because the usage was missing or could not be true.
