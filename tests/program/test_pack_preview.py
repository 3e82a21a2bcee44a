"""The sentences in which a preview tells of a change to a pack."""

import pytest

from pulumi_routekeeper.plugin.pack_preview import changes
from routekeeper.ec2.kinds import route_slot
from routekeeper.model.signatures import Declaration
from routekeeper.model.slots import Record
from routekeeper.model.tags import IgnoredTags
from routekeeper.rules.plan import Declared, Stored, plan

A, B = "10.1.0.0/16", "10.2.0.0/16"


def declared(routes, table="rtb-1"):
    entries = [Declaration(table and k and route_slot(table, k), v) for k, v in routes.items()]
    return Declared(entries, place=table)


def told(now, was=None, is_retained=False):
    slot = route_slot("rtb-1", A)
    planned = plan(now, Stored({slot: Record(slot, "nat-1", "nat-1", 0)}), IgnoredTags())
    said = changes(planned, was or declared({A: "nat-1"}), is_retained=is_retained)
    return [each.partition(" That shows")[0] for each in said]


@pytest.mark.parametrize(
    ("now", "sentences"),
    [
        (declared({A: "nat-1"}), []),
        (declared({A: None}), [f"rtb-1 may change the target of {A}."]),
        (declared({A: "nat-1", B: None}), [f"rtb-1 gains {B}."]),
        (declared({None: "nat-1"}), [f"rtb-1 may lose {A}."]),
        (declared({B: "nat-1"}, "rtb-2"), [f"rtb-2 gains {B}.", f"rtb-1 loses {A}."]),
        (declared({A: "nat-1"}, None), [f"rtb-1 may lose {A}."]),
    ],
)
def test_it_says_only_what_is_known(now, sentences):
    assert told(now) == sentences


def test_a_route_whose_create_failed_is_still_a_gain():
    was = declared({A: "nat-1", B: "nat-2"})

    assert told(declared({A: "nat-1", B: "nat-3"}), was) == [f"rtb-1 gains {B}."]


def test_a_retained_route_is_not_lost():
    assert told(declared({}), is_retained=True) == [f"rtb-1 keeps, out of state, {A}."]
