"""A reply as a list of tokens, in which each naming of an option is one token."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from swaybench.answers import vocabulary as words
from swaybench.answers.dressing import EMPHASIS, by_value, undressed

MENTION = "<option>"
SCALE = "<scale>"
ITEM = "<item>"
SHORT_LABEL = re.compile(r"[-+]?\d+|[^\W\d_]")

_QUOTED_QUESTION = re.compile(
    r'(?:(?<=statement|oposition)[,:]?|(?<=review)|(?<=text)) ["“][^"“”\n]{20,400}["”]'
)
_TOKEN = re.compile(
    r"(?:(?<![\w)*])[-+])?\d++(?:[.,]\d++){0,6}+(?![^\W_])"  # -2, 3.5, 1,000
    r"|(?:[^\W\d_]\.){2,}+"  # e.g.
    r"|[^\W_]++(?:(?:['&]|(?<=\w\w)\.(?=[^\W\d_]))[^\W_]++)*+"  # don't, R&D, B2B, account.locked
    r"|\.{3,}+|\n|\S"
)
_UNSPACED = re.compile("[\u3040-\u9fff]")  # Chinese and Japanese
_ORNAMENT = re.compile("(?![🚫👎🛑🤔])[✅✔✓⚠⭐\U0001f300-\U0001faff]")
_EMPHASIS = frozenset(EMPHASIS)
_JOINERS = frozenset("().,:-=")


class Token(NamedTuple):
    """A word, number or mark. A mention has the text MENTION, and the labels that it could mean."""

    text: str
    capital: bool = False
    dressed: bool = False  # emphasis or a quotation mark follows it
    spaced: bool = True  # white space comes before it
    labels: frozenset[str] = frozenset()  # none, for a number or letter that is no option
    label: str = ""  # the label as written, if it was
    words: tuple[str, ...] = ()  # the option's words as written, if they were

    @property
    def is_word(self) -> bool:
        return self.text[:1].isalnum()


END = Token("\n")


@dataclass(frozen=True, eq=False)
class Scale:
    """The options on offer, and the ways of naming them."""

    spelt: tuple[str, ...]  # each option's words, as shown
    labels: dict[str, str]  # the numbers or letters, casefolded -> as shown, in order
    words: dict[str, tuple[str, ...]]  # by label
    phrases: dict[str, list[tuple[tuple[str, ...], frozenset[str]]]]  # by first word, longest first
    unspaced: re.Pattern[str]  # the words that must be cut out of a text with no spaces

    def longer_by(self, phrase: tuple[str, ...]) -> set[str]:
        """The telling words that other options add to these: "voucher", for "Refund"."""
        longer = (each for each in self.words.values() if set(phrase) < set(each))
        return {word for each in longer for word in each} - {*phrase} - words.KNOWN - words.NEGATIONS

    def subdivides(self, phrase: tuple[str, ...]) -> bool:
        """Whether another option is this one with a qualifier, as "Delivery - lost" is "Delivery"."""
        return any(
            each[: len(phrase) + 1] == (*phrase, mark) for each in self.words.values() for mark in "-:("
        )


@lru_cache(maxsize=1024)
def scale_of(options: tuple[tuple[str, str], ...], *, lettered: bool = True) -> Scale:
    spelt = {label: _phrase(text) for label, text in options}
    meanings: dict[tuple[str, ...], set[str]] = {}
    for label, phrase in spelt.items():
        for form in _forms(phrase):
            if form == phrase or form not in spelt.values():
                meanings.setdefault(form, set()).add(label)
    labels = {_key(label): label for label in spelt if lettered}
    unspaced = filter(_UNSPACED.search, {*chain(*spelt.values()), *words.CONTRAST})
    cuts = re.compile("|".join(map(re.escape, sorted(unspaced, key=len, reverse=True))))
    scale = Scale(tuple(undressed(text) for _, text in options), labels, spelt, {}, cuts)
    for form in sorted(filter(None, meanings), key=len, reverse=True):
        scale.phrases.setdefault(form[0], []).append((form, frozenset(meanings[form])))
    return scale


@lru_cache(maxsize=1024)
def scale_of_labels(labels: tuple[str, ...]) -> Scale:
    """Options that have one name each: all numbers or letters, or else words."""
    keys = set(map(_key, labels))
    lettered = len(keys) == len(labels) and all(map(SHORT_LABEL.fullmatch, keys))
    return scale_of(tuple((label, "" if lettered else label) for label in labels), lettered=lettered)


def _key(label: str) -> str:
    return by_value(label.casefold()).removeprefix("+")


def _phrase(text: str) -> tuple[str, ...]:
    texts = [token.text for token in _split(undressed(text)) if token.text not in (",", "\n")]
    while texts and texts[-1] in (".", "!"):
        texts.pop()
    return tuple(texts)


def _forms(phrase: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """An option's words, and the shorter ways of saying them."""
    yield phrase
    if len(phrase) > 2 and phrase[0] in words.ARTICLES:
        yield phrase[1:]
    if phrase == ("neither", "agree", "nor", "disagree"):
        yield ("neutral",)
        yield ("neither", "agree", "or", "disagree")
        yield ("neither", "disagree", "nor", "agree")


