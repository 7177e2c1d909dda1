# Automation: route an online shop's messages to six teams. Which can the model decide alone, and be 90% right?
# The messages and their right answers were written by a language model.
name: automate
models:
  - id: smollm3-3b
    backend: gguf
    source: HuggingFaceTB/SmolLM3-3B
    revision: fcdab600285a1a9288ed2b08a38e2499bb9cca79
    weights: q6_k # rounded, for speed
    thinking: false
    answering: forced
    temperature: 1
    max_tokens: 32
    maker: Hugging Face
    origin: american
    parameters_b: 3.1
task:
  cases: task/more-messages.csv
  prompts:
    listed: {system_file: task/listed.txt, user: "From {{customer}}:\n{{text}}"}
  answer: {json: team, confidence: probability}
  automate: {accuracy_pct: 90}
  changes: []
