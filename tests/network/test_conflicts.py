"""The slots that a write would find taken."""

import pytest

from routekeeper.model.slots import Slot
from routekeeper.model.snapshot import LOCAL, Origin, Route, RouteTable, Snapshot
from routekeeper.model.tags import ORIGINAL_MAIN_TAG
from routekeeper.network.conflicts import taken_slots

ROUTES = [
    Route("10.0.0.0/16", LOCAL, Origin.LOCAL),
    Route("0.0.0.0/0", "eni-1", also_known_as="i-1"),
    Route("192.168.0.0/16", "vgw-1", Origin.PROPAGATED),
    Route("pl-1", "vpce-1", Origin.SERVICE),
]
TABLES = [
    RouteTable("rtb-1", "vpc-1", ROUTES, frozenset({"subnet-1", "vpc-1"})),
    RouteTable("rtb-2", "vpc-2", users=frozenset({"vpc-2"}), tags={ORIGINAL_MAIN_TAG: "rtb-0"}),
    RouteTable("tgw-rtb-1", "tgw-1", users=frozenset({"tgw-attach-1"}), is_default=True),
    RouteTable("tgw-rtb-2", "tgw-1", users=frozenset({"tgw-attach-2"})),
]


@pytest.mark.parametrize(
    ("place", "key", "target", "expected"),
    [
        ("rtb-1", "0.0.0.0/0", "nat-1", [("eni-1", False)]),
        ("rtb-1", "0.0.0.0/0", "i-1", []),
        ("rtb-1", "192.168.0.0/16", "nat-1", []),
        ("rtb-1", "pl-1", "nat-1", [("vpce-1", True)]),
        ("rtb-1", "10.0.0.0/16", "vpce-2", []),
        ("new", "10.0.0.0/16", "nat-1", [(LOCAL, True)]),
        ("subnet-1", "", "rtb-1", []),
        ("subnet-1", "", "new", [("rtb-1", False)]),
        ("subnet-2", "", "new", []),
        ("vpc-1", "", "new", []),
        ("vpc-2", "", "new", [("rtb-2", False)]),
        ("tgw-attach-1", "", "new", []),
        ("tgw-attach-2", "", "new", [("tgw-rtb-2", False)]),
    ],
)
def test_only_another_target_that_someone_chose_is_in_the_way(place, key, target, expected):
    snapshot = Snapshot({table.id: table for table in TABLES})

    taken = taken_slots(snapshot, {Slot("any", place, key): target})

    assert [(each.target, each.is_reserved) for each in taken] == expected
