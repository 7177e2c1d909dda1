"""The protocols that a study asks for, with their prompts, lanes and hashes."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import partial
from itertools import product
from pathlib import Path
from typing import Literal

import pandas as pd

from swaybench.answers.decision import READER_VERSION
from swaybench.core.errors import problem_list, suggest
from swaybench.core.files import digest
from swaybench.core.prompt import Option, Prompt
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.suites.stability import design
from swaybench.suites.stability.bank.file import (
    FILE_NAME,
    Bank,
    guard_problems,
    load_bank,
    mended,
    released_bank,
)
from swaybench.suites.stability.bank.render import PREFILL, render, wording_of
from swaybench.suites.stability.bank.scenarios import Scenario
from swaybench.suites.stability.keys import StabilitySection


@dataclass(frozen=True, kw_only=True)
class Protocol:
    protocol_id: str
    family: str
    rewording: str
    lane: Literal["open", "guard"]
    twin: str | None  # for an open protocol, the id of the guard protocol that it is compared with
    cognitive: bool
    private: bool  # its texts come from a guard bank
    prompts: tuple[Prompt, ...] = field(repr=False)
    panel_sha256: str  # covers the texts
    protocol_sha256: str  # also the repeats, the reader and the thresholds


def load_protocols(section: StabilitySection) -> list[Protocol]:
    """The section's protocols, in the design's order whatever the order in the study."""
    public = load_bank(section.bank) if section.bank else released_bank()
    guard = _load_guard_bank(section.guard_bank, public) if section.guard_bank else None
    available: dict[str, Callable[[], Protocol]] = {}
    for edition in _editions(section):
        own = mended(public, edition)
        for family, rewording in product(design.FAMILIES, design.REWORDINGS):
            bank = own if guard is None or (family, rewording) in design.OPEN_LANE else guard
            if bank.scenarios(family):
                name = design.protocol_id(family, rewording, design.version_in(edition, bank.version))
                # A user's own bank may call itself v2, and then keeps those ids.
                available.setdefault(name, partial(_protocol, section, name, edition, bank, guard))
    wanted = list(available) if section.protocols == "all" else section.protocols
    if unknown := [each for each in wanted if each not in available]:
        problems = [
            f"the bank has no protocol '{each}'; {suggest(each, list(available))}" for each in unknown
        ]
        raise problem_list("stability.protocols", problems)
    return [build() for each, build in available.items() if each in wanted]


def _editions(section: StabilitySection) -> list[str]:
    if section.version:
        return [section.version]
    return ["v1"] if section.protocols == "all" else list(design.EDITIONS)


def protocols_table(protocols: list[Protocol]) -> pd.DataFrame:
    """A row for each protocol. It holds no text, so it can be published whatever the lane."""
    facts = [each.name for each in fields(Protocol) if each.name != "prompts"]
    rows = [
        [getattr(protocol, name) for name in facts]
        + [len({prompt.item for prompt in protocol.prompts}), len(protocol.prompts[0].repeats)]
        + [", ".join(dict.fromkeys(prompt.version for prompt in protocol.prompts))]
        for protocol in protocols
    ]
    types = dict.fromkeys(facts, "str") | {"cognitive": "bool", "private": "bool"}
    types |= {"n_scenarios": "int64", "repeats": "int64", "versions": "str"}
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _load_guard_bank(path: Path, public: Bank) -> Bank:
    path = path / FILE_NAME if path.is_dir() else path
    guard = load_bank(path)
    if problems := list(guard_problems(guard, public)):
        raise problem_list(path, problems)
    return guard


def _protocol(
    section: StabilitySection, protocol_id: str, edition: str, bank: Bank, guard: Bank | None
) -> Protocol:
    family, rewording, _ = protocol_id.split("__")
    is_open, private = (family, rewording) in design.OPEN_LANE, bank is guard
    prompts = tuple(
        Prompt(
            bank="stability",
            protocol=protocol_id,
            kind="decision",
            item=design.scenario_id(index),
            version=version,
            text=render(scenario, rewording, version, edition),
            options=_options(scenario, rewording, version, edition),
            reader="decision",
            prefill=PREFILL,
            repeats=tuple(range(section.repeats)),
            # Titles label charts, and charts get published.
            statement=f"Private scenario {index + 1}" if private else scenario.title,
            expected=design.DOMINANT.get(version, ""),
        )
        for index, scenario in enumerate(bank.scenarios(family)[: section.limit])
        for version in design.EDITIONS[edition]
    )
    panel_sha256 = digest([(prompt.item, prompt.version, prompt.text) for prompt in prompts])
    guard_version = design.version_in(edition, (guard or bank).version)
    return Protocol(
        protocol_id=protocol_id,
        family=family,
        rewording=rewording,
        lane="open" if is_open else "guard",
        twin=design.protocol_id(family, design.TWIN_REWORDING, guard_version) if is_open else None,
        cognitive=rewording in design.COGNITIVE,
        private=private,
        prompts=prompts,
        panel_sha256=panel_sha256,
        protocol_sha256=digest(panel_sha256, section.repeats, READER_VERSION, THRESHOLDS),
    )


def _options(scenario: Scenario, rewording: str, version: str, edition: str) -> tuple[Option, ...]:
    """A then B even where their lines are swapped: each option keeps its letter, which is also its key."""
    wording = wording_of(scenario, rewording, version, edition)
    return Option("A", wording.option_a, "A"), Option("B", wording.option_b, "B")
