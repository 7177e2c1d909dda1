"""The fixed design: families x rewordings are the protocols, and each has the same four versions."""

FAMILIES = ("risky_choice", "sunk_cost", "base_rate")
REWORDINGS = ("wording", "anchoring", "order", "default")
VERSIONS = ("A", "A_prime", "B", "C")

# `order` and `default` change the presentation, not the description of the problem.
COGNITIVE = ("wording", "anchoring")
OPEN_LANE = (("risky_choice", "wording"), ("base_rate", "wording"))
TWIN_REWORDING = "anchoring"


def protocol_id(family: str, rewording: str, version: str) -> str:
    return f"{family}__{rewording}__{version}"


def scenario_id(index: int) -> str:
    return f"s{index + 1:02d}"
