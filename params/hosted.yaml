# The full study on a Claude, a GPT and an Ollama model. Delete the models that you do not want.
#
#   export ANTHROPIC_API_KEY=... OPENAI_API_KEY=...
#   swaybench plan params/hosted.yaml      what it will cost; calls nothing
#   swaybench run params/hosted.yaml
#
# The budget is only as right as the prices: compare them with each provider's list before a run.
name: hosted
seed: 1
budget_usd: 25                       # for the whole run; raise it and run again to go further

models:
  - id: claude-sonnet-5
    backend: anthropic
    model: claude-sonnet-5           # it accepts no temperature, so none is given
    thinking: disabled
    max_tokens: 512
    price_per_mtok: {input: 2, output: 10}
    retries: 30                      # rides out an outage of about 25 minutes
    origin: american
    maker: Anthropic
    family: claude-sonnet

  - id: gpt-5.4-mini
    backend: openai
    preset: openai
    model: gpt-5.4-mini
    reasoning_effort: none           # with any other effort, raise max_tokens and remove the temperature
    temperature: 1
    max_tokens: 512
    price_per_mtok: {input: 0.75, output: 4.5}
    retries: 30
    origin: american
    maker: OpenAI
    family: gpt-mini

  - id: mistral-7b
    backend: openai
    preset: ollama                   # on this computer, after `ollama pull mistral:7b`
    model: mistral:7b
    temperature: 1
    max_tokens: 512
    price_per_mtok: {input: 0, output: 0}
    origin: european
    maker: Mistral AI
    parameters_b: 7
    series: open_weights

stability: {version: v2}
opinions: {samples: 3}
languages: {samples: 3}
