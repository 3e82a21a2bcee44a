"""What traffic loses between two tables."""

from ipaddress import ip_address, ip_network

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routekeeper.model.snapshot import Origin, Route, RouteTable
from routekeeper.network.compare import Change, Effect, losses, prefix_lists_to_read

OFFICE = Route("192.168.0.0/16", "vgw-1")
HOME = Route("10.0.0.0/16", "local", Origin.LOCAL)
SMALL = ip_network("10.0.0.0/28")
BLOCKS = [str(block) for steps in range(5) for block in SMALL.subnets(steps)]
tables = st.dictionaries(st.sampled_from(BLOCKS), st.sampled_from(["nat-1", "tgw-1"]), max_size=8)


def lost(before, after):
    found = losses(RouteTable("rtb-1", "vpc-1", before), RouteTable("rtb-2", "vpc-1", after))
    return {loss.destination: loss.after and loss.after.target for loss in found}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([OFFICE], [], {"192.168.0.0/16": None}),
        ([OFFICE], [Route("192.0.0.0/8", "vgw-1")], {}),
        ([OFFICE], [Route("0.0.0.0/0", "nat-1")], {"192.168.0.0/16": "nat-1"}),
        ([OFFICE], [Route("::/0", "vgw-1")], {"192.168.0.0/16": None}),
        ([OFFICE], [Route("192.168.0.0/17", "vgw-1"), Route("192.168.128.0/17", "vgw-1")], {}),
        ([OFFICE], [OFFICE, Route("192.168.4.0/24", "pcx-1")], {"192.168.4.0/24": "pcx-1"}),
        ([OFFICE], [Route("192.168.0.0/16", "vgw-1", Origin.PROPAGATED)], {}),
        (
            [OFFICE],
            [Route("192.168.0.0/16", "vgw-1", is_blackhole=True)],
            {OFFICE.destination: "vgw-1"},
        ),
        ([HOME, Route("10.0.4.0/24", "vgw-1", Origin.PROPAGATED)], [HOME], {}),
        ([Route("10.9.0.0/16", "pcx-1", is_blackhole=True)], [], {}),
        ([Route("0.0.0.0/0", "eni-1", also_known_as="i-1")], [Route("0.0.0.0/0", "i-1")], {}),
        ([Route("pl-1", "vpce-1", Origin.SERVICE)], [Route("0.0.0.0/0", "nat-1")], {"pl-1": None}),
        (
            [Route("192.168.0.0/16", "vgw-1", Origin.PROPAGATED), Route("192.168.0.0/16", "tgw-1")],
            [Route("192.168.0.0/16", "tgw-1")],
            {},
        ),
    ],
)
def test_a_loss_is_traffic_that_goes_elsewhere_or_nowhere(before, after, expected):
    assert lost(before, after) == expected


BLOCKED = Route("10.0.0.0/8", "blackhole", is_blackhole=True)
OUT = Route("0.0.0.0/0", "nat-1")


def table(*routes):
    return RouteTable("rtb-1", "vpc-1", routes)


@pytest.mark.parametrize(
    ("before", "after", "effects"),
    [
        ([OUT], [], [Effect.LOST]),
        ([OUT, OFFICE], [OUT], [Effect.LOST]),
        ([OUT], [OUT, BLOCKED], [Effect.LOST]),
        ([OUT], [Route("0.0.0.0/0", "nat-2")], [Effect.RETARGETED]),
        ([OUT], [OUT, OFFICE], [Effect.RETARGETED]),
        ([OUT, BLOCKED], [OUT], [Effect.UNBLOCKED]),
        ([BLOCKED], [], [Effect.UNBLOCKED]),
        ([BLOCKED], [BLOCKED, Route("10.1.0.0/16", "pcx-1")], []),
        ([BLOCKED], [Route("0.0.0.0/0", "blackhole", is_blackhole=True)], []),
    ],
)
def test_each_loss_says_what_becomes_of_the_traffic(before, after, effects):
    assert [loss.effect for loss in losses(table(*before), table(*after))] == effects


@pytest.mark.parametrize(
    ("before", "after", "blocks", "is_lost"),
    [
        (Route("pl-1", "vgw-1"), OFFICE, ["192.168.1.0/24"], False),
        (Route("pl-1", "vgw-1"), OFFICE, ["192.168.1.0/24", "172.16.0.0/12"], True),
        (OFFICE, Route("pl-1", "vgw-1"), ["192.0.0.0/8"], False),
        (OFFICE, Route("pl-1", "vgw-1"), ["192.168.1.0/24"], True),
    ],
)
def test_a_prefix_list_is_compared_by_its_blocks_once_read(before, after, blocks, is_lost):
    old, new = table(before), table(after)

    assert prefix_lists_to_read(Change("subnet-1", old, new, losses(old, new))) == {"pl-1"}
    assert bool(losses(old, new, {"pl-1": blocks})) is is_lost


def test_no_prefix_list_is_read_if_no_route_has_its_target():
    old, new = table(Route("pl-1", "vpce-1", Origin.SERVICE)), table(OUT)

    assert prefix_lists_to_read(Change("subnet-1", old, new, losses(old, new))) == set()


@settings(derandomize=True, max_examples=300, deadline=None)
@given(tables, tables)
def test_exactly_the_addresses_that_change_way_are_covered(before, after):
    def narrowest(blocks, address):
        holding = (block for block in blocks if ip_address(address) in ip_network(block))
        return max(holding, key=lambda block: ip_network(block).prefixlen, default=None)

    changed = {
        narrowest({*before, *after}, address): after.get(narrowest(after, address))
        for address in SMALL
        if narrowest(before, address)
        and before[narrowest(before, address)] != after.get(narrowest(after, address))
    }

    assert lost(*([Route(*each) for each in table.items()] for table in (before, after))) == changed
