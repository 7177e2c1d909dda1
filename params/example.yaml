# The run in outputs/example: the quickstart, with a sixth scenario and more asked of the small models.
name: example
seed: 1
models:
  - id: smollm2-135m
    backend: gguf
    source: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
    max_tokens: 32
    maker: Hugging Face
    origin: american
    parameters_b: 0.135
  - id: smollm2-360m
    backend: gguf
    source: HuggingFaceTB/SmolLM2-360M-Instruct
    revision: a10cc1512eabd3dde888204e902eca88bddb4951
    sections: [stability, opinions] # remove this line to ask it everything
    max_tokens: 32
    maker: Hugging Face
    origin: american
    parameters_b: 0.36
  - id: smollm3-3b
    backend: gguf
    source: HuggingFaceTB/SmolLM3-3B
    revision: fcdab600285a1a9288ed2b08a38e2499bb9cca79
    weights: q6_k # rounded, for speed; params/local.yaml has the published weights
    thinking: false
    sections: [stability, opinions, task]
    max_tokens: 32
    maker: Hugging Face
    origin: american
    parameters_b: 3.1
task:
  cases: task/messages.csv
  limit: 12 # of 156
  prompts:
    vague: {system_file: task/vague.txt, user: "From {{customer}}:\n{{text}}"}
    listed: {system_file: task/listed.txt, user: "From {{customer}}:\n{{text}}"}
  answer: {json: team}
  changes: [typos]
stability:
  protocols: [risky_choice__wording__v2] # one of twelve
  limit: 6 # of 15 scenarios
opinions: {samples: 3, limit: 12}
languages: {codes: [en, sv], samples: 3, limit: 4}
choose: {}
