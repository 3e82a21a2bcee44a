"""Many histories, each picked by one seed: `python -m tests.simulation.soak`."""

import argparse
from collections import Counter
from random import Random

from tests.simulation.history import STEPS, History

STEPS_PER_HISTORY = 30


def steps_of(seed):
    random = Random(f"steps {seed}")
    weights = [weight * random.choice((0.2, 1, 2)) for weight, _ in STEPS.values()]
    return [
        (name, {key: random.choice(values) for key, values in STEPS[name][1].items()})
        for name in random.choices(list(STEPS), weights, k=STEPS_PER_HISTORY)
    ]


def play(seed, steps, **options):
    history = History(seed, **options)
    for name, arguments in steps:
        history.step(name, **arguments)
    history.finish()
    return history.counts


def shortest_failure(seed, steps, error, **options):
    """Drop steps for as long as the history fails in the same way."""
    for index in reversed(range(len(steps))):
        fewer = steps[:index] + steps[index + 1 :]
        try:
            play(seed, fewer, **options)
        except type(error) as smaller:
            if getattr(smaller, "promise", None) == getattr(error, "promise", None):
                steps, error = fewer, smaller
    return error


def soak(seeds, **options):
    counts = Counter()
    for seed in seeds:
        steps = steps_of(seed)
        try:
            counts += play(seed, steps, **options)
        except Exception as error:
            raise shortest_failure(seed, steps, error, **options) from None
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0, help="of the first history")
    options = parser.parse_args()
    counts = soak(range(options.seed, options.seed + options.histories))
    for name in sorted(counts, key=lambda name: (":" in name, name)):
        print(f"{counts[name]:>10,}  {name}")


if __name__ == "__main__":
    main()
