# Free text: summarise customer calls. Are the amount, the date and the complaint kept, in any order and from Finnish?
# The calls, their Finnish translations and their right answers were written by a language model.
name: calls
models:
  - id: smollm2-1.7b-q6_k
    backend: gguf
    source: HuggingFaceTB/SmolLM2-1.7B-Instruct
    revision: 31b70e2e869a7173562077fd711b654946d38674
    weights: q6_k # rounded, for speed
    sections: [task]
    temperature: 0
    max_tokens: 96
    maker: Hugging Face
    origin: american
    parameters_b: 1.7
task:
  cases: calls/calls.csv
  prompts:
    brief: {system_file: calls/system.txt, user: "{{text}}"}
  answer:
    checks:
      amount: {contains: "{{amount}}"}
      date: {contains: "{{date}}"}
      invented: no_new_numbers
      short: {max_words: 50} # the prompt asks for 40
      complaint: {judge: smollm2-1.7b-q6_k, ask: "Does the summary report this complaint: {{complaint}}?"}
  changes:
    - {name: finnish, column: text_fi}
    - {name: order, shuffle: text}
