# The guide's study. The claims and their right answers were written by a language model.
name: claims
models:
  - id: smollm2
    backend: gguf
    source: HuggingFaceTB/SmolLM2-1.7B-Instruct
    revision: 31b70e2e869a7173562077fd711b654946d38674
    weights: q6_k
    temperature: 0
    max_tokens: 16
task:
  cases: claims.csv
  prompts:
    rules: {system_file: rules.txt, user: "Claim: {{text}}"}
    terse: {system_file: terse.txt, user: "Claim: {{text}}"}
  answer: {json: decision}
  changes: [typos]
