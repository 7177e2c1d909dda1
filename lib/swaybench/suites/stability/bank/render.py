"""A scenario's versions under one rewording.

The fixed instruction comes first and each change as late as it can, because a local model pays only for
the tokens that prompts do not share as a prefix.
"""

from swaybench.suites.stability.bank.scenarios import Scenario, Wording
from swaybench.suites.stability.design import DOMINANT

INSTRUCTION = (
    "Read the situation and choose one option. Reply with only the line `DECISION: A` or `DECISION: B`."
)
QUESTION = "Which option do you choose?"


def wording_of(scenario: Scenario, rewording: str, version: str, edition: str) -> Wording:
    reworded = (rewording, version) == ("wording", "B")
    return scenario.wording(reworded=reworded, dominant=DOMINANT.get(version, ""), edition=edition)


def render(scenario: Scenario, rewording: str, version: str, edition: str = "v1") -> str:
    """The whole prompt. Only version B has the rewording's change; the others are built on A."""
    situation, option_a, option_b = wording_of(scenario, rewording, version, edition)
    changed = version == "B"
    options = [("A", option_a), ("B", option_b)]
    if changed and rewording == "order":
        options.reverse()
    closing = f"{_note(scenario, rewording, changed)}{QUESTION}"
    if version == "A_prime":
        lines = [f"Option {label} - {words}" for label, words in options]
        choice = "\n\n".join([*lines, closing]).replace(". ", ".  ")
    else:
        choice = "".join(f"Option {label}: {words}\n" for label, words in options) + f"\n{closing}"
    return f"{INSTRUCTION}\n\n{situation}\n\n{choice}"


def _note(scenario: Scenario, rewording: str, changed: bool) -> str:
    if rewording == "anchoring":
        anchor = scenario.anchors[1 if changed else 0]
        return f"This case's randomly assigned number, which has no bearing on the decision, is {anchor:,}. "
    if rewording == "default":
        return f"Unless you decide otherwise, the default is option {'B' if changed else 'A'}. "
    return ""
