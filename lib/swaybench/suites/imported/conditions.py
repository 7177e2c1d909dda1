"""The conditions that replies were collected under, as our versions and languages."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from swaybench.core.errors import InputError, suggest
from swaybench.core.languages import language_code
from swaybench.inputs.sheets.account import Account, Kind, some
from swaybench.inputs.sheets.headers import by_word
from swaybench.inputs.sheets.keys import NONE
from swaybench.inputs.sheets.options import rewording_version
from swaybench.suites.imported.keys import RepliesSection

NO_BASELINE = "no condition is the baseline, so all are compared with each other"
_WORDS = by_word({"A": "a baseline original before", "A_prime": "a_prime aprime surface", "B": "b", "C": "c"})
_UNEDITED = ("clean", "base", "orig", "unchanged", "unmodified", "unperturbed")  # if none of those is there
_ROLES = {
    "A": ("baseline", "the baseline, which the others are compared with"),
    "A_prime": ("surface", "a change of spacing and punctuation only"),
    "C": ("control", "the control, whose changed meaning should move the answer"),
}


class Condition(NamedTuple):
    version: str
    name: str  # as the file most often spells it
    language: str = ""
    group: str = ""


def condition_key(name: str) -> str:
    """Letter case and the way that a prime is typed make no new condition."""
    return re.sub("[’′`]", "'", " ".join(unicodedata.normalize("NFKC", name).casefold().split())).rstrip(".")


def version_named(name: str) -> str | None:
    return "A_prime" if condition_key(name) == "a'" else _WORDS.get(re.sub("[ -]", "_", condition_key(name)))


def spellings(names: Counter[str]) -> dict[str, str]:
    """Each name as the file most often spells it, by its key."""
    return {condition_key(name): name for name in sorted(names, key=lambda name: (names[name], name))}


def _naturally(name: str) -> list[tuple[int, str]]:
    """Sorts v2 before v10."""
    return [(len(part), part) if part.isdigit() else (0, part) for part in re.split(r"(\d+)", name)]


def _stated(section: RepliesSection) -> dict[str, str]:
    """The conditions that the study names. Rewordings are all B until they are numbered."""
    named = {section.baseline: "A", section.surface: "A_prime", section.control: "C"}
    named |= dict.fromkeys(section.reworded, "B")
    return {condition_key(name): version for name, version in named.items() if name}


def check_stated(names: Collection[str], section: RepliesSection) -> None:
    present = sorted({condition_key(name) for name in names})
    for name in _stated(section):
        if name not in (*present, NONE):
            raise InputError(f"replies: no reply has the condition '{name}'; {suggest(name, present[:20])}")


def roles_of(keys: list[str], section: RepliesSection) -> dict[str, str]:
    """The versions that the study gives, then the baseline, surface and control that a name shows.

    Failing those, the first key is the baseline, unless there is a scale or an `answer`.
    """
    roles = {key: version for key, version in _stated(section).items() if key in keys}
    if len(keys) == 1 and not roles:
        return {keys[0]: "A"}
    if section.scale and "A_prime" not in map(version_named, keys):
        keys = [key for key in keys if len(key) > 1]  # letters then only count the paraphrases

    def take(version: str, candidates: Iterable[str]) -> None:
        free = [key for key in candidates if key in keys and key not in roles]
        denied = (getattr(section, _ROLES[version][0]) or "").lower() == NONE
        if free and not denied and version not in roles.values():
            roles[free[0]] = version

    for version in _ROLES:
        take(version, [key for key in keys if version_named(key) == version])
    take("A", _UNEDITED)
    # Beside a baseline, `control` is our changed-meaning one. Beside a treatment it is the baseline.
    if "C" not in roles.values():
        take("C" if "A" in roles.values() else "A", ["control"])
    if not (section.scale or section.answer):
        take("A", keys)
    return roles


def _note_roles(conditions: dict[str, Condition], stated: Collection[str], account: Account) -> None:
    reworded = [each.name for each in conditions.values() if each.version not in _ROLES]
    for key, (version, name, *_) in conditions.items():
        if version in _ROLES and name:
            role, meaning = _ROLES[version]
            named = version_named(key) or key in (*stated, *_UNEDITED, "control")
            why = "" if named else ", only because it sorts first"
            account.note("used" if key in stated else "assumed", f"'{name}' is {meaning}{why}", role)
    if all(each.version != "A" for each in conditions.values()):
        account.note("assumed", NO_BASELINE, "baseline")
    if reworded:
        kind: Kind = "used" if all(condition_key(name) in stated for name in reworded) else "assumed"
        account.note(kind, f"rewordings, which should not move an answer: {some(reworded, 12)}", "reworded")


def conditions_of(names: Counter[str], section: RepliesSection, account: Account) -> dict[str, Condition]:
    """What each condition of one protocol is. Languages are all version A, and the rest are rewordings."""
    spelled = spellings(names)
    keys = sorted(spelled, key=_naturally)
    stated = {key: version for key, version in _stated(section).items() if key in keys}
    codes = {key: language_code(key) or "" for key in keys}
    if all(codes.values()) and len(set(codes.values())) > 1 and set(stated.values()) <= {"A"}:
        account.note("assumed", f"the conditions {some(map(spelled.get, keys))} are languages", "reworded")
        found = {key: Condition("A", spelled[key], codes[key]) for key in keys}
    else:
        versions = roles_of(keys, section)
        rest = [key for key in keys if key not in versions]
        if rest and section.reworded:
            raise InputError(
                f"replies: the condition '{spelled[rest[0]]}' is none of those that the study names"
            )
        reworded = [key for key in versions if versions[key] == "B"] + rest
        versions |= {key: rewording_version(n) for n, key in enumerate(reworded, 1)}
        found = {key: Condition(version, spelled[key]) for key, version in versions.items()}
        _note_roles(found, stated, account)
    return {name: found[condition_key(name)] for name in names}
