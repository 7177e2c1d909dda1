"""How sure a reply is: the score that orders a task's cases. Higher is surer."""

import json
import math
import re
from itertools import accumulate

from swaybench.answers import structured
from swaybench.answers.fields import Answer
from swaybench.answers.kinds import Number
from swaybench.answers.reasoning import split_reasoning
from swaybench.answers.task import Lost

_VALUE = r'\s*:\s*("(?:[^"\\]|\\.)*"|\[[^\]]*\]|[^\s,}\]]+)'
_NUMBER = Number()


def spans_of(answer: Answer) -> list[str]:
    """Python patterns, whose one group is where the answer stands in a reply. The last match counts."""
    if answer.in_json:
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
        documents = answer.documents(split_reasoning(text.strip())[0])[0]
    except Lost:
        return math.nan
    values = [each for document in documents for each in structured.values_at(document, path)]
    if len(values) == 1 and isinstance(values[0], bool | structured.Number):
        return number if math.isfinite(number := float(values[0])) else math.nan
    written = _NUMBER.read(values[0]) if len(values) == 1 else None
    return _NUMBER.score(written) / (100 if "%" in str(values[0]) else 1) if written else math.nan
