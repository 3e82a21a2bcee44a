"""An apply and its revert leave EC2 as it was, and the check of that can fail."""

from collections import Counter

import pytest

from routekeeper.rules.deletion import Deletion
from routekeeper.rules.ownership import Ownership
from routekeeper.rules.tables import TableLifecycle
from tests.simulation.reverts import play_revert
from tests.simulation.verdicts import Broken

SEEDS = range(300)


def test_a_revert_restores_any_hand_made_network():
    counts = sum(map(play_revert, SEEDS), Counter())

    for outcome in ("applied", "applied in part", "changed EC2", "adopted"):
        assert counts[outcome] > len(SEEDS) / 10, counts


@pytest.mark.parametrize(
    ("owner", "rule"),
    [
        (Deletion, "_if_entry_was_there_before"),
        (Deletion, "_if_table_was_there_before"),
        (Ownership, "identical_entry"),
        (TableLifecycle, "_take_back"),
    ],
)
def test_a_missing_rule_is_found(monkeypatch, owner, rule):
    monkeypatch.setattr(owner, rule, lambda *_, **__: None)

    with pytest.raises(Broken):
        sum(map(play_revert, SEEDS), Counter())
