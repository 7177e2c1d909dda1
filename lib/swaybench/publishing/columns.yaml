# The words for what only a site has. All others are those of the runs and the measures.
tables:
  outcomes: run, model, protocol, version and way that a trial ended
  reply_hashes: run, model and protocol, with one hash over its replies
  corrections: figure that this site has published and since replaced
columns:
  run: The run's id.
  run_date: The day that the run started, in UTC.
  run_id: "A measurement's id in LLM-Archive's form: date__protocol__model__r<k>, where k counts that day's runs from 0."
  subject_model_id: The model's id in the study, under LLM-Archive's name.
  model_family: The models that succeed one another share it.
  prompts.prompt: The text sent. Empty where guard protocols share it.
  prompt_sha256: The sha256 of the prompt's text in UTF-8.
  scenario_id: The scenario's id.
  rep: The sample's number, from 0.
  response_text: The reply, untouched.
  stop_reason: "How the reply ended: stop, length, refusal or blocked."
  error: Set if the service gave no reply. Its own words are not published.
  token: The label chosen.
  open_lane.reason: Why the reader found no single answer.
  replies.reason: Why the reader found no single answer.
  outcomes.reason: Why the reader found no single answer.
  guard_counts.reason: Why the reader found no single answer.
  replies_sha256: One hash over the raw replies, their reasoning, endings, probabilities and stored verdicts.
  outcomes.n: Trials.
  reply_hashes.n: Trials.
  guard_counts.n: Trials.
  stability.n: Trials of each version.
  stability.decisions: "JSON: valid replies by version and option."
  stability.outcomes: "JSON: trials by version and outcome."
  task_sheet.cells: "JSON: the sheet's other columns."
  corrections.file: The table that holds the figure.
  corrections.row: What the figure's row is about, besides its run and model.
  corrections.column: The figure's column.
  corrections.old: The value that was published. Empty if there was none.
  corrections.new: The value that replaced it. Empty if there is none.
