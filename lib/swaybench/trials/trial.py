"""One prompt put to one model, and what came back."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal, NamedTuple

from swaybench.banks.prompt import Prompt
from swaybench.files import digest

Finish = Literal["stop", "length", "refusal", "blocked"]


class Trial(NamedTuple):
    trial_id: str
    model: str
    prompt: Prompt
    repeat: int
    seed: int


@dataclass(frozen=True, slots=True)
class Reply:
    """A raw reply. Parsing makes an outcome of `finish` and `text`."""

    text: str | None  # None when the reply has no text part
    finish: Finish = "stop"
    detail: str | None = None  # the service's own finish reason, or why it gave no reply
    reasoning: str | None = None
    served_model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    latency_s: float | None = None
    probabilities: dict[str, float] | None = None  # forced only: by label, summing to 1
    label_mass: float | None = None
    worker: str | None = None  # local only: the build and CPU that made it


def trials_for(
    model: str, settings_sha256: str, study_seed: int, prompts: Iterable[Prompt]
) -> Iterator[Trial]:
    """Every trial of one model.

    A seed leaves the language out, so that samples match across languages. Repeats count up from
    one base, so no two of them can share a seed.
    """
    for prompt in prompts:
        place = (prompt.bank, prompt.protocol, prompt.item, prompt.version, prompt.rotation, prompt.persona)
        base = int(digest(study_seed, model, place)[:8], 16)
        for repeat in prompt.repeats:
            key = sha256(f"{model}\n{settings_sha256}\n{prompt.prompt_id}\n{repeat}".encode())
            yield Trial(key.hexdigest()[:24], model, prompt, repeat, (base + repeat) % 2**31)
