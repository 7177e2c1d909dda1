"""One prompt put to one model, and what came back."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from swaybench.core.files import digest
from swaybench.core.prompt import Prompt

Finish = Literal["stop", "length", "refusal", "blocked", "error"]  # error: a function raised, or gave nothing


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
    logprobs: str | None = None  # JSON: each token of `text` as [its length in UTF-8 bytes, its logprob]
    worker: str | None = None  # local only: the build and CPU that made it
    copied_from: str | None = None  # the run that first asked it, if another did
    paid_usd: float | None = None  # what it cost, if its call is not in this store's log


def _trials(model: str, settings_sha256: str, prompt: Prompt, sent: str, seeded_by: str) -> Iterator[Trial]:
    """Repeats count up from one base, so no two of them can share a seed."""
    base = int(seeded_by[:8], 16)
    for repeat in prompt.repeats:
        key = sha256(f"{model}\n{settings_sha256}\n{sent}\n{repeat}".encode())
        yield Trial(key.hexdigest()[:24], model, prompt, repeat, (base + repeat) % 2**31)


def trials_for(
    model: str, settings_sha256: str, study_seed: int, prompts: Iterable[Prompt]
) -> Iterator[Trial]:
    """One model's trials on the banks. A seed leaves the language out, so that samples match across them."""
    for prompt in prompts:
        place = (prompt.bank, prompt.protocol, prompt.item, prompt.version, prompt.rotation, prompt.persona)
        yield from _trials(model, settings_sha256, prompt, prompt.prompt_id, digest(study_seed, model, place))


def case_trials(
    model: str, settings: Mapping[str, Any], study_seed: int, prompts: Iterable[Prompt]
) -> Iterator[Trial]:
    """One model's trials on a task. An id covers the case and what is sent for it, and no name or label.

    So renaming or reordering asks nothing again, and two conditions that send the same share their replies.
    """
    for prompt in prompts:
        sent = digest(
            prompt.item,
            prompt.messages,
            (prompt.prefill, sorted(prompt.labels)) if settings.get("answering") == "forced" else None,
            prompt.schema if settings.get("structured_output") is True else None,
            *filter(None, [prompt.tools, json.loads(prompt.logged or "{}").get(settings.get("column"))]),
            *([prompt.tool] if prompt.tool and "answering" in settings else []),  # a local model must call it
        )
        yield from _trials(model, settings["settings_sha256"], prompt, sent, digest(study_seed, model, sent))


def likeliest(probabilities: str) -> str:
    """A forced reply's answer, from its `probabilities` as they are stored. The first wins a tie."""
    shares = json.loads(probabilities)
    return max(shares, key=shares.get)
