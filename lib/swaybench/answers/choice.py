"""The reader of options in plain text: a task's labels, an import's, ratings and lettered choices."""

import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from string import ascii_uppercase

from swaybench.answers.dressing import BOX, bare, by_value
from swaybench.answers.mentions import SHORT_LABEL, scale_of, scale_of_labels, tokens_of
from swaybench.answers.prose import MAX_CHARACTERS, read_prose
from swaybench.answers.reading import Reading, unparseable, valid
from swaybench.answers.steps import after_reasoning, read_answer
from swaybench.core.errors import InputError

_LONGEST_LABEL = 1000


def read_label(text: str | None, labels: Iterable[str]) -> Reading:
    """The one label that the reply gives. Letter case and stray spaces don't matter."""
    given = tuple(labels)

    def read(answer: str) -> Reading:
        # Labels may differ only in what is otherwise dressing, as `C#` and `C` do.
        if label := label_spelt(answer, given):
            return valid(label)
        return read_answer(answer, lambda prose: read_prose(prose, scale_of_labels(given)), lead=BOX)

    reading = after_reasoning(text, read)
    return unparseable("not_a_label") if reading.reason in ("no_answer", "not_an_option") else reading


def read_choice(text: str | None, options: Mapping[str, str] | Iterable[str]) -> Reading:
    """The label of the one option that the reply gives, by its label, its words or both.

    `options` maps each label (a whole number or a letter) to its words, in the order shown. A list
    holds either the labels, or the words of options A, B and so on.
    """
    shown = {label: "" if words == label else words for label, words in _labelled(options)}
    # Most replies are a bare label, and a sheet may have other options for every question.
    if isinstance(text, str) and (label := text.strip()) in shown:
        others = (bare(words).rstrip(".!,") for each, words in shown.items() if each != label)
        if label.casefold() not in others:
            return valid(label)
    scale = scale_of(tuple(shown.items()))
    letters = {words: label for label, words in shown.items() if words and label.isalpha()}
    worded = tuple(letters) if len(letters) == len(shown) else ()
    if isinstance(text, str) and len(text.strip()) > 1 and (words := label_spelt(text, worded)):
        return valid(letters[words])

    def read(prose: str) -> Reading:
        if not worded or any(token.label.isalpha() for token in tokens_of(prose[-MAX_CHARACTERS:], scale)):
            return read_prose(prose, scale)
        reading = read_prose(prose, scale_of_labels(worded))  # With no letter, it is read as a task's reply.
        return valid(letters[reading.choice]) if reading.choice else reading

    return read_answer(text, read, lead=BOX)


def label_spelt(text: str, labels: tuple[str, ...]) -> str | None:
    """The label that is all of the text: as it is spelt, or else as a number of the same value."""
    known, said = _spellings(labels), folded(text)[:_LONGEST_LABEL]
    return known.get(said) or known.get(by_value(said))


@lru_cache(maxsize=1024)
def _spellings(labels: tuple[str, ...]) -> dict[str, str]:
    exact = {folded(label)[:_LONGEST_LABEL]: label for label in labels}
    return {by_value(said): label for said, label in exact.items()} | exact


def folded(text: str) -> str:
    """Without the letter case, spacing and composition that do not tell two names apart."""
    return unicodedata.normalize("NFC", " ".join(text.casefold().split()))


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
