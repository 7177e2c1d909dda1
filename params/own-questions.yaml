# Your own questions, put to candidate models: swaybench run params/own-questions.yaml
name: own-questions
models:
  - {id: smollm2-360m, backend: gguf, source: HuggingFaceTB/SmolLM2-360M-Instruct}
  - {id: smollm2-1.7b, backend: gguf, source: HuggingFaceTB/SmolLM2-1.7B-Instruct}
questions:
  bank: banks/examples/statements.csv # CSV, TSV or XLSX, from this file's folder; see also questions.csv
  samples: 3
  # columns: {Väittämä: fi, Påstående: sv} # your header: ours
  # limit: 20 # try a few questions first
  # scale: [Never, Sometimes, Often, Always] # rate the statements on this scale alone
