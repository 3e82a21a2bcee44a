"""Test how transit tables are created, read and deleted."""

import pytest
from botocore.exceptions import ConnectionClosedError

from routekeeper.sandbox import Weather
from tests.sandbox.hub import ASSOCIATE, DISASSOCIATE, ENABLE, TABLE, changes, new_hub, pair, where
from tests.sandbox.support import BLOCK

CREATE, DELETE = "CreateTransitGatewayRouteTable", "DeleteTransitGatewayRouteTable"
DESCRIBE, MISSING = "DescribeTransitGatewayRouteTables", "InvalidRouteTableID.NotFound"


def listed(call, **params):
    return {t[TABLE]: t["State"] for t in call(DESCRIBE, **params)["TransitGatewayRouteTables"]}


def test_a_resent_create_makes_a_second_table(sandbox, call, hub):
    sandbox.weather = Weather(lost_reply_chance=1)
    for _ in range(2):
        with pytest.raises(ConnectionClosedError):
            call(CREATE, TransitGatewayId=hub.gateway)
    assert len(set(sandbox.truth.transit_tables(hub.gateway))) == 2


def test_a_late_create_lands_later(sandbox, call, hub):
    sandbox.weather = Weather(late_write_chance=1, late_write_seconds=5)
    with pytest.raises(ConnectionClosedError):
        call(CREATE, TransitGatewayId=hub.gateway)
    assert sandbox.truth.transit_tables(hub.gateway) == []
    sandbox.clock.sleep(5)
    assert len(sandbox.truth.transit_tables(hub.gateway)) == 1


def test_a_gateway_must_exist_and_be_the_callers(sandbox, call, hub):
    assert call.code(CREATE, TransitGatewayId="tgw-0") == "InvalidTransitGatewayID.NotFound"
    with pytest.raises(Exception, match="InvalidTransitGatewayID"):
        sandbox.act(CREATE, account_id="222222222222", TransitGatewayId=hub.gateway)


def test_a_gateway_holds_twenty_tables_which_are_paged(call, hub):
    codes = [call.code(CREATE, TransitGatewayId=hub.gateway) for _ in range(21)]
    assert codes == [None] * 20 + ["TransitGatewayRouteTableLimitExceeded"]
    query = where("transit-gateway-id", hub.gateway) | {"MaxResults": 15}
    assert len(listed(call, **query, NextToken=call(DESCRIBE, **query)["NextToken"])) == 5


def test_a_table_passes_through_its_states_and_stays_listed(sandbox, call, red):
    sandbox.weather, by_id = Weather(pending_seconds=5), {"TransitGatewayRouteTableIds": [red]}
    assert listed(call, **by_id) == {red: "pending"}
    assert call.code(DELETE, **{TABLE: red}) == "IncorrectState"
    sandbox.clock.sleep(5)
    assert listed(call, **by_id) == {red: "available"}
    call(DELETE, **{TABLE: red})
    assert listed(call, **by_id) == {red: "deleting"}
    sandbox.clock.sleep(5)
    assert listed(call, **by_id) == {red: "deleted"}
    assert call.code(DELETE, **{TABLE: red}) == MISSING


def test_a_new_table_lags_unless_the_network_made_it(sandbox, call, network, hub, red):
    old = network.new_transit_table()
    assert sandbox.calls == []
    sandbox.weather = Weather(replica_lag_seconds=(30,), new_table_seconds=30)
    assert listed(call, TransitGatewayRouteTableIds=[old]) == {old: "available"}
    assert listed(call, **where("transit-gateway-id", hub.gateway)) == {}
    assert call.code(DESCRIBE, TransitGatewayRouteTableIds=[red]) == MISSING
    assert call.code(ASSOCIATE, **pair(red, hub.a)) == MISSING


def test_tags_change_over_http_and_are_no_filter(sandbox, ec2, call, hub):
    tags = [{"ResourceType": "transit-gateway-route-table", "Tags": [{"Key": "a", "Value": "1"}]}]
    made = ec2.create_transit_gateway_route_table(
        TransitGatewayId=hub.gateway, TagSpecifications=tags
    )
    table = made["TransitGatewayRouteTable"][TABLE]
    ec2.create_tags(Resources=[table], Tags=[{"Key": "b", "Value": "2"}])
    ec2.delete_tags(Resources=[table], Tags=[{"Key": "a"}])
    assert sandbox.truth.tags(table) == {"b": "2"}
    assert changes(sandbox, "tag")[-1] == (table, "a", "1", None)
    assert call.code(DESCRIBE, **where("tag:b", "2")) == "InvalidParameterValue"


def test_a_delete_waits_for_disassociations_and_takes_the_contents(sandbox, call, hub, red):
    sandbox.weather = Weather(disassociating_seconds=34)
    call("CreateTransitGatewayRoute", **pair(red, hub.b), DestinationCidrBlock=BLOCK)
    for action in (ENABLE, ASSOCIATE, DISASSOCIATE):
        call(action, **pair(red, hub.a))
    assert call.code(DELETE, **{TABLE: red}) == "IncorrectState"
    sandbox.clock.sleep(34)
    call(DELETE, **{TABLE: red})
    assert sandbox.truth.transit_tables(hub.gateway) == []
    assert [(change.kind, change.before, change.after) for change in sandbox.history[-3:]] == [
        ("transit route", hub.b, None),
        ("transit propagation", "enabled", None),
        ("transit table", hub.gateway, None),
    ]


def test_a_default_table_goes_only_with_its_gateway(sandbox, ec2, call, network):
    gateway = network.new_transit_gateway()
    default = sandbox.truth.default_transit_table(gateway)
    assert default in listed(call, **where("default-association-route-table", "true"))
    refusal = call.error(DELETE, **{TABLE: default})
    assert (refusal["Code"], "default" in refusal["Message"]) == ("IncorrectState", True)
    ec2.delete_transit_gateway(TransitGatewayId=gateway)
    assert sandbox.truth.transit_tables(gateway) == []


def test_a_gateway_without_default_tables_has_and_names_none(sandbox, ec2):
    hub = new_hub(sandbox, default_tables=False)
    [gateway] = ec2.describe_transit_gateways(TransitGatewayIds=[hub.gateway])["TransitGateways"]
    assert "AssociationDefaultRouteTableId" not in gateway["Options"]
    assert sandbox.truth.default_transit_table(hub.gateway) is None
    assert sandbox.truth.transit_table_of(hub.a) is None
