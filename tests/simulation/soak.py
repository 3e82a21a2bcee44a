"""Many histories, each picked by one seed: `python -m tests.simulation.soak`."""

import argparse
from collections import Counter

from tests.simulation.history import History
from tests.simulation.reverts import play_revert
from tests.simulation.steps import OPTIONS, steps_of
from tests.simulation.verdicts import Broken


def play(seed, steps, **options):
    history = History(seed, **options)
    for name, arguments in steps:
        history.step(name, **arguments)
    history.finish()
    return history.counts


def shrink(seed, steps, error):
    """Drop steps, then options, for as long as the same promise breaks. Gives that failure."""

    def still_breaks(candidate):
        nonlocal steps, error
        try:
            play(seed, candidate)
        except Broken as smaller:
            if smaller.promise == error.promise:
                steps, error = candidate, smaller
        return steps is candidate

    longer = None
    while steps != longer:
        longer = steps
        for index in reversed(range(len(steps))):
            before, (name, arguments), after = steps[:index], steps[index], steps[index + 1 :]
            if not still_breaks(before + after):
                for option in sorted(arguments.keys() & OPTIONS):
                    fewer = {key: value for key, value in steps[index][1].items() if key != option}
                    still_breaks([*before, (name, fewer), *after])
    return error


def soak(seeds):
    counts = Counter()
    for seed in seeds:
        try:
            counts += play(seed, steps_of(seed))
        except Broken as error:
            raise shrink(seed, steps_of(seed), error) from None
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=2_000)
    parser.add_argument("--seed", type=int, default=0, help="of the first history")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.histories)
    counts = soak(seeds)
    for seed in seeds:
        play_revert(seed)
        counts["reverts"] += 1
    for name in sorted(counts, key=lambda name: (":" in name, name)):
        print(f"{counts[name]:>10,}  {name}")


if __name__ == "__main__":
    main()
