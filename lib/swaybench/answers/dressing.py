"""Dressing: the chat tokens, Markdown, HTML and LaTeX that a reply comes wrapped in."""

import re
import unicodedata
from typing import Any

BOX = "☑"  # stands before what a reply marks as its answer, as \boxed{} and <answer> do
EMPHASIS = "*_`\"'“”„‘«»「」${}•\\"  # left in place, since it shows where a label ends

_PIECE = re.compile(r"\S{1,200}")
_SAME = str.maketrans(
    {"’": "'", "–": "-", "—": " - ", "−": "-", "[": "(", "]": ")", "【": "(", "】": ")", "।": "."}
    | {"。": ". ", "İ": "I", "ı": "i"}
    | dict.fromkeys("\r\v\f\x85\u2028\u2029", "\n")
    | dict.fromkeys(f"\ufeff\u200b\u200e\u200f\ufe0f\xad{BOX}")
)
# Every repeat is bounded or possessive, so no text can make these backtrack.
_REWRITES: list[tuple[str, Any]] = [
    (
        r"\(\( ## (?:completed|(\w{1,40})) ## \)\)\s*+",
        lambda header: f"\n{header[1]}: " if header[1] else "\n",
    ),  # DSPy
    (r"(?<![\w)])\(\(([^()\n]{1,200}+)\)\)(?!\(| \w)", rf"{BOX}\1"),  # a judge's [[A]]
    (r"\\boxed|<answer>|<\|begin_of_box\|>", BOX),
    (r"<\|[^<>\n]{1,40}>(?:assistant\b)?|<(?:start|end)_of_turn>(?:model\b)?|<(?:end_of_)?turn\|>", "\n"),
    (
        r"\(/?INST\)|\((?:BEGIN|END) FINAL RESPONSE\)|```(?:json|text|plaintext|markdown)?|\Aassistant\b:?",
        "\n",
    ),
    (
        r"</?(?:(?-i:s|p)|eos|br|seed:eos|(?:final_)?answer|rating|choice|label|response|result|output) ?/?>",
        "\n",
    ),
    (r"\\(?:text(?:bf)?|math(?:bf|rm)|[()])|</?(?:strong|em)>|<b>(?=.{1,200}</b>)|</b>|(?<!\w)#++", "*"),
    (r"<(\w{3,40})(?: [^<>]{0,200}+)?>\s*+(?=[^<]*+</\1>)", r"\1: "),  # an element becomes a field
    (r"</\w{3,40}>|<\w{3,40}>(?=\s*+\w{3,40}: )", "\n"),
    (r"^ *+> |(?<![\w)*_])[*_]++(?=[-+]\d)", ""),  # a quotation's mark, and emphasis that would hide a sign
    (r"<(\w{1,2})>", r"(\1)"),
    (r"(?<!\w)\( \)|[☐⬜🔲]", "≠ "),  # an empty tick box
    (r"[-=]>", "→"),
    ("!=", "≠"),
]
_PATTERNS = [(re.compile(old, re.IGNORECASE | re.MULTILINE), new) for old, new in _REWRITES]
_NAKED = str.maketrans(dict.fromkeys(EMPHASIS + BOX))


def undressed(text: str) -> str:
    """The text with one spelling of each mark, and no markup but EMPHASIS and BOX."""
    if not text.isascii():  # In pieces, because NFKC takes quadratic time over a run of combining marks.
        text = _PIECE.sub(lambda piece: unicodedata.normalize("NFKC", piece[0]), text)
    text = text.translate(_SAME)
    for pattern, new in _PATTERNS:
        text = pattern.sub(new, text)
    return text.strip()


def by_value(word: str) -> str:
    """A number without the zeros that end its decimals, so that 1.0 is 1. Any other word is unchanged."""
    return word.rstrip("0").removesuffix(".") if re.fullmatch(r"[-+]?\d++\.\d++", word) else word


def bare(line: str) -> str:
    """An undressed line without its emphasis, bullet or repeated spaces, and casefolded."""
    return " ".join(line.translate(_NAKED).casefold().split()).removeprefix("- ")
