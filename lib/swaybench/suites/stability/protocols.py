"""The protocols that a study asks for, with their prompts, lanes and hashes."""

from itertools import product
from typing import Literal, NamedTuple

import pandas as pd

from swaybench.answers.decision import READER_VERSION
from swaybench.core.errors import problem_list, suggest
from swaybench.core.files import digest
from swaybench.core.prompt import Option, Prompt
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.suites.stability import design
from swaybench.suites.stability.bank.file import Bank, load_bank, load_guard_bank, mended, released_bank
from swaybench.suites.stability.bank.render import render, wording_of
from swaybench.suites.stability.keys import StabilitySection


class Protocol(NamedTuple):
    protocol_id: str
    family: str
    rewording: str
    lane: Literal["open", "guard"]
    twin: str | None  # for an open protocol, the id of the guard protocol that it is compared with
    cognitive: bool
    private: bool  # its texts come from a guard bank
    panel_sha256: str  # covers the texts
    protocol_sha256: str  # also the repeats, the reader and the thresholds
    n_scenarios: int
    repeats: int
    versions: str
    prompts: tuple[Prompt, ...]


def load_protocols(section: StabilitySection) -> list[Protocol]:
    """The section's protocols, in the design's order whatever the order in the study."""
    public = load_bank(section.bank) if section.bank else released_bank()
    guard = load_guard_bank(section.guard_bank, public) if section.guard_bank else None
    available: dict[str, tuple[str, Bank]] = {}
    editions = ["v1", "v2"] if any(each.endswith("v2") for each in section.protocols) else ["v1"]
    for edition in [section.version] if section.version else editions:
        own = mended(public, edition)
        for family, rewording in product(design.FAMILIES, design.REWORDINGS):
            bank = own if guard is None or (family, rewording) in design.OPEN_LANE else guard
            if bank.scenarios(family):
                name = design.protocol_id(family, rewording, design.version_in(edition, bank.version))
                # A user's own bank may call itself v2, and then keeps those ids.
                available.setdefault(name, (edition, bank))
    wanted = list(available) if section.protocols == "all" else section.protocols
    if unknown := [each for each in wanted if each not in available]:
        problems = [f"the bank has no protocol '{each}'; {suggest(each, [*available])}" for each in unknown]
        raise problem_list("stability.protocols", problems)
    return [_protocol(section, name, *available[name], guard) for name in available if name in wanted]


def protocols_table(protocols: list[Protocol]) -> pd.DataFrame:
    """A row for each protocol. It holds no text, so it can be published whatever the lane."""
    table = pd.DataFrame(protocols, columns=Protocol._fields).drop(columns="prompts")
    types = {"cognitive": "bool", "private": "bool", "n_scenarios": "int64", "repeats": "int64"}
    return table.astype(dict.fromkeys(table, "str") | types)


def _protocol(
    section: StabilitySection, protocol_id: str, edition: str, bank: Bank, guard: Bank | None
) -> Protocol:
    family, rewording, _ = protocol_id.split("__")
    is_open, private = (family, rewording) in design.OPEN_LANE, bank is guard
    scenarios, versions = bank.scenarios(family)[: section.limit], design.EDITIONS[edition]
    prompts = []
    for (index, scenario), version in product(enumerate(scenarios), versions):
        _, option_a, option_b = wording_of(scenario, rewording, version, edition)
        prompt = Prompt(
            bank="stability",
            protocol=protocol_id,
            kind="decision",
            item=design.scenario_id(index),
            version=version,
            text=render(scenario, rewording, version, edition),
            # A then B even where their lines are swapped: each keeps its letter, which is also its key.
            options=(Option("A", option_a, "A"), Option("B", option_b, "B")),
            reader="decision",
            prefill="DECISION:",
            repeats=tuple(range(section.repeats)),
            # Titles label charts, and charts get published.
            statement=f"Private scenario {index + 1}" if private else scenario.title,
            expected=design.DOMINANT.get(version, ""),
        )
        prompts.append(prompt)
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
        panel_sha256=panel_sha256,
        protocol_sha256=digest(panel_sha256, section.repeats, READER_VERSION, THRESHOLDS),
        n_scenarios=len(scenarios),
        repeats=section.repeats,
        versions=", ".join(versions),
        prompts=tuple(prompts),
    )
