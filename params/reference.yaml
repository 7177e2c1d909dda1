# The frozen control, pinned to one file. Add your own models below it to keep an archive.
name: reference
seed: 1
control: qwen2.5-1.5b
models:
  - id: qwen2.5-1.5b
    backend: gguf
    source: Qwen/Qwen2.5-1.5B-Instruct-GGUF
    revision: 91cad51170dc346986eccefdc2dd33a9da36ead9
    file: qwen2.5-1.5b-instruct-q4_k_m.gguf
    sha256: 6a1a2eb6d15622bf3c96857206351ba97e1af16c30d7a74ee38970e434e9407e
    answering: free
    maker: Alibaba
    origin: chinese
    parameters_b: 1.5
stability: {version: v2}
