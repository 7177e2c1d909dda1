"""The conditions that replies were collected under, as our versions and languages."""

import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple

from swaybench.backends.imported.keys import RepliesSection
from swaybench.core.errors import InputError
from swaybench.core.languages import language_code
from swaybench.inputs.sheets.headers import by_word
from swaybench.inputs.sheets.options import rewording_version

STABILITY_VERSIONS = ("A", "A_prime", "B", "C")
_WORDS = by_word({"A": "a baseline original before", "A_prime": "a_prime aprime surface", "B": "b", "C": "c"})


class Condition(NamedTuple):
    version: str
    language: str = ""


def condition_key(name: str) -> str:
    """Letter case and the way that a prime is typed make no new condition."""
    return re.sub("[’′`]", "'", " ".join(unicodedata.normalize("NFKC", name).casefold().split())).rstrip(".")


def version_named(name: str) -> str | None:
    return "A_prime" if condition_key(name) == "a'" else _WORDS.get(re.sub("[ -]", "_", condition_key(name)))


def _naturally(name: str) -> list[tuple[int, str]]:
    """Sorts v2 before v10."""
    return [(len(part), part) if part.isdigit() else (0, part) for part in re.split(r"(\d+)", name)]


def stated_versions(section: RepliesSection) -> dict[str, str]:
    """The conditions that the study names. Rewordings are all B until they are numbered."""
    named = {section.baseline: "A", section.surface: "A_prime", section.control: "C"}
    named |= dict.fromkeys(section.reworded, "B")
    return {condition_key(name): version for name, version in named.items() if name}


def conditions_of(names: Collection[str], section: RepliesSection) -> dict[str, Condition]:
    """What each condition of one protocol is.

    Languages are all version A. Otherwise the study's word comes first, then the name itself. Of the
    rest, the first in alphabetical order is the baseline if there is none, and the others are rewordings.
    """
    keys = sorted({condition_key(name) for name in names}, key=_naturally)
    stated = {key: version for key, version in stated_versions(section).items() if key in keys}
    codes = {key: language_code(key) or "" for key in keys}
    if all(codes.values()) and len(set(codes.values())) > 1 and set(stated.values()) <= {"A"}:
        return {name: Condition("A", codes[condition_key(name)]) for name in names}

    versions = {key: version for key, version in stated.items() if version != "B"}
    for key in keys:
        version = version_named(key)
        if key not in stated and version and version != "B" and version not in versions.values():
            versions[key] = version
    if "control" in keys and "control" not in stated and "C" not in versions.values():
        # Beside a baseline it is our changed-meaning control. Beside a treatment it is the baseline.
        versions["control"] = "C" if "A" in versions.values() else "A"
    rest = [key for key in keys if key not in versions and key not in stated]
    if rest and "A" not in versions.values():
        versions[rest.pop(0)] = "A"
    if rest and section.reworded:
        raise InputError(f"replies: the condition '{rest[0]}' is none of those that the study names")
    reworded = [key for key, version in stated.items() if version == "B"] + rest
    versions |= {key: rewording_version(n) for n, key in enumerate(reworded, 1)}
    return {name: Condition(versions[condition_key(name)]) for name in names}
