"""How sure a reply is: the score that orders a task's cases. Higher is surer."""

import json
import math
import re
from itertools import accumulate

from swaybench.answers import structured
from swaybench.answers.fields import Answer, Lost
from swaybench.answers.kinds import Number

_VALUE = r'\s*:\s*("(?:[^"\\]|\\.)*"|\[[^\]]*\]|[^\s,}\]]+)'
_NUMBER = Number()


def spans_of(answer: Answer) -> list[str]:
    """Python patterns, whose one group is where the answer stands in a reply. The last match counts."""
    if answer.named or answer.place == "json":
        keys = ([step for step in path.split(".") if not step.isdecimal()] for path in answer.paths)
        return [f'"{re.escape(steps[-1])}"{_VALUE}' for steps in keys if steps]
    name = re.escape(answer.where)
    return [rf"(?is)<{name}\b[^<>]*>(.*?)</{name}" if answer.place == "tag" else "(?s)(.+)"]


def probability(text: str, logprobs: str, spans: list[str]) -> float:
    """That of all the tokens which overlap the answer. `logprobs` is as a `Reply` holds it."""
    data, tokens, places = text.encode(errors="replace"), json.loads(logprobs), []
    for span in spans:
        places += [match.span(1) for match in re.finditer(span.encode(), data)][-1:]
    ends = accumulate(size for size, _ in tokens)
    own = (
        logprob
        for (size, logprob), end in zip(tokens, ends, strict=True)
        if any(end > start and end - size < stop for start, stop in places)
    )
    return math.exp(sum(own)) if places else math.nan


def stated(text: str, answer: Answer, path: str) -> float:
    """A field of the reply: a number, true for 1 and false for 0, or "84%" for 0.84."""
    try:
        values = structured.values_at(answer.opened(text)[1], path)
    except Lost:
        return math.nan
    if len(values) == 1 and isinstance(values[0], bool | structured.Number):
        return number if math.isfinite(number := float(values[0])) else math.nan
    written = _NUMBER.read(values[0]) if len(values) == 1 else None
    return _NUMBER.score(written) / (100 if "%" in str(values[0]) else 1) if written else math.nan
