# A tool call with five fields: triage a home-appliance shop's tickets. Which field is the weakest?
# The tickets and their right answers were written by a language model.
name: triage
models:
  - id: smollm2-1.7b-q6_k
    backend: gguf
    source: HuggingFaceTB/SmolLM2-1.7B-Instruct
    revision: 31b70e2e869a7173562077fd711b654946d38674
    weights: q6_k # rounded, for speed
    temperature: 0
    max_tokens: 128
    maker: Hugging Face
    origin: american
    parameters_b: 1.7
task:
  cases: triage/tickets.jsonl
  prompts:
    rules: {system_file: triage/system.txt, user: "{{text}}", tools_file: triage/tools.json}
  answer:
    tool: triage
    fields:
      category: label
      priority: {ordered: [1, 2, 3]}
      needs_human: bool
      tags: set
      amount: {number: [0, 10000], within: 0.01} # null where the ticket names none
  changes: [typos]