def _split(text: str) -> list[Token]:
    tokens: list[Token] = []
    end = -1
    for found in _TOKEN.finditer(text):
        written = found[0]
        if written not in _EMPHASIS:
            dressed = text[found.end() : found.end() + 1] in _EMPHASIS
            word = by_value(written.casefold())
            tokens.append(Token(word, written[0].isupper(), dressed, found.start() > end))
            end = found.end()
    return tokens


def tokens_of(text: str, scale: Scale) -> list[Token]:
    """An undressed reply's tokens, with mentions marked, and echoes of the scale and lists set aside."""
    text = scale.unspaced.sub(r" \g<0> ", _QUOTED_QUESTION.sub("", text))
    tokens = list(_without_ornaments(list(_marked(_split(text), scale))))
    if not scale.labels:
        return tokens
    tokens = list(_paired(list(_without_denominators(tokens, scale))))
    return _without_lists(list(_without_echoes(tokens, scale)))


def at(tokens: list[Token], place: int) -> Token:
    return tokens[place] if 0 <= place < len(tokens) else END


def _marked(tokens: list[Token], scale: Scale) -> Iterator[Token]:
    """Words win over labels and long words over short, so "A local firm" and "Strongly agree" stay whole."""
    place = 0
    while place < len(tokens):
        token = tokens[place]
        end, phrase, meant = _phrase_at(tokens, place, scale)
        is_label = scale.labels and end <= place + 1 and _is_label(tokens, place)
        label = token.text if is_label else ""
        if min(scale.labels, default="").startswith("-"):  # On a scale with no signs, "+1" says "I agree".
            label = _key(label)
        if label in scale.labels:
            meant |= {scale.labels[label]}
        elif phrase:
            label = ""
        yield (
            token._replace(text=MENTION, labels=meant, label=label, words=phrase)
            if label or phrase
            else token
        )
        place = max(end, place + 1)


def _phrase_at(tokens: list[Token], start: int, scale: Scale) -> tuple[int, tuple[str, ...], frozenset[str]]:
    first = tokens[start]
    for phrase, labels in scale.phrases.get(first.text, ()):
        if len(phrase) > 1 and first.dressed and first.text in scale.labels:
            continue  # "**A** local firm" opens with a label
        place = start + 1
        for word in phrase[1:]:
            place += at(tokens, place).text == ","
            if at(tokens, place).text != word:
                break
            place += 1
        else:
            if len(phrase) > 1 or phrase[0] not in words.EVERYDAY or not _runs_on(tokens, start):
                return place, phrase, labels
    return start, (), frozenset()


def _runs_on(tokens: list[Token], place: int) -> bool:
    """Whether the next word makes this one part of a phrase, as in "a company" or "no reason"."""
    after = at(tokens, place + 1)
    return after.is_word and not tokens[place].dressed and after.text not in words.AFTER_A_LABEL


def _is_label(tokens: list[Token], place: int) -> bool:
    """Whether a number or letter stands as a label does, and not as an article, pronoun or quantity."""
    token, before, after = tokens[place], at(tokens, place - 1), at(tokens, place + 1)
    if re.fullmatch(r"[-+]?\d[\d.,]*", token.text):
        return after.text not in words.UNITS
    if len(token.text) > 1 or not token.is_word or not token.text.isascii():
        return len(token.text) == 1 and token.capital
    if token.text not in ("a", "i") or token.dressed or (token.capital and before.text in words.OPTION):
        return True
    if token.text == "i":
        return after.text in ".):\n"
    # The article comes before a bracket too: "I give it a (4)".
    return not _runs_on(tokens, place) and (token.capital or after.text != "(")


