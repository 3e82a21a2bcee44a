"""Test propagations and prefix list references."""

import pytest

from routekeeper.sandbox import Weather
from tests.sandbox.hub import (
    ASSOCIATE,
    ATTACHMENT,
    DISABLE,
    ENABLE,
    TABLE,
    changes,
    new_transit_table,
    pair,
    where,
)

CREATE, MODIFY, DELETE = (
    f"{verb}TransitGatewayPrefixListReference" for verb in ("Create", "Modify", "Delete")
)
BLOCK_OF_B = "10.2.0.0/16"


def states(call, action, table):
    return [each["State"] for each in call(f"Get{action}", **{TABLE: table})[action]]


def found(call, table):
    query = {TABLE: table} | where("type", "static", "propagated")
    routes = call("SearchTransitGatewayRoutes", **query)["Routes"]
    return {r.get("PrefixListId") or r["DestinationCidrBlock"]: r["Type"] for r in routes}


def test_propagation_is_many_to_many_and_not_repeatable(sandbox, ec2, call, hub, red, blue):
    for table, attachment in [(red, hub.a), (red, hub.b), (blue, hub.a)]:
        ec2.enable_transit_gateway_route_table_propagation(**pair(table, attachment))
    assert sandbox.truth.propagating(red) == {hub.a, hub.b}
    of_a = ec2.get_transit_gateway_attachment_propagations(**{ATTACHMENT: hub.a})
    assert {each[TABLE] for each in of_a["TransitGatewayAttachmentPropagations"]} == {red, blue}
    prefix = "TransitGatewayRouteTablePropagation"
    assert call.code(ENABLE, **pair(red, hub.a)) == f"{prefix}.Duplicate"
    assert call.code(DISABLE, **pair(blue, hub.b)) == f"{prefix}.NotFound"


def test_a_propagation_lags_through_its_states(sandbox, call, hub, red):
    sandbox.clock.sleep(10)
    sandbox.weather, seen = Weather(replica_lag_seconds=(5,), pending_seconds=5), []
    for action in (ENABLE, DISABLE):
        call(action, **pair(red, hub.a))
        for _ in range(3):
            seen.append(states(call, "TransitGatewayRouteTablePropagations", red))
            sandbox.clock.sleep(5)
    assert seen == [[], ["enabling"], ["enabled"], ["enabled"], ["disabling"], []]


def test_a_peering_is_associated_once_accepted_and_never_propagates(sandbox, ec2, call, network):
    gateway, peer = (network.new_transit_gateway(default_tables=False) for _ in range(2))
    made = ec2.create_transit_gateway_peering_attachment(
        TransitGatewayId=gateway,
        PeerTransitGatewayId=peer,
        PeerAccountId="123456789012",
        PeerRegion=sandbox.region,
    )
    peering = made["TransitGatewayPeeringAttachment"][ATTACHMENT]
    both = pair(new_transit_table(sandbox, gateway), peering)
    assert {call.code(action, **both) for action in (ASSOCIATE, ENABLE)} == {"IncorrectState"}
    ec2.accept_transit_gateway_peering_attachment(**{ATTACHMENT: peering})
    assert call.code(ASSOCIATE, **both) is None
    assert call.code(ENABLE, **both) == "InvalidParameterValue"


def test_a_static_route_or_a_reference_hides_a_propagated_route(sandbox, call, network, hub, red):
    call(ASSOCIATE, **pair(red, hub.a))
    call(ENABLE, **pair(red, hub.b))
    assert found(call, red) == {BLOCK_OF_B: "propagated"}
    assert sandbox.truth.routes(red) == {}
    route = {TABLE: red, "DestinationCidrBlock": BLOCK_OF_B}
    call("CreateTransitGatewayRoute", **route, Blackhole=True)
    assert sandbox.truth.attachment_routes(hub.a) == {BLOCK_OF_B: "blackhole"}
    call("DeleteTransitGatewayRoute", **route)
    blocks = network.new_prefix_list(BLOCK_OF_B)
    call(CREATE, **pair(red, hub.a), PrefixListId=blocks)
    assert found(call, red) == {blocks: "static"}
    assert sandbox.truth.attachment_routes(hub.a) == {blocks: hub.a}
    assert sandbox.truth.routes(red) == {}


def test_a_reference_is_retargeted_in_place(sandbox, ec2, call, network, hub, red):
    blocks = network.new_prefix_list("192.168.0.0/16")
    slot, seen = {TABLE: red, "PrefixListId": blocks}, []
    sandbox.clock.sleep(5)
    sandbox.weather = Weather(pending_seconds=5)
    for write, target in [
        (ec2.create_transit_gateway_prefix_list_reference, {ATTACHMENT: hub.a}),
        (ec2.modify_transit_gateway_prefix_list_reference, {"Blackhole": True}),
        (ec2.delete_transit_gateway_prefix_list_reference, {}),
    ]:
        write(**slot, **target)
        for _ in range(2):
            seen += states(call, "TransitGatewayPrefixListReferences", red)
            sandbox.clock.sleep(5)
    assert seen == ["pending", "available", "modifying", "available", "deleting"]
    assert [each[3] for each in changes(sandbox, "reference")] == [hub.a, "blackhole", None]


@pytest.mark.parametrize(
    ("other", "code"), [(False, "RouteAlreadyExists"), (True, "InvalidParameterValue")]
)
def test_a_duplicate_or_absent_reference_is_refused(sandbox, call, network, red, other, code):
    sandbox.weather, blocks = Weather(other_answers=other), network.new_prefix_list()
    slot, absent = {TABLE: red, "PrefixListId": blocks}, "InvalidPrefixListID.NotFound"
    assert call.code(MODIFY, **slot, Blackhole=True) == call.code(DELETE, **slot) == absent
    assert call.code(CREATE, **{TABLE: red}, PrefixListId="pl-0", Blackhole=True) == absent
    assert [call.code(CREATE, **slot, Blackhole=True) for _ in range(2)] == [None, code]
    assert sandbox.truth.references(red) == {blocks: "blackhole"}
