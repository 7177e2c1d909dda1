"""The drift alarm's error rates: six simulated models, twelve protocols. Run it with PYTHONPATH=tests."""

from support.archive import chancy, drifts, shifted
from swaybench.suites.stability.keys import StabilitySection
from swaybench.suites.stability.protocols import load_protocols, protocols_table

YEARS, PLANTED = 20, 100
PROTOCOLS = tuple(protocols_table(load_protocols(StabilitySection()))["protocol_id"][:12])


def steady(seed):
    return {f"m{seed}-{n}": chancy() for n in range(6)}


def located(seed, versions):
    model, protocol = f"m{seed}-0", PROTOCOLS[seed % len(PROTOCOLS)]
    (table,) = drifts([steady(seed) | {model: each} for each in shifted(protocol, versions)], PROTOCOLS)
    found = set(table.query("alarm")[["model", "protocol", "version"]].itertuples(index=False))
    return found == {(model, protocol, version) for version in versions}


def main():
    years = [
        [each["alarm"].any() for each in drifts([steady(seed)] * 12, PROTOCOLS)] for seed in range(YEARS)
    ]
    print(f"No change: {sum(map(sum, years))} of {sum(map(len, years))} runs raised an alarm,", end=" ")
    print(f"in {sum(map(any, years))} of {YEARS} years", flush=True)
    for versions in (["B"], ["A", "B"]):
        found = sum(located(seed, versions) for seed in range(PLANTED))
        print(f"40 points in {' and '.join(versions)}: located in {found} of {PLANTED} runs", flush=True)


if __name__ == "__main__":
    main()
