from collections import Counter

from swaybench.backends.gguf.units import cut_units, unshared_characters
from swaybench.measures.stability.keys import StabilitySection
from swaybench.measures.stability.protocols import load_protocols


def test_units_keep_a_scenario_whole_and_lose_little_sharing():
    prompts = [prompt for protocol in load_protocols(StabilitySection()) for prompt in protocol.prompts]
    units = cut_units(prompts)
    assert Counter(prompt for unit in units for prompt in unit) == Counter(prompts)
    homes = {(p.protocol.split("__")[0], p.item, at) for at, unit in enumerate(units) for p in unit}
    assert len(homes) == 45
    assert len(units) >= 15
    assert sum(map(unshared_characters, units)) < 1.05 * unshared_characters(prompts)
