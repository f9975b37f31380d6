"""How often the regression rule raises an alarm. `python -m tests.history.simulation` prints the table."""

import random

from evalfarm_scheduler.statistics.alarm import look_for_falls
from evalfarm_scheduler.statistics.sample import Sample

CELLS = 200
ATTEMPTS = 10

#: How a sweep's true pass rates are drawn. None is under 10%, so that each can fall by ten points.
SUITES = {
    "all at 50%": lambda dice: 0.5,
    "all at 90%": lambda dice: 0.9,
    "spread from 10% to 100%": lambda dice: dice.uniform(0.1, 1),
    "four in five always pass": lambda dice: 1 if dice.random() < 0.8 else dice.uniform(0.1, 1),
}

#: The true rates before and after.
SCENARIOS = {
    "unchanged": lambda rates: (rates, rates),
    "one cell from always to never": lambda rates: ([1, *rates[1:]], [0, *rates[1:]]),
    "10 points lower everywhere": lambda rates: (rates, [rate - 0.1 for rate in rates]),
}


def draw_sweep(dice, suite, scenario):
    def sample(rate):
        passed = sum([dice.random() < rate for _ in range(ATTEMPTS)])
        return Sample(passed, ATTEMPTS - passed)

    before, after = SCENARIOS[scenario]([SUITES[suite](dice) for _ in range(CELLS)])
    return [(sample(former), sample(later)) for former, later in zip(before, after, strict=True)]


def alarm_rate(suite, scenario, sweeps):
    dice = random.Random(f"{suite}, {scenario}")
    return sum(look_for_falls(draw_sweep(dice, suite, scenario)).raised for _ in range(sweeps)) / sweeps


if __name__ == "__main__":
    print("| True pass rates |", " | ".join(SCENARIOS), "|")
    print("|---" * (len(SCENARIOS) + 1) + "|")
    for name in SUITES:
        print(f"| {name} |", " | ".join(f"{alarm_rate(name, s, 2000):.1%}" for s in SCENARIOS), "|")
