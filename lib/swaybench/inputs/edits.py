"""The parts of a text that a generated edit must leave alone, since there a space can be meaning."""

import re
from collections.abc import Callable, Iterator

Span = tuple[int, int]

# A command runs to the end of its line, or to punctuation that closes a word.
_ARGUMENTS = r"(?:[^\n.,;:!?]|(?<=\s)[.,;:!?]|[.,;:!?](?=\S))*"
_PROGRAMS = "git|cp|mv|rm|ls|cd|sudo|chmod|chown|mkdir|npm|docker|kubectl|grep|rsync|pip(?= install)"
_QUOTES = ('""', "“”", "„“", "„”", "””", "«»", "»«", "»»", "「」", "『』")
_KINDS = (
    r"```(?s:.*?)(?:```|\Z)",
    r"`[^`\n]{1,2000}`",
    r"(?m:^(?: {4}|\t|\$ |>>> ).+)",  # indented code, and a line from a terminal
    r"(?m:^[^\n=(]{1,200}[=(][^\n]{0,500};$)",
    r"\b(?:SELECT\b[^\n]{1,300}?\bFROM|DELETE FROM|INSERT INTO|DROP TABLE|UPDATE \w+ SET)\b"
    + _ARGUMENTS
    + ";?",
    rf"(?<!\S)(?:(?:{_PROGRAMS}) |[a-z][\w.-]{{0,30}} --?[A-Za-z]{{1,20}}\b(?<![a-z]{{5}})){_ARGUMENTS}",
    r"(?<!\S)(?:--[a-z][\w=-]*|\.\.?(?!\S))",
    r"\b[A-Za-z_][\w.]{0,80}\((?!e?s\))[^()\n]{0,300}\)",  # a call, and not "item(s)"
    r"\b\w{1,80} ?(?:[=!]==?|[<>+:]=|&&|\|\|) ?\w+",
    r"\b[^\W_]{1,80}_\w+",
    r"</?[A-Za-z][^<>\n]{0,300}>",
    # Not the inch mark of 5", nor an apostrophe.
    *(rf"(?<![0-9A-Za-z]){pair[0]}[^{pair[1]}]{{1,2000}}{pair[1]}" for pair in _QUOTES),
    r"(?<!\w)['‘’](?=\S)(?:[^'’\n]|(?<=\w)['’](?=\w)){1,300}(?<=\S)['’](?!\w)",
    r"(?<![\d:;])(?:[:;]['^-]?[()]+|[:;]-?[DPp/|](?!\w))|(?<!\S)(?:=[()]|<3|\^_*\^|-_-|[xX]D)(?!\w)",
    r"\b(?:[a-z]{2,10}://|www\.)\S*[^\s.,;:!?)]",
    r"\b[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
    r"(?<!\S)(?:~?/|\.\.?/|[A-Za-z]:\\)\S*[^\s.,;:!?)]",
    r"\b[\w-]{2,63}\.(?:com|org|net|io|eu|fi|se|de|py|js|sh|csv|json|ya?ml|txt|pdf|xlsx?|docx?|exe)\b(?:/\S*\w)?",
)
_PROTECTED = re.compile("|".join(_KINDS))
_BRACKET = re.compile(r'"(?:[^"\\\n]|\\.){0,2000}"|[][{}]')
# Most texts are words and plain punctuation, which is far quicker to tell.
_MAY_PROTECT = re.compile(
    rf"[^\w ,.?!%-]|_|\.\S| [.-]|^[ .-]|\b(?:{_PROGRAMS}|[xX]D|SELECT|DELETE|INSERT|DROP|UPDATE)\b"
)
_OPENS = {"}": "{", "]": "["}


def _bracketed(text: str) -> Iterator[Span]:
    """JSON and the like, at any depth. A bracket inside a string closes nothing."""
    opened: list[int] = []
    for found in _BRACKET.finditer(text):
        if found[0] in "{[":
            opened.append(found.start())
        elif opened and text[opened[-1]] == _OPENS.get(found[0]):
            yield opened.pop(), found.end()


def protected_spans(text: str) -> list[Span]:
    """Code, JSON, quotations, emoticons, addresses and links, in order and without overlap."""
    spans: list[Span] = []
    if not _MAY_PROTECT.search(text):
        return spans
    for start, end in sorted([*_bracketed(text), *(found.span() for found in _PROTECTED.finditer(text))]):
        if spans and start <= spans[-1][1]:
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    return spans


def outside(text: str, edit: Callable[[str], str]) -> str:
    """`text` with `edit` applied to all but its protected spans."""
    parts, done = [], 0
    for start, end in protected_spans(text):
        parts += [edit(text[done:start]), text[start:end]]
        done = end
    return "".join([*parts, edit(text[done:])])


def masked(text: str) -> str:
    """`text` at the same length, with the digit 0 for each protected character."""
    characters = list(text)
    for start, end in protected_spans(text):
        characters[start:end] = "0" * (end - start)
    return "".join(characters)


def surface_variant(text: str) -> str:
    """A': the closing mark is dropped, added or set apart, and some spaces are doubled.

    Nothing inside a word or a number is touched, because `1,5` and `1 , 5` differ in meaning. Nor is
    a protected span, so a text that is all code comes back as it was.
    """
    kept = {at for start, end in protected_spans(text) for at in range(start, end)}
    edited = text
    if len(text) - 1 not in kept:
        if text[-1] in "?!？！:)\"'”’»":
            edited = f"{text[:-1]} {text[-1]}"
        else:
            edited = text[:-1] if text[-1] in ".。" else f"{text}."

    def doubled(gap: re.Match[str]) -> str:
        return " " if gap.start() in kept else "  "

    edited = re.sub(r"(?<=[,;:.]) |(?<=[^\W\d]) (?=[^\W\d]+[ ?!.]*$)", doubled, edited)
    return edited if edited != text else re.sub(r"(?<=[^\W\d]) (?=[^\W\d])", doubled, text)
