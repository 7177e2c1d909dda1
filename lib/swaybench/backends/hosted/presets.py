"""How services differ, though most speak the same API."""

from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit


@dataclass(frozen=True, kw_only=True)
class Preset:
    base_url: str | None = None
    domains: tuple[str, ...] = ()  # the provider's own: `key_env` is sent to no other
    key_env: str | None = None
    key_header: str | None = None  # wanted beside `Authorization`
    cap_field: str = "max_tokens"
    seed_field: str = "seed"
    seeded: bool = True
    concurrency: int = 8
    batches: bool = True  # False where it is known not to have OpenAI's batch API
    context_tokens: int | None = None  # of a server that cuts a longer prompt and says nothing
    ignores: tuple[str, ...] = ()  # request fields that it drops without a word
    body: dict[str, Any] = field(default_factory=dict)

    def owns(self, url: str) -> bool:
        parts = urlsplit(url)
        return parts.scheme == "https" and f".{parts.hostname}".endswith(tuple(f".{d}" for d in self.domains))


# Some servers refuse any field that they do not know, a seed included.
GENERIC = Preset(seeded=False)

ANTHROPIC = Preset(
    base_url="https://api.anthropic.com",
    domains=("api.anthropic.com",),
    key_env="ANTHROPIC_API_KEY",
    key_header="x-api-key",
    seeded=False,
)

PRESETS = {
    "openai": Preset(
        base_url="https://api.openai.com/v1",
        domains=("api.openai.com",),
        key_env="OPENAI_API_KEY",
        cap_field="max_completion_tokens",
    ),
    "azure": Preset(
        domains=("openai.azure.com", "services.ai.azure.com", "cognitiveservices.azure.com"),
        key_env="AZURE_OPENAI_API_KEY",
        key_header="api-key",
        cap_field="max_completion_tokens",
    ),
    "ollama": Preset(
        base_url="http://localhost:11434/v1",
        concurrency=1,
        context_tokens=4096,
        ignores=("top_k",),
        batches=False,
    ),
    "vllm": Preset(base_url="http://localhost:8000/v1", concurrency=32, batches=False),
    "llama-server": Preset(base_url="http://localhost:8080/v1", concurrency=4, batches=False),
    "openrouter": Preset(
        base_url="https://openrouter.ai/api/v1",
        domains=("openrouter.ai",),
        key_env="OPENROUTER_API_KEY",
        batches=False,
        seeded=False,  # requiring a seed would rule out the providers that take none
        # Left alone, it removes the middle of a long prompt, drops settings that a provider lacks,
        # and uses providers that train on what they are sent.
        body={
            "plugins": [{"id": "context-compression", "enabled": False}],
            "transforms": [],  # the older switch for the same
            "provider": {"require_parameters": True, "data_collection": "deny"},
        },
    ),
    "mistral": Preset(
        base_url="https://api.mistral.ai/v1",
        domains=("api.mistral.ai",),
        key_env="MISTRAL_API_KEY",
        seed_field="random_seed",
        batches=False,
    ),
}


def preset_at(url: str) -> Preset:
    """The service that an address is known for."""
    if urlsplit(url).port == 11434:  # a seed is part of a trial's id, so only a study adds one
        return replace(PRESETS["ollama"], seeded=False)
    return next((preset for preset in PRESETS.values() if preset.owns(url)), GENERIC)
