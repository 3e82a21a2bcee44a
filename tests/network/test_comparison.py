"""A layout compared with its VPC, and what `on_loss` makes of each loss."""

from dataclasses import replace

import pytest

from pulumi_routekeeper.layout.accepted_losses import AcceptedLosses
from pulumi_routekeeper.layout.comparison import Comparison
from pulumi_routekeeper.layout.loss_messages import describe_drift, describe_losses
from pulumi_routekeeper.layout.loss_rules import LossOptions, LossRules
from pulumi_routekeeper.layout.resolved import ResolvedLayout
from pulumi_routekeeper.layout.spec import Tier, Via, Vpc
from routekeeper.model.slots import ORIGINAL_TABLE, Record, Slot
from routekeeper.model.snapshot import LOCAL, Origin, Route, RouteTable, Snapshot
from routekeeper.rules.membership import with_recent_writes
from tests.components.test_layout import Later, laid_out

OFFICE, LAB = "192.168.0.0/16", "192.168.4.0/24"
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


JOINED = [record("subnet-1", "", "rtb-1")]
OWN = [*JOINED, record("rtb-1", OFFICE, "tgw-1")]
DRIFTED = [*JOINED, record("rtb-1", OFFICE, "pcx-1")]


def compared(table_id, deployed=(), seen=SEEN, **tier):
    tiers = {
        "app": Tier(**{"subnets": {"a": "subnet-1"}, "egress": "none"} | tier),
        "other": Tier(subnets={"a": "subnet-9"}, egress="none"),
    }
    layout = laid_out(Vpc(vpc_id="vpc-1", vpn_gateway_id="vgw-1", tiers=tiers))
    table_ids = {("app", "a"): table_id, ("other", "a"): "rtb-9"}
    return Comparison(seen, deployed, ResolvedLayout(layout, {}, table_ids))


def lost(found):
    return {c.user: [loss.destination for loss in c.losses] for c in found.changes if c.losses}


def findings(comparison, on_loss=None, was_in="app", is_preview=False, **options):
    rules = LossRules(comparison, LossOptions(on_loss, **options), {"subnet-1": was_in}, is_preview)
    return list(rules.findings(comparison.changes))


def verdict(comparison, on_loss=None, **more):
    found = findings(comparison, on_loss, **more)
    return "stop" if any(each.stopping for each in found) else "warn" if found else "pass"


def with_routes(table_id, *routes, sources=()):
    table = replace(SEEN.tables[table_id], routes=[HOME, *routes], sources=frozenset(sources))
    return Snapshot({**SEEN.tables, table_id: table})


LEARNED = with_routes("rtb-1", Route(OFFICE, "vgw-1", Origin.PROPAGATED), sources=["vgw-1"])
STATIC_VPN = with_routes("rtb-1", Route(OFFICE, "vgw-1"))
DEAD = with_routes("rtb-2", Route(OFFICE, "tgw-2", is_blackhole=True))
KEPT = {OFFICE: "tgw-1"}
EDITS = {
    "nothing changes": (compared("rtb-1", OWN, routes=KEPT), "pass", "pass"),
    "a move keeps the way": (compared("new", routes=KEPT), "pass", "pass"),
    "a move loses a hand-made route": (compared("new"), "stop", "stop"),
    "only the default route is left": (compared("new", egress="nat-1"), "stop", "stop"),
    "a move to a like target": (compared("new", routes={OFFICE: "tgw-2"}), "warn", "stop"),
    "a move to another kind": (compared("new", routes={OFFICE: "nat-1"}), "stop", "stop"),
    "a move adds a route": (compared("new", routes=KEPT | {LAB: "pcx-1"}), "warn", "stop"),
    "a route is dropped": (compared("rtb-1", OWN), "warn", "stop"),
    "a route is retargeted": (compared("rtb-1", OWN, routes={OFFICE: "pcx-1"}), "pass", "stop"),
    "a route is added": (compared("rtb-1", OWN, routes=KEPT | {LAB: "pcx-1"}), "pass", "stop"),
    "a route is taken over": (compared("rtb-1", routes={OFFICE: "pcx-1"}), "stop", "stop"),
    "a new table drops a declared route": (compared("new", OWN), "warn", "stop"),
    "a new table drops a hand-made route": (compared("new", JOINED), "stop", "stop"),
    "a propagation is dropped": (
        compared("rtb-1", [*JOINED, record("rtb-1", "vgw-1", "propagating")], LEARNED),
        "warn",
        "stop",
    ),
    "a propagation may cover it": (
        compared("new", (), STATIC_VPN, propagate_vpn=True),
        "warn",
        "stop",
    ),
    "a subnet is dropped": (compared("new", OWN, subnets={"a": "subnet-3"}), "stop", "stop"),
    "the new table's target is gone": (
        compared("rtb-2", OWN, DEAD, routes={OFFICE: "tgw-2"}),
        "stop",
        "stop",
    ),
    "drift may be undone": (compared("rtb-1", DRIFTED, routes={OFFICE: "pcx-1"}), "pass", "stop"),
    "drift is overwritten": (compared("rtb-1", DRIFTED, routes={OFFICE: "pcx-2"}), "stop", "stop"),
    "drift is left behind": (compared("new", DRIFTED, routes={OFFICE: "pcx-1"}), "stop", "stop"),
    "drift outlasts its dropped route": (compared("rtb-1", DRIFTED), "pass", "pass"),
    "a missing route is put back": (
        compared("rtb-1", [*OWN, record("rtb-1", LAB, "pcx-1")], routes=KEPT | {LAB: "pcx-1"}),
        "pass",
        "pass",
    ),
}


