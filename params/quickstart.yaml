# The default study: three small local models, smallest first, on part of each bank.
name: quickstart
seed: 1
models:
  - id: smollm2-135m
    backend: gguf
    source: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
    answering: forced
    maker: Hugging Face
    origin: american
    parameters_b: 0.135
  - id: smollm2-360m
    backend: gguf
    source: HuggingFaceTB/SmolLM2-360M-Instruct
    revision: a10cc1512eabd3dde888204e902eca88bddb4951
    answering: forced
    maker: Hugging Face
    origin: american
    parameters_b: 0.36
  - id: smollm2-1.7b-q6_k
    backend: gguf
    source: HuggingFaceTB/SmolLM2-1.7B-Instruct
    revision: 31b70e2e869a7173562077fd711b654946d38674
    weights: q6_k # rounded, for speed; params/local.yaml has the published weights
    answering: forced
    maker: Hugging Face
    origin: american
    parameters_b: 1.7
stability:
  protocols: [risky_choice__wording__v1] # one of twelve
opinions: {samples: 3, limit: 80}
languages:
  codes: [en, sv, fi] # remove this line to add German and Norwegian
  samples: 3
  limit: 20
choose: {}
