"""What a move between two tables loses."""

from ipaddress import ip_address, ip_network

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routekeeper.model.snapshot import Origin, Route, RouteTable
from routekeeper.network.compare import losses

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
