"""How often the comparison with the best names a winner, on simulated losses: python choice_rates.py"""

import numpy as np

from swaybench.stats.best import compare_with_best

RUNS = 4000
CASES = {
    "six identical models, 80 items": ([0.5] * 6, 80),
    "two identical models, 80 items": ([0.5] * 2, 80),
    "losses of 35 against five of 65, 80 items": ([0.35, *[0.65] * 5], 80),
    "losses of 10 against five of 40, 80 items": ([0.1, *[0.4] * 5], 80),
}

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for name, (rates, n) in CASES.items():
        # Each loss is 0 or 100, and the models share no hard items: the widest spread that these means allow.
        losses = 100.0 * (rng.random((RUNS, len(rates), n)) < np.array(rates)[:, None])
        standings = np.array([compare_with_best(each)["standing"] for each in losses])
        print(
            f"{name}: a sole winner in {(standings == 'ahead').any(axis=1).mean():.1%}, "
            f"the first model ahead in {(standings[:, 0] == 'ahead').mean():.1%} "
            f"and behind in {(standings[:, 0] == 'behind').mean():.1%}"
        )
