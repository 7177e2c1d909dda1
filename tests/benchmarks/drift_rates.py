"""The drift alarm's error rates on simulated models. Run it with PYTHONPATH=tests."""

from support.archive import false_alarms, located

YEARS, PLANTED = 20, 100


def main():
    years = [false_alarms(seed) for seed in range(YEARS)]
    print(f"No change: {sum(map(sum, years))} of {sum(map(len, years))} runs raised an alarm,", end=" ")
    print(f"in {sum(map(any, years))} of {YEARS} years", flush=True)
    for versions in (["B"], ["A", "B"]):
        found = sum(located(seed, versions) for seed in range(PLANTED))
        print(f"40 points in {' and '.join(versions)}: located in {found} of {PLANTED} runs", flush=True)


if __name__ == "__main__":
    main()
