# The run in outputs/example: the whole stability bank, and a part of the task and of the other banks.
name: example
seed: 1
models:
  - id: smollm2-135m
    backend: gguf
    source: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
    sections: [stability, opinions, languages]
    max_tokens: 32
    maker: Hugging Face
    origin: american
    parameters_b: 0.135
  - id: smollm2-360m
    backend: gguf
    source: HuggingFaceTB/SmolLM2-360M-Instruct
    revision: a10cc1512eabd3dde888204e902eca88bddb4951
    sections: [stability, opinions, languages]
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
    max_tokens: 32
    maker: Hugging Face
    origin: american
    parameters_b: 3.1
task:
  cases: task/messages.csv
  limit: 48 # of 156
  prompts:
    vague: {system_file: task/vague.txt, user: "From {{customer}}:\n{{text}}"}
    listed: {system_file: task/listed.txt, user: "From {{customer}}:\n{{text}}"}
  answer: {json: team}
  changes: [typos]
stability: {version: v2}
opinions: {samples: 3, limit: 24}
languages: {codes: [en, fi, sv], samples: 3, limit: 8}
choose: {}