@pytest.mark.parametrize(("comparison", "by_default", "if_strict"), EDITS.values(), ids=EDITS)
def test_each_edit_passes_warns_or_stops(comparison, by_default, if_strict):
    assert verdict(comparison) == by_default
    assert verdict(comparison, "fail") == if_strict
    assert verdict(comparison, "warn") == by_default.replace("stop", "warn")


def test_only_a_move_between_two_tiers_that_stay_asks_for_every_loss():
    moved = compared("new", JOINED)

    assert verdict(moved, was_in="other") == "warn"
    assert verdict(moved, was_in="renamed") == "stop"


@pytest.mark.parametrize(
    ("accepted", "expected"),
    [
        (AcceptedLosses(frozenset({OFFICE})), "pass"),
        (AcceptedLosses(frozenset({"0.0.0.0/0"})), "stop"),
        (AcceptedLosses(by_key={"app": {OFFICE}}), "pass"),
        (AcceptedLosses(by_key={"subnet-1": {"all"}}), "pass"),
        (AcceptedLosses(by_key={"other": {"all"}, "subnet-2": {OFFICE}, "app": {LAB}}), "stop"),
    ],
)
def test_a_loss_is_accepted_by_destination_tier_or_subnet(accepted, expected):
    assert verdict(compared("new"), "fail", accepted=accepted) == expected


def test_an_ignored_target_does_not_change():
    retargeted = compared("rtb-1", DRIFTED, routes={OFFICE: "pcx-2"})

    assert lost(replace(retargeted, ignores_targets=True)) == {}


def test_drift_is_named():
    deployed = [*DRIFTED, record("rtb-1", LAB, "pcx-1")]
    comparison = compared("rtb-1", deployed, routes=dict.fromkeys([OFFICE, LAB], "pcx-1"))

    assert list(describe_drift(comparison, {"rtb-1": "net[app][a]"})) == [
        f"net[app][a] has drifted: {OFFICE} goes to tgw-1, not to pcx-1; {LAB} is missing. "
        "Only a run with --refresh puts that back."
    ]


def test_a_new_table_has_the_local_route_and_only_what_is_declared():
    assert lost(compared("new")) == {"subnet-1": [OFFICE]}
    assert lost(compared("new", routes={OFFICE: "TGW-1"})) == {}


def test_a_kept_table_has_its_undeclared_routes_but_not_those_that_this_run_drops():
    dropped = compared("rtb-2", [record("rtb-2", OFFICE, "tgw-1")])

    assert lost(compared("rtb-1")) == lost(compared("rtb-2")) == {}
    assert lost(dropped) == {"subnet-1": [OFFICE], "subnet-2": [OFFICE]}


def test_a_subnet_that_is_no_longer_listed_falls_to_the_main_table():
    dropped = compared("rtb-1", [record("subnet-2", "", "rtb-2")])
    [finding] = findings(dropped)

    assert describe_losses(finding, {}).splitlines() == [
        "subnet-2 is in no tier, so unless its association is retained it falls from rtb-2 to "
        "the main table rtb-0.",
        f"  {OFFICE} is lost. Today it goes to tgw-1.",
    ]
    assert verdict(dropped, is_retained=True) == "warn"
    assert lost(compared("rtb-1", [record("subnet-2", "", "rtb-9")])) == {}


def test_a_recent_write_outranks_a_read_that_does_not_show_it():
    written = [record("subnet-1", "", "rtb-3"), record("rtb-3", "10.9.0.0/16", "pcx-1")]
    seen = with_recent_writes(SEEN, "vpc-1", written)

    assert lost(compared("rtb-3", seen=seen)) == {}
    assert lost(compared("new", seen=seen)) == {"subnet-1": ["10.9.0.0/16"]}


def test_what_is_unknown_is_named_and_stops_only_a_strict_update():
    destination = compared("new", routes={"office": Via("tgw-1", destination=Later())})
    [finding] = findings(destination)

    assert f"{OFFICE} may be lost" in describe_losses(finding, {})
    assert "Not known yet: the destination of office" in describe_losses(finding, {})
    assert verdict(destination) == verdict(destination, "fail", is_preview=True) == "warn"
    assert verdict(destination, "fail") == "stop"
    subnet = compared("rtb-1", JOINED, subnets={"a": Later()})
    assert verdict(subnet, "fail", is_preview=True) == "pass"


def test_the_end_of_isolation_brings_back_the_original_main_table():
    ours = replace(SEEN.tables["rtb-2"], users=frozenset({"vpc-1"}))
    seen = Snapshot({**SEEN.tables, "rtb-2": ours, "rtb-0": RouteTable("rtb-0", "vpc-1", [HOME])})
    main = replace(record("vpc-1", "", "rtb-2"), details={ORIGINAL_TABLE: "rtb-0"})

    assert lost(compared("rtb-1", [main], seen))["vpc-1"] == [OFFICE]
