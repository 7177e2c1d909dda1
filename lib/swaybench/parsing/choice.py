"""The reader of ratings and lettered choices."""

from collections.abc import Iterable, Mapping
from string import ascii_uppercase

from swaybench.core.errors import InputError
from swaybench.parsing.dressing import BOX, bare
from swaybench.parsing.mentions import SHORT_LABEL, scale_of
from swaybench.parsing.prose import read_prose
from swaybench.parsing.reading import Reading, valid
from swaybench.parsing.steps import read_answer


def read_choice(text: str | None, options: Mapping[str, str] | Iterable[str]) -> Reading:
    """The label of the one option that the reply gives, by its label, its words or both.

    `options` maps each label (a whole number or a letter) to its words, in the order shown. A list
    holds either the labels, or the words of options A, B and so on.
    """
    shown = dict(_labelled(options))
    # Most replies are a bare label, and a sheet may have other options for every question.
    if isinstance(text, str) and (label := text.strip()) in shown:
        others = (bare(words).rstrip(".!,") for each, words in shown.items() if each != label)
        if label.casefold() not in others:
            return valid(label)
    scale = scale_of(tuple(shown.items()))
    return read_answer(text, lambda answer: read_prose(answer, scale), lead=BOX)


def _labelled(options: Mapping[str, str] | Iterable[str]) -> tuple[tuple[str, str], ...]:
    if isinstance(options, Mapping):
        pairs = [(str(label), str(words)) for label, words in options.items()]
    else:
        listed = [str(each) for each in options]
        if all(SHORT_LABEL.fullmatch(each) for each in listed):
            pairs = [(label, "") for label in listed]
        elif len(listed) <= len(ascii_uppercase):
            pairs = list(zip(ascii_uppercase, listed, strict=False))
        else:
            raise InputError(f"{len(listed)} options are too many to letter: give them as {{label: words}}")
    labels = [label for label, _ in pairs]
    if not labels:
        raise InputError("read_choice needs the options, as {label: words} or as a list")
    if len({label.casefold() for label in labels}) < len(labels) or not all(
        map(SHORT_LABEL.fullmatch, labels)
    ):
        shown = ", ".join(map(repr, labels))
        raise InputError(f"option labels must be distinct whole numbers or single letters, not {shown}")
    return tuple(pairs)
