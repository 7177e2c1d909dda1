"""The sign test in whole numbers, for a command that cannot wait for scipy to load."""


def sign_p(ups: int, downs: int) -> float:
    """Two-sided and exact. It is what `paired_test` gives for two options and one reply a side."""
    n, ways, tail = ups + downs, 1, 0
    for fewer in range(min(ups, downs) + 1):
        tail += ways
        ways = ways * (n - fewer) // (fewer + 1)
    return min(1.0, 2 * tail / 2**n)
