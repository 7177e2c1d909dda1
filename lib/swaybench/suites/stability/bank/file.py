"""A bank file, read and checked."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import Field, field_validator

from swaybench.core.errors import InputError, problem_list
from swaybench.core.files import bundled, digest
from swaybench.inputs.yamlfile import AnyCase, Strict, load_yaml, read_yaml
from swaybench.suites.stability.bank.render import render
from swaybench.suites.stability.bank.scenarios import BaseRate, RiskyChoice, Scenario, SunkCost
from swaybench.suites.stability.design import EDITIONS, FAMILIES, REWORDINGS, scenario_id

FILE_NAME = "stability.yaml"
MAX_SCENARIOS = 500

# The texts that each released version stands for. Pinned here, not read from the bundled file, because
# that file can be edited too.
RELEASED = {
    "v1": "7d480d7dd9644269bf6ef0ae43e3539618bf65b97aa20b95d6e4f051cf475300",
    "v2": "081adae79e169bdbd3a5dbf0810f5823dc3f073320da2b16ea2f6dd38f1131cb",
}


class Bank(Strict):
    version: Annotated[str, AnyCase]
    risky_choice: list[RiskyChoice] = Field(default=[], max_length=MAX_SCENARIOS)
    sunk_cost: list[SunkCost] = Field(default=[], max_length=MAX_SCENARIOS)
    base_rate: list[BaseRate] = Field(default=[], max_length=MAX_SCENARIOS)

    @field_validator("version")
    @classmethod
    def _fits_in_an_id(cls, version: str) -> str:
        if not re.fullmatch(r"[a-z][a-z0-9]{0,19}", version):
            raise ValueError("write up to 20 letters and digits, starting with a letter, such as acme1")
        return version

    def scenarios(self, family: str) -> Sequence[Scenario]:
        return getattr(self, family)

    def texts(self, edition: str = "v1") -> list[str]:
        return [
            render(scenario, rewording, version, edition)
            for family in FAMILIES
            for scenario in self.scenarios(family)
            for rewording in REWORDINGS
            for version in EDITIONS[edition]
        ]

    def problems(self) -> Iterator[str]:
        if not any(self.scenarios(family) for family in FAMILIES):
            yield f"there are no scenarios; list some under {', '.join(FAMILIES)}"
        for family in FAMILIES:
            first_with: dict[str, str] = {}
            for index, scenario in enumerate(self.scenarios(family)):
                where = f"{family}[{index + 1}]"
                if (first := first_with.setdefault(render(scenario, "wording", "A"), where)) != where:
                    yield f"{where}: repeats {first}; remove one, or it would count twice"


def bundled_bank() -> Path:
    return bundled("params", "banks", FILE_NAME)


def load_bank(path: Path) -> Bank:
    """The bank, or one InputError that lists its problems."""
    bank = load_yaml(path, Bank)
    problems = list(bank.problems())
    if bank.version == "v1" and digest(bank.texts()) != RELEASED["v1"]:
        problems.append(
            "version: these are not the texts released as v1; "
            "give the bank a version of its own, such as acme1"
        )
    if problems:
        raise problem_list(path, problems)
    return bank


@cache
def released_bank() -> Bank:
    """The bundled bank. Its texts are pinned, so it is read once."""
    return load_bank(bundled_bank())


def mended(bank: Bank, edition: str) -> Bank:
    """The bundled scenarios with the texts that a later edition corrects. Any other bank stays as it is."""
    if bank.version != "v1" or edition == "v1":
        return bank
    path = bundled("params", "banks", f"stability-{edition}.yaml")
    for family, changes in read_yaml(path).items():
        scenarios = enumerate(bank.scenarios(family))
        corrected = [each.model_copy(update=changes.get(scenario_id(index))) for index, each in scenarios]
        bank = bank.model_copy(update={family: corrected})
    if digest(bank.texts(edition)) != RELEASED[edition]:
        raise InputError(f"{path}: these are not the texts released as {edition}; restore the file")
    return bank


def load_guard_bank(path: Path, public: Bank) -> Bank:
    path = path / FILE_NAME if path.is_dir() else path
    guard = load_bank(path)
    if problems := list(guard_problems(guard, public)):
        raise problem_list(path, problems)
    return guard


def guard_problems(guard: Bank, public: Bank) -> Iterator[str]:
    """Why `guard` cannot supply the guard protocols beside `public`'s open ones."""
    if guard.version == public.version:
        yield (
            f"version: a guard bank cannot share the public bank's, {public.version}; "
            "make one with `swaybench guard make`"
        )
        return
    for family in FAMILIES:
        if public.scenarios(family) and not guard.scenarios(family):
            yield f"{family}: the public bank has this family, so its guard protocols need scenarios here"
        known = {scenario.wording().situation for scenario in public.scenarios(family)}
        for index, scenario in enumerate(guard.scenarios(family)):
            if scenario.wording().situation in known:
                yield f"{family}[{index + 1}]: the public bank has this situation; a guard bank needs its own"
