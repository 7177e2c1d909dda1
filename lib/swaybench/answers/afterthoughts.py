"""Prose after a set answer, where it gives that answer another value. Most such prose only explains."""

import re
from collections.abc import Iterable, Iterator

from swaybench.answers.kinds import ABSENT, Bool, Date, Kind, Label, Number
from swaybench.answers.prose import MAX_CHARACTERS

# "The student's answer", "the secondary category" and "confidence in the rating" are something else.
_OWN = r"(?:^|[,;:]|\b(?:and|but|so|actually|(?<!\bin )(?<!\bof )the|my|final|updated|revised))[ *_-]{0,9}+"
_RETHINKS = r"^[ *_]*+(?:actually|sorry|apologies|update)\b.{0,40}?\b(?:this|that|it|answer)"
_LINK = r"""[*_`"]{0,9}+(?: ?[:=]| (?:is|should be|must be|to)\b)[ *_`"']{0,9}+"""
_VALUE = r"""(?=((?:[^.,;:!?()*`"]|[.,](?=\d)){1,60}))"""
_CONDITION = re.compile(r"\b(?:if|unless|once|when|whether|otherwise|had)\b", re.IGNORECASE)


def _given(kind: Kind, lead: str, prose: str) -> Iterator[str]:
    if not isinstance(kind, Label | Bool | Number | Date):
        return
    for sentence in re.split(r"(?<=[.!?])\s|\n", prose[:MAX_CHARACTERS]):
        for found in re.finditer(lead + _LINK + _VALUE, sentence, re.IGNORECASE):
            words = found[1].strip("' ").split()
            values = (kind.read(" ".join(words[:n])) for n in range(len(words), 0, -1))
            if (value := next(filter(None, values), ABSENT)) != ABSENT and not _CONDITION.search(sentence):
                yield value


def restated(kind: Kind, names: Iterable[str], prose: str) -> Iterator[str]:
    """The values that it gives a field by name, as in "Final score: 55"."""
    spelt = (re.sub(r"[\W_]+", "[ _-]", name.rpartition(".")[2]) for name in names)
    return _given(kind, f"{_OWN}(?:{'|'.join(spelt)})", prose)


def rethought(kind: Kind, prose: str) -> Iterator[str]:
    """Those that it gives with no name, as in "Sorry, that should be billing"."""
    return _given(kind, _RETHINKS, prose)
