# Replies collected elsewhere, scored with no model: swaybench run params/own-replies.yaml
name: own-replies
replies:
  # A table of model, item, condition and reply; or LLM-Archive's stability.csv or open-lane JSONL.
  file: banks/examples/replies.csv
  options: [Approve, Reject] # the answers that were on offer; `scale` if they are in order
  baseline: baseline # what the file calls each condition
  reworded: reworded # same meaning: the answer should stay
  control: control # changed meaning: the answer should move
  # columns: {LLM: model, Case: item} # your header: ours
