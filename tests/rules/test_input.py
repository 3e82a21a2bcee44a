import ipaddress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routekeeper.ec2.kinds import SIGNATURES
from routekeeper.ec2.kinds.route import ROUTE
from routekeeper.ec2.kinds.transit_route import TRANSIT_ROUTE
from routekeeper.errors import BadInput
from routekeeper.model import values
from routekeeper.model.tags import IgnoredTags, parse_tags
from routekeeper.model.values import UNKNOWN

seeded = settings(derandomize=True, database=None, deadline=None)
GOOD = {"route_table_id": "rtb-1", "destination": "10.9.0.0/16", "target": "nat-1"}
TRANSIT = {"transit_gateway_route_table_id": "tgw-rtb-1", "destination_cidr_block": "10.0.0.0/8"}


@pytest.mark.parametrize(
    ("parse", "typed", "canonical"),
    [
        (values.destination, "::0/0", "::/0"),
        (values.destination, "2001:0DB8:0:0::/56", "2001:db8::/56"),
        (values.destination, " 10.9.0.0/16\n", "10.9.0.0/16"),
        (values.destination, "PL-0A", "pl-0a"),
        (values.target, " NAT-0A ", "nat-0a"),
        (values.transit_target, "Blackhole", "blackhole"),
        (values.region, "US-GOV-West-1", "us-gov-west-1"),
        (values.on_conflict, "Replace", "replace"),
        (values.flag, "False", False),
        (values.seconds, "90", 90),
        (values.duration, "1h30m", 5400),
        (values.duration, "1.5s500ms", 2),
    ],
)
def test_a_value_is_respelled(parse, typed, canonical):
    assert parse(typed) == canonical


@pytest.mark.parametrize(
    ("parse", "typed", "advice"),
    [
        (values.destination, "10.9.3.7/16", r"Did you mean 10\.9\.0\.0/16"),
        (values.destination, "10.9.3.7", r"write 10\.9\.3\.7/32"),
        (values.destination, "fe80::%eth0/64", "has a scope"),
        (values.destination, "10.9.0.0/33", "not a CIDR block"),
        (values.destination, "1" * 5000, "the limit is 2048"),
        (values.target, "local", "has by default"),
        (values.target, "subnet-1", "not a route target"),
        (values.target, object(), "use its id"),
        (values.transit_target, "tgw-1", "like tgw-attach-"),
        (values.region, "us-east-1a", "like eu-west-1"),
        (values.on_conflict, "ignore", '"adopt" or "replace"'),
        (values.flag, "yes", "true or false"),
        *((values.seconds, typed, "0 or more") for typed in (-1, "nan", "inf", True, "5m")),
        (values.duration, "90", "like 90s"),
    ],
)
def test_a_bad_value_is_explained(parse, typed, advice):
    with pytest.raises(ValueError, match=advice):
        parse(typed)


@pytest.mark.parametrize(
    ("changes", "argument", "advice"),
    [
        ({"target": None, "gateway_id": "nat-1"}, "gateway_id", "belongs in nat_gateway_id"),
        (
            {"target": "", "transit_gateway_id": "tgw-attach-1"},
            "transit_gateway_id",
            "transit_gateway_attachment_id",
        ),
        (
            {"destination": None, "destination_cidr_block": "::/0"},
            "destination_cidr_block",
            "belongs in destination_ipv6_cidr_block",
        ),
        ({"gateway_id": "igw-1"}, "target", "exclude each other"),
        ({"target": " "}, "target", "missing"),
        ({"destination": "pl-1", "target": "vpce-1"}, "target", "route_table_ids"),
        ({"destination": "::/0", "target": "cagw-1"}, "target", "IPv4 only"),
        ({"target": "eigw-1"}, "target", "IPv6 only"),
    ],
)
def test_a_bad_route_names_the_argument_and_the_fix(changes, argument, advice):
    with pytest.raises(BadInput, match=advice) as caught:
        ROUTE.parse(GOOD | changes)
    assert [problem.argument for problem in caught.value.problems] == [argument]


def test_every_problem_is_reported_at_once():
    with pytest.raises(BadInput) as caught:
        ROUTE.parse(dict.fromkeys(GOOD, "?"))
    assert [problem.argument for problem in caught.value.problems] == list(GOOD)


def test_an_unknown_value_is_no_problem_yet():
    declared = ROUTE.parse(GOOD | {"route_table_id": UNKNOWN, "gateway_id": UNKNOWN})
    assert (declared.slot, declared.target) == (None, "nat-1")


@pytest.mark.parametrize(
    ("way", "target"),
    [
        ({"blackhole": True}, "blackhole"),
        ({"blackhole": False, "transit_gateway_attachment_id": "tgw-attach-1"}, "tgw-attach-1"),
    ],
)
def test_a_transit_route_has_an_attachment_or_is_a_blackhole(way, target):
    assert TRANSIT_ROUTE.parse(TRANSIT | way).target == target


@pytest.mark.parametrize(
    ("written", "reported"), [("target", "target"), ("nat_gateway_id", "gateway_id")]
)
def test_drift_is_reported_under_the_argument_that_fits(written, reported):
    assert ROUTE.retarget({written: "nat-1"}, "igw-1") == {reported: "igw-1"}


@seeded
@given(st.ip_addresses(), st.integers(0, 128), st.sampled_from([str.upper, " {} ".format]))
def test_every_spelling_of_a_destination_gives_one_slot(address, length, respell):
    block = ipaddress.ip_network((address, min(length, address.max_prefixlen)), strict=False)
    declared = ROUTE.parse(GOOD | {"destination": respell(block.exploded)})
    assert declared.slot.id == f"rtb-1_{block}"
    assert ROUTE.parse(declared.canonical) == declared


@seeded
@pytest.mark.parametrize("form", SIGNATURES.values(), ids=SIGNATURES)
@given(data=st.data())
def test_any_input_is_accepted_or_explained(form, data):
    anything = st.one_of(
        st.sampled_from([*GOOD.values(), *TRANSIT.values(), "vpc-1", "vgw-1", UNKNOWN, None, True]),
        st.text(),
        st.floats(),
        st.lists(st.integers()),
    )
    arguments = data.draw(st.dictionaries(st.sampled_from(form.names), anything, max_size=4))
    try:
        named = set(form.parse(arguments).canonical)
    except BadInput as error:
        named = {problem.argument for problem in error.problems}
    assert named
    assert named <= set(form.names)


def test_tags_become_text():
    given_tags = {"a": 3.0, "b": True, "c": "", "d": None, "e": UNKNOWN}
    assert parse_tags(given_tags) == {"a": "3", "b": "true", "c": ""}


@pytest.mark.parametrize(
    ("tags", "advice"),
    [
        (["Name"], "expected a mapping"),
        ({str(n): "" for n in range(49)}, "at most 48"),
        ({"AWS:x": "", "routekeeper:owner": ""}, "reserved prefix.*reserved prefix"),
        ({" ": ""}, "1 to 128"),
        ({1: ""}, "the key 1 must be text"),
        ({"a": []}, "must be text"),
        ({"a": "x" * 257}, "over 256"),
    ],
)
def test_bad_tags_are_explained(tags, advice):
    with pytest.raises(ValueError, match=advice):
        parse_tags(tags)


def test_ignored_tags_and_reserved_ones_are_left_out():
    tags = dict.fromkeys(["Name", "audit", "k8s.io/x", "aws:x", "routekeeper:owner"], "")
    assert IgnoredTags(("audit",), ("k8s.io/",)).removed_from(tags) == {"Name": ""}
