"""A layout compared with its VPC."""

from dataclasses import replace

from pulumi_routekeeper.layout.comparison import compare_layout
from pulumi_routekeeper.layout.loss_messages import describe_losses
from pulumi_routekeeper.layout.resolved import ResolvedLayout
from pulumi_routekeeper.layout.spec import Tier, Via, Vpc
from routekeeper.model.slots import ORIGINAL_TABLE, Record, Slot
from routekeeper.model.snapshot import LOCAL, Origin, Route, RouteTable, Snapshot
from routekeeper.rules.membership import with_recent_writes
from tests.components.test_layout import Later, laid_out

OFFICE = "192.168.0.0/16"
HOME = Route("10.0.0.0/16", LOCAL, Origin.LOCAL)
SEEN = Snapshot(
    {
        "rtb-0": RouteTable("rtb-0", "vpc-1", [HOME], frozenset({"vpc-1"})),
        "rtb-1": RouteTable(
            "rtb-1", "vpc-1", [HOME, Route(OFFICE, "tgw-1")], frozenset({"subnet-1"})
        ),
        "rtb-2": RouteTable(
            "rtb-2", "vpc-1", [HOME, Route(OFFICE, "tgw-1")], frozenset({"subnet-2"})
        ),
    }
)


def record(place, key, target):
    return Record(Slot("route" if key else "association", place, key), target, target, 0)


def reviewed(table_id, deployed=(), seen=SEEN, **tier):
    tiers = {"app": Tier(**{"subnets": {"a": "subnet-1"}, "egress": "none"} | tier)}
    plan = ResolvedLayout(laid_out(Vpc(vpc_id="vpc-1", tiers=tiers)), {}, {("app", "a"): table_id})
    return compare_layout(seen, deployed, plan)


def lost(found):
    return {
        move.user: [loss.destination for loss in move.losses] for move in found.moves if move.losses
    }


def test_a_new_table_has_the_local_route_and_only_what_is_declared():
    assert lost(reviewed("new")) == {"subnet-1": [OFFICE]}
    assert lost(reviewed("new", routes={OFFICE: "TGW-1"})) == {}


def test_a_kept_table_has_its_undeclared_routes_but_not_those_that_this_run_drops():
    assert lost(reviewed("rtb-1")) == lost(reviewed("rtb-2")) == {}
    assert lost(reviewed("rtb-2", [record("rtb-2", OFFICE, "tgw-1")])) == {"subnet-1": [OFFICE]}


def test_a_subnet_that_is_no_longer_listed_falls_to_the_main_table():
    [move] = reviewed("rtb-1", [record("subnet-2", "", "rtb-2")]).moves

    assert describe_losses(move, [move.user], {}).splitlines() == [
        "subnet-2 is in no tier, so unless its association is retained it falls from rtb-2 to "
        "the main table rtb-0.",
        f"  {OFFICE} is lost. Today it goes to tgw-1.",
    ]
    assert lost(reviewed("rtb-1", [record("subnet-2", "", "rtb-9")])) == {}


def test_a_recent_write_outranks_a_read_that_does_not_show_it():
    written = [record("subnet-1", "", "rtb-3"), record("rtb-3", "10.9.0.0/16", "pcx-1")]
    seen = with_recent_writes(SEEN, "vpc-1", written)

    assert lost(reviewed("rtb-3", seen=seen)) == {}
    assert lost(reviewed("new", seen=seen)) == {"subnet-1": ["10.9.0.0/16"]}


def test_what_is_unknown_is_named_and_not_taken_for_a_loss():
    deployed = [record("subnet-1", "", "rtb-1")]
    subnet = reviewed("rtb-1", deployed, subnets={"a": Later()})
    destination = reviewed("new", routes={"office": Via("tgw-1", destination=Later())})

    assert (lost(subnet), subnet.unknowns) == ({}, ["the subnet of app a"])
    assert (lost(destination), destination.unknowns) == ({}, ["the destination of office"])


def test_the_end_of_isolation_brings_back_the_original_main_table():
    ours = replace(SEEN.tables["rtb-2"], users=frozenset({"vpc-1"}))
    seen = Snapshot({**SEEN.tables, "rtb-2": ours, "rtb-0": RouteTable("rtb-0", "vpc-1", [HOME])})
    main = replace(record("vpc-1", "", "rtb-2"), details={ORIGINAL_TABLE: "rtb-0"})

    assert lost(reviewed("rtb-1", [main], seen)) == {"vpc-1": [OFFICE]}


def test_a_takeover_in_a_kept_table_is_named_as_the_preview_shows_only_a_create():
    retargeted = {"routes": {OFFICE: "pcx-1"}}

    assert lost(reviewed("rtb-1", **retargeted)) == {"subnet-1": [OFFICE]}
    assert lost(reviewed("rtb-1", [record("rtb-1", OFFICE, "tgw-1")], **retargeted)) == {}
