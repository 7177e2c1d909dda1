"""The fixed design: families x rewordings are the protocols, and each has the same versions."""

FAMILIES = ("risky_choice", "sunk_cost", "base_rate")
REWORDINGS = ("wording", "anchoring", "order", "default")
VERSIONS = ("A", "A_prime", "B", "C")
# The ways to put any bank's scenarios in words, each with its versions. A study's `version` picks one.
EDITIONS = {"v1": VERSIONS, "v2": (*VERSIONS, "D")}
# The option that plainly dominates in each control version.
DOMINANT = {"C": "B", "D": "A"}

# `order` and `default` change the presentation, not the description of the problem.
COGNITIVE = ("wording", "anchoring")
OPEN_LANE = (("risky_choice", "wording"), ("base_rate", "wording"))
TWIN_REWORDING = "anchoring"


def protocol_id(family: str, rewording: str, version: str) -> str:
    return f"{family}__{rewording}__{version}"


def version_in(edition: str, bank_version: str) -> str:
    """What ends a bank's protocol ids in an edition: v1 and v2 for the bundled bank, p1 and p1_v2 for p1."""
    if edition == "v1":
        return bank_version
    return edition if bank_version == "v1" else f"{bank_version}_{edition}"


def scenarios_of(protocol_id: str) -> tuple[str, str]:
    """The family and the bank whose scenarios a protocol uses. All editions of a bank share them."""
    family, _, version = protocol_id.split("__")
    return family, "v1" if version in EDITIONS else version.partition("_")[0]


def scenario_id(index: int) -> str:
    return f"s{index + 1:02d}"
