from collections import Counter

from support.local import decision
from swaybench.backends.gguf.trie import trie_size
from swaybench.backends.gguf.units import cut_units, text_of
from swaybench.suites.stability.keys import StabilitySection
from swaybench.suites.stability.protocols import load_protocols


def test_units_ask_equal_prompts_together_and_lose_little_sharing():
    prompts = [prompt for protocol in load_protocols(StabilitySection()) for prompt in protocol.prompts]
    units = cut_units(prompts)
    assert Counter(prompt for unit in units for prompt in unit) == Counter(prompts)
    assert len({(p.text, at) for at, unit in enumerate(units) for p in unit}) == len(
        {p.text for p in prompts}
    )
    assert len(units) >= 12
    assert sum(trie_size(map(text_of, unit)) for unit in units) < 1.05 * trie_size(map(text_of, prompts))


def test_no_unit_mixes_long_openings():
    openings = [f"{name} says so. " * 150 for name in ("Aino", "Omar", "Zoe")]
    prompts = [decision(f"s{n}", text=f"{each}{n:03} is late.") for n in range(200) for each in openings]
    assert [{p.text[:3] for p in unit} for unit in cut_units(prompts)] == [
        {name} for name in ("Ain", "Oma", "Zoe") for _ in range(2)
    ]
