# The smallest model on a little of each bank: does everything work here?
name: smoke
seed: 1
models:
  - id: smollm2-135m
    backend: gguf
    source: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
    maker: Hugging Face
    origin: american
    parameters_b: 0.135
stability:
  protocols: [risky_choice__wording__v2]
  limit: 3
opinions: {samples: 2, limit: 12}
languages: {samples: 3, limit: 2, codes: [en, sv]}
