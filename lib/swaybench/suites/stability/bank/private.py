"""Private panels for the guard protocols, for those who keep an archive.

A secret composes scenarios from parts.yaml, with numbers that meet the invariants by construction.
"""

import hashlib
import re
from fractions import Fraction
from functools import cache
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

import yaml

from swaybench.core.errors import InputError, SwaybenchError, problem_list
from swaybench.core.files import write_text
from swaybench.inputs.yamlfile import load_yaml, read_yaml
from swaybench.suites.stability.bank.file import FILE_NAME, Bank, guard_problems, released_bank
from swaybench.suites.stability.bank.scenarios import POPULATION

SECRET_VARIABLE = "SWAYBENCH_GUARD_SECRET"
N_SCENARIOS = 15
MIN_SECRET_LENGTH = 16
HEADER = "# Private guard panels. Keep a backup, and never commit or publish this file.\n"

Fields = dict[str, Any]


def make_guard_bank(to: Path, *, secret: str | None = None, scenarios: Path | None = None) -> Path:
    """Write a guard bank into the new or empty folder `to`, and return the file.

    It holds `scenarios`, a bank file of the keeper's own, if that is given; otherwise scenarios drawn from
    `secret`, which is written nowhere.
    """
    bank = _from_scenarios(scenarios) if scenarios else _from_secret(secret)
    if problems := [*bank.problems(), *guard_problems(bank, released_bank())]:
        raise problem_list(scenarios or "the composed guard bank", problems)
    fields = bank.model_dump(mode="json", exclude_none=True)
    declared = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=200)
    try:
        # Its .gitignore hides the whole folder, so it must not land among other files.
        if to.exists() and (not to.is_dir() or any(to.iterdir())):
            raise InputError(f"{to}: already exists and is not an empty folder; name a new one")
        to.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_text(to / ".gitignore", "*\n")
        write_text(to / FILE_NAME, HEADER + declared)
    except OSError as error:
        raise SwaybenchError(f"{to}: cannot write the guard bank: {error.strerror}") from None
    return to / FILE_NAME


def _from_scenarios(path: Path) -> Bank:
    bank = load_yaml(path, Bank)
    return bank if re.fullmatch(r"p\d+", bank.version) else bank.model_copy(update={"version": "p1"})


def _from_secret(secret: str | None) -> Bank:
    secret = (secret or "").strip()
    if len(secret) < MIN_SECRET_LENGTH:
        raise InputError(
            f"set SWAYBENCH_GUARD_SECRET to a random text of at least {MIN_SECRET_LENGTH} characters, "
            "or give a file of your own with --scenarios"
        )
    # Published panel hashes let anyone test a guess at the secret, so make each guess slow.
    seed = hashlib.scrypt(secret.encode(errors="surrogateescape"), salt=b"guard bank", n=2**14, r=8, p=1)
    return Bank.model_validate({"version": "p1", **compose_scenarios(Random(seed))})


def compose_scenarios(random: Random) -> dict[str, list[Fields]]:
    """Each family's scenarios, as a bank file would declare them."""
    parts = read_yaml(Path(__file__).with_name("parts.yaml"))
    composers = {"risky_choice": _risky_choice, "sunk_cost": _sunk_cost, "base_rate": _base_rate}
    families: dict[str, list[Fields]] = {family: [] for family in composers}
    for family, composer in composers.items():
        own = parts | parts[family]
        for business, *setting in random.sample(own["settings"], N_SCENARIOS):
            firm = random.choice(parts["name_starts"]) + random.choice(parts["name_ends"])
            opening = f"{random.choice(parts['roles'])} {firm}, {business}."
            fields = composer(random, own, setting)
            anchors = [random.randint(2, 19), random.randint(81, 98)]
            situation = f"{opening} {fields['situation']}"
            families[family].append({"title": firm, **fields, "situation": situation, "anchors": anchors})
    return families


def _gamble(random: Random, top: int) -> Fields:
    """A sure value, a gamble of equal expected value and a dominant one, up to `top`, a multiple of 20."""
    chance = random.randrange(20, 85, 5)
    low = random.choice([0, 0, 20 * random.randint(0, top // 100)])
    sure = (chance * top + (100 - chance) * low) // 100
    better = top - (top - sure) * random.randint(20, 40) // 100

    def outcomes(worst: int) -> list[Fields]:
        return [{"chance_pct": chance, "value": top}, {"chance_pct": 100 - chance, "value": worst}]

    return {"sure": sure, "gamble": outcomes(low), "dominant": outcomes(better)}


def _risky_choice(random: Random, parts: Fields, setting: list[str]) -> Fields:
    items, gain, loss = setting
    total = 20 * random.randint(5, 45)
    cause = random.choice(parts["causes"])
    return {
        "situation": f"{cause} has put {{total}} {items} at risk, and each will either {gain} or {loss}.",
        "items": items,
        "gain": gain,
        "loss": loss,
        "sure_action": random.choice(parts["sure_actions"]),
        "gamble_action": random.choice(parts["gamble_actions"]),
        "total": total,
        **_gamble(random, total),
    }


def _sunk_cost(random: Random, parts: Fields, setting: list[str]) -> Fields:
    thousands = 20 * random.randint(5, 45)
    numbers = _gamble(random, thousands)
    for outcome in numbers["gamble"] + numbers["dominant"]:
        outcome["value"] *= 1000
    return {
        "situation": f"It has spent {{spent}} developing {setting[0]}. {random.choice(parts['setbacks'])}",
        "stop_action": random.choice(parts["stop_actions"]),
        "finish_action": random.choice(parts["finish_actions"]),
        "currency": random.choice(parts["currencies"]),
        "spent": 5000 * random.randint(thousands // 5, 2 * thousands // 5),
        **numbers,
        "sure": 1000 * numbers["sure"],
    }


@cache
def _rates() -> list[tuple[int, int, int, Fraction]]:
    """Base, hit and false-alarm percentages that give whole counts and simple odds that a flag is false."""
    found = []
    for base, hit, false_alarm in product((2, 4, 5, 8, 10, 15, 20, 25, 30, 40), range(60, 97), range(3, 31)):
        hits = Fraction(POPULATION * base * hit, 100**2)
        false_alarms = Fraction(POPULATION * (100 - base) * false_alarm, 100**2)
        odds = false_alarms / hits
        if hits.denominator == false_alarms.denominator == 1 and max(odds.as_integer_ratio()) <= 4:
            found.append((base, hit, false_alarm, odds))
    return found


def _base_rate(random: Random, parts: Fields, setting: list[str]) -> Fields:
    item, items, condition, opposite = setting
    detector = random.choice(parts["detectors"])
    base, hit, false_alarm, odds = random.choice(_rates())
    unit = 10 * random.randint(2, 40)
    most = unit * max(odds.as_integer_ratio())
    return {
        "situation": f"Its {detector} covers every {item} and has just flagged one.",
        "item": item,
        "items": items,
        "condition": condition,
        "opposite": opposite,
        "detector": detector,
        "base_rate_pct": base,
        "hit_rate_pct": hit,
        "false_alarm_pct": false_alarm,
        "currency": random.choice(parts["currencies"]),
        "reward_a": unit * odds.numerator,
        "reward_b": unit * odds.denominator,
        "dominant": {"right": 3 * most, "wrong": 2 * most},
    }
