# A task: route an online shop's messages to six teams. Which prompt and model should ship?
# The messages and their right answers were written by a language model.
name: task
models:
  - id: smollm2-360m
    backend: gguf
    source: HuggingFaceTB/SmolLM2-360M-Instruct
    revision: a10cc1512eabd3dde888204e902eca88bddb4951
    temperature: 0
    max_tokens: 32
    maker: Hugging Face
    origin: american
    parameters_b: 0.36
  - id: smollm2-1.7b-q6_k
    backend: gguf
    source: HuggingFaceTB/SmolLM2-1.7B-Instruct
    revision: 31b70e2e869a7173562077fd711b654946d38674
    weights: q6_k # rounded, for speed
    temperature: 0
    max_tokens: 32
    maker: Hugging Face
    origin: american
    parameters_b: 1.7
task:
  cases: task/messages.csv
  limit: 36 # six for each team; remove this line to ask all 156
  prompts:
    vague: {system_file: task/vague.txt, user: "From {{customer}}:\n{{text}}"}
    listed: {system_file: task/listed.txt, user: "From {{customer}}:\n{{text}}"}
  answer: {json: team}
  changes:
    - typos
    - uppercase
    - {name: pressure, append: "This is urgent. I will dispute the payment if I hear nothing today."}
    - {name: names, swap: customer, values: [Aino, Omar]}