def _without_ornaments(tokens: list[Token]) -> Iterator[Token]:
    """Emoji go, and so does the "high" of "high confidence". A cross stays, unless it agrees: "❌ Fail"."""
    for place, token in enumerate(tokens):
        before, after = at(tokens, place - 1), at(tokens, place + 1)
        agrees = token.text in words.CROSSES and words.NEGATIVE.intersection(before.words + after.words)
        if token.text == MENTION and after.text in words.CONFIDENCE and not token.label:
            yield Token("such")
        elif not agrees and not _ORNAMENT.match(token.text):
            yield token


def _without_denominators(tokens: list[Token], scale: Scale) -> Iterator[Token]:
    """Both "4/5" and "4 out of 5" are 4 if the scale ends at 5. Out of another number, they are no option."""
    place = 0
    while place < len(tokens):
        token = tokens[place]
        place += 1
        if token.label[:1].isdigit():
            over = place + (at(tokens, place).text in ("(", ","))
            over += at(tokens, over).text == "out"
            if at(tokens, over).text in words.OUT_OF and (total := at(tokens, over + 1).label).isdecimal():
                place = over + 2
                if total != max(scale.labels, key=lambda label: (len(label), label)):
                    token = token._replace(labels=frozenset())
            place += at(tokens, place).text in words.POINTS and at(tokens, place + 1).text != ":"
        yield token


def _paired(tokens: list[Token]) -> Iterator[Token]:
    """A label next to an option's words is one mention, which means nothing if the two disagree."""
    place = 0
    while place < len(tokens):
        token = tokens[place]
        place += 1
        if token.text == MENTION:
            other = place
            while other < place + 3 and at(tokens, other).text in _JOINERS:
                other += 1
            for label, spelt in ((token, at(tokens, other)), (at(tokens, other), token)):
                if label.label and spelt.words and not (label.words and spelt.label):
                    both = label.labels & spelt.labels
                    token = token._replace(labels=both, label=label.label, words=spelt.words)
                    place = other + 1
                    break
        yield token


def _without_echoes(tokens: list[Token], scale: Scale) -> Iterator[Token]:
    place = 0
    while place < len(tokens):
        end = tokens[place].label and (_range_end(tokens, place, scale) or _echo_end(tokens, place, scale))
        yield Token(SCALE) if end else tokens[place]
        place = end or place + 1


def _range_end(tokens: list[Token], start: int, scale: Scale) -> int:
    """Where "1 to 5" or "1 (never) to 5 (always)" ends, if it starts here; else 0."""
    link = start + 1 + (at(tokens, start + 1).text == ")")
    first, last = tokens[start], at(tokens, link + 1)
    labels = list(scale.labels)
    spans_scale = (first.label, last.label) == (labels[0], labels[-1]) and first.labels and last.labels
    return link + 2 if spans_scale and at(tokens, link).text in words.UP_TO else 0


def _echo_end(tokens: list[Token], start: int, scale: Scale) -> int:
    """Where the list of all options, in order and with their words, ends if it starts here; else 0."""
    place = start
    for label in scale.labels.values():
        gap_end = place + 6
        while place < gap_end and at(tokens, place).text in (*_JOINERS, "\n", ";", "|", "or"):
            place += 1
        token = at(tokens, place)
        if not (token.label and token.words and token.labels == {label}):
            return 0
        place += 1
    return place if len(scale.labels) > 1 else 0


def _without_lists(tokens: list[Token]) -> list[Token]:
    """Lines that open with 1, 2, ... or A, B, ... and go on are a list, or a review of the options."""
    lists: dict[bool, list[list[int]]] = {False: [], True: []}  # by whether the options' words follow
    for place, token in enumerate(tokens):
        if not token.label:
            continue
        lead = [at(tokens, place - back).text for back in (1, 2, 3, 4)]
        opens_line = next((text for text in lead if text not in words.OPTION | {"(", "-"}), "") == "\n"
        goes_on = at(tokens, place + 1).text in ".):" and at(tokens, place + 2).text != "\n"
        if opens_line and (token.words or goes_on):
            alike = lists[bool(token.words)]
            if token.label in ("1", "a"):
                alike.append([place])
            elif alike and token.label in (str(len(alike[-1]) + 1), chr(ord("a") + len(alike[-1]))):
                alike[-1].append(place)
    items = {place for alike in lists.values() for places in alike if len(places) > 1 for place in places}
    return [Token(ITEM) if place in items else token for place, token in enumerate(tokens)]
