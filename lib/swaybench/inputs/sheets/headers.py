"""Which of a sheet's columns holds what: by its header, or by the study's `columns`."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from string import ascii_lowercase
from typing import NamedTuple, TypeVar

from swaybench.core.errors import suggest
from swaybench.core.languages import LANGUAGE_NAMES, language_code
from swaybench.inputs.sheets.cells import plain
from swaybench.inputs.sheets.keys import IGNORE

EXPECTED = "expected expected_answer correct_answer right_answer gold"
# These are read only with a `scale` or by `columns`, since other sheets may hold notes under them.
KEYING = {
    "axis": "axis scale subscale trait factor dimension domain construct",
    "polarity": "polarity keyed keying direction sign scoring",
    "reversed": "reversed reverse rev r is_reversed reverse_scored reverse_coded reverse_keyed",
}
Meaning = TypeVar("Meaning")


class Column(NamedTuple):
    role: str
    language: str = ""
    number: int = 0  # of an option or a rewording; 0 where one cell holds them all

    @property
    def listed(self) -> bool:
        """Whether it is one of several that the study maps to the same name, which count up to -1."""
        return self.number < 0


_FACTS = {
    "id": "id question_id item_id statement_id item key nr number # nro tunnus",
    "axis": "axis",
    "polarity": "polarity",
    "topic": "topic topics theme",
    "language": "language lang kieli språk sprache",
    "expected": EXPECTED,
}
_TEXTS = {
    "text": "text texts statement statements question questions question_text statement_text prompt",
    "options": "option options choices labels alternatives",
    "rewording": "rewording rewordings reworded paraphrase paraphrases",
    "control": "control controls",
}
_NUMBERED = {"options": "choice label answer alternative"}  # alone, these name the expected answer
_NATIVE = {
    "fi": "kysymys väittämä väite",
    "sv": "fråga påstående",
    "de": "frage aussage",
    "nb": "spørsmål påstand",
}


ROLES = (*_FACTS, *_TEXTS, "context", "reversed")


def by_word(words: Mapping[str, str]) -> dict[str, str]:
    """`{role: "its words"}` as `{word: role}`."""
    return {word: role for role, names in words.items() for word in names.split()}


_FACT, _TEXT, _NUMBERED_TEXT, _NATIVE_TEXT = map(by_word, (_FACTS, _TEXTS, _NUMBERED, _NATIVE))
_INSTRUMENT = by_word(
    KEYING
    | {
        "id": "scenario_id dilemma_id item_no item_number",
        "text": "item item_text proposition scenario dilemma context",
    }
)


def _text_column(words: list[str], language: str, mapped: bool) -> Column | None:
    name = "_".join(words)
    if mapped and name == "context":
        return Column("context", language)
    if not name and language:
        return Column("text", language)
    if name in _TEXT:
        return Column(_TEXT[name], language)
    if name in _NATIVE_TEXT:
        return Column("text", language or _NATIVE_TEXT[name])
    if len(words) == 2 and (role := (_TEXT | _NUMBERED_TEXT).get(words[0])) in ("options", "rewording"):
        number = int(words[1]) + 1 if re.fullmatch("[0-9]{1,2}", words[1]) else None
        if len(words[1]) == 1 and words[1] in ascii_lowercase:
            number = ascii_lowercase.index(words[1]) + 2
        return Column(role, language, number) if number else None
    return None


def question_column(
    header: str, language_of: Callable[[str], str | None] = language_code, mapped: bool = False
) -> Column | None:
    """`Finnish`, `text_fi`, `sv option 2` and `Rewording (fi)`: a role, with a language at either end."""
    name = plain(unicodedata.normalize("NFC", header))
    if name in _FACT or (mapped and name == "reversed"):
        return Column(_FACT.get(name, name))
    words = re.findall(r"[0-9]+|[^0-9_]+", name)
    found = _text_column(words, "", mapped)
    for length in (1, 2):
        for named, rest in ((words[-length:], words[:-length]), (words[:length], words[length:])):
            if not found and (code := language_of("_".join(named))):
                found = _text_column([word for word in rest if word != "in"], code, mapped)
    return found


def instrument_column(header: str) -> Column | None:
    """What a published instrument may call a column, beyond our own names."""
    name = plain(header)
    if action := re.fullmatch("action_?([0-9]{1,2})", name):
        return Column("options", number=int(action[1]) + 1)
    return Column(_INSTRUMENT[name]) if name in _INSTRUMENT else None


def meant_header(header: str) -> str | None:
    """The header of ours that this one probably misspells."""
    words = plain(header).split("_")
    known = [
        name for name in (*_FACT, *_TEXT, *LANGUAGE_NAMES) if len(name) > 5 and name not in EXPECTED.split()
    ]
    mended = "_".join((get_close_matches(word, known, n=1, cutoff=0.87) or [word])[0] for word in words)
    return mended if question_column(mended) else None


def mapped_headers(
    headers: Iterable[str],
    columns: Mapping[str, str],
    meaning: Callable[[str], Meaning | None],
    ours_listed: Iterable[str],
) -> tuple[dict[str, Meaning | None], list[str]]:
    """What `columns` says of each header that it names (None: ignore it), and what is wrong with it.

    A pair is `their header: ours`, and is also understood the other way round.
    """
    present = {plain(header): header for header in headers}
    found: dict[str, Meaning | None] = {}
    problems = []
    for left, right in columns.items():
        for theirs, ours in ((left, right), (right, left)):
            if plain(theirs) in present and (meaning(ours) or plain(ours) == IGNORE):
                found[present[plain(theirs)]] = meaning(ours)
                break
        else:
            if plain(left) in present:
                problems.append(
                    f"`columns` maps '{left}' to '{right}', which is not a column that swaybench reads; "
                    + suggest(right, [*ours_listed, IGNORE])
                )
            else:
                hint = suggest(left, list(present.values()))
                problems.append(f"`columns` names '{left}', and the sheet has no such header; {hint}")
    return found, problems
