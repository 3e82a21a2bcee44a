"""Prints how often each limit occurs in the fixed histories, in the form that the tests pin.

python -m tests.simulation.limit_counts > tests/simulation/limit_counts.json
"""

import json
from pathlib import Path

from tests.simulation.limits import Limit
from tests.simulation.soak import soak
from tests.simulation.world import PULUMI, TERRAFORM

FIXED_SEEDS = range(400)
PINNED = Path(__file__).with_suffix(".json")


def limits_in(counts):
    """Return the count of each limit on each engine, including those that never occurred."""
    return {
        engine: {limit.value: counts[f"limit on {engine}: {limit}"] for limit in Limit}
        for engine in (PULUMI, TERRAFORM)
    }


if __name__ == "__main__":
    print(json.dumps(limits_in(soak(FIXED_SEEDS)), indent=2))
