"""Which static routes wait for their attachment."""

import pytest

from pulumi_routekeeper.layout.arguments import ArgumentReader
from pulumi_routekeeper.layout.resolved import ResolvedLayout
from pulumi_routekeeper.layout.route_order import associations_to_wait_for
from pulumi_routekeeper.layout.spec import Segment
from pulumi_routekeeper.layout.transit_layout import lay_out_hub
from tests.components.test_layout import Later

APPS, WALL = "tgw-attach-a", "tgw-attach-b"
PROD_WAITS, INSPECTION_WAITS = {(("prod",), WALL)}, {(("inspection",), APPS)}


@pytest.mark.parametrize(
    ("live", "joined", "expected"),
    [
        ([("prod",)], [], PROD_WAITS),
        ([("inspection",)], [], INSPECTION_WAITS),
        ([("inspection",), ("prod",)], [("prod", "apps")], PROD_WAITS),
        ([], [("prod", "apps"), ("inspection", "wall")], set()),
    ],
)
def test_of_two_tables_that_route_to_each_other_at_most_one_waits(live, joined, expected):
    same_wall = Later()
    segments = {
        "prod": Segment(attachments={"apps": APPS}, routes={"0.0.0.0/0": same_wall}),
        "inspection": Segment(attachments={"wall": WALL}, routes={"10.1.0.0/16": APPS}),
    }
    plan = ResolvedLayout(
        lay_out_hub(ArgumentReader(), "hub", "tgw-1", segments, None), {same_wall: WALL}
    )

    assert associations_to_wait_for(plan, live, joined).keys() == expected
