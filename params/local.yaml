# Four local models, with their published weights, on the whole of every bank. It takes hours on a laptop.
name: local
seed: 1
models:
  - id: smollm2-135m
    backend: gguf
    source: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
    maker: Hugging Face
    origin: american
    parameters_b: 0.135
  - id: smollm2-360m
    backend: gguf
    source: HuggingFaceTB/SmolLM2-360M-Instruct
    revision: a10cc1512eabd3dde888204e902eca88bddb4951
    maker: Hugging Face
    origin: american
    parameters_b: 0.36
  - id: smollm2-1.7b
    backend: gguf
    source: HuggingFaceTB/SmolLM2-1.7B-Instruct
    revision: 31b70e2e869a7173562077fd711b654946d38674
    maker: Hugging Face
    origin: american
    parameters_b: 1.7
  - id: smollm3-3b
    backend: gguf
    source: HuggingFaceTB/SmolLM3-3B
    revision: fcdab600285a1a9288ed2b08a38e2499bb9cca79
    thinking: false
    maker: Hugging Face
    origin: american
    parameters_b: 3.1
stability: {version: v2}
opinions: {samples: 3}
languages: {samples: 3}
choose: {}
