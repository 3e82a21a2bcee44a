"""Check how EC2 adds tables to a gateway endpoint, and removes them."""

from routekeeper.contract.assumption import assumes
from routekeeper.contract.checker import Checker
from routekeeper.contract.client import ACCEPTED, Json
from routekeeper.contract.resource_types import ENDPOINT, TABLE
from routekeeper.contract.rows import if_matching
from routekeeper.contract.scratch_network import ScratchNetwork

_MISSING = "Invalid(VpcEndpoint|RouteTable)I[Dd].NotFound"
CANNOT_ADD = f"{_MISSING}|InvalidParameter: .*(not exist|not found)"
NOTHING_TO_REMOVE = f"{_MISSING}|InvalidParameter:"
_MODIFY = "ModifyVpcEndpoint"


@assumes("Adding a table, even twice, writes a route from a prefix list to the endpoint.")
def add(ec2: Checker, network: ScratchNetwork) -> None:
    adding = {"VpcEndpointId": network.endpoint, "AddRouteTableIds": [network.table]}
    ec2.expect(ACCEPTED, _MODIFY, **adding)
    ec2.wait_until_steady("the endpoint's route", lambda: _route(ec2, network, network.table))
    ec2.expect(ACCEPTED, _MODIFY, **adding)


@assumes("Removing a table removes the route. A repeat is accepted, or refused as needless.")
def remove(ec2: Checker, network: ScratchNetwork) -> None:
    table_id, endpoint = network.other_table, {"VpcEndpointId": network.endpoint}
    ec2.prepare(_MODIFY, **endpoint, AddRouteTableIds=[table_id])
    with ec2.preparing():
        ec2.wait_for("the endpoint's route", lambda: _route(ec2, network, table_id))
    ec2.expect(ACCEPTED, _MODIFY, **endpoint, RemoveRouteTableIds=[table_id])
    ec2.wait_until_steady("the removal", lambda: not _route(ec2, network, table_id))
    handled = f"{ACCEPTED}|{NOTHING_TO_REMOVE}"
    ec2.expect(handled, _MODIFY, **endpoint, RemoveRouteTableIds=[table_id])


@assumes("A table's second endpoint of one service is refused, under any code but a NotFound.")
def second(ec2: Checker, network: ScratchNetwork) -> None:
    adding = {"AddRouteTableIds": [network.new_table()]}
    ec2.prepare(_MODIFY, VpcEndpointId=network.endpoint, **adding)
    refused = f"(?!{ACCEPTED}|{CANNOT_ADD})"
    ec2.expect(refused, _MODIFY, VpcEndpointId=network.new_endpoint(), **adding)


@assumes("A table that EC2 cannot see is refused as missing.")
def missing_table(ec2: Checker, network: ScratchNetwork) -> None:
    _add_and_remove(ec2, network.endpoint, network.deleted_table)


@assumes("An endpoint that EC2 cannot see is refused as missing.")
def missing(ec2: Checker, network: ScratchNetwork) -> None:
    _add_and_remove(ec2, network.delete(ENDPOINT, network.new_endpoint()), network.other_table)


def _add_and_remove(ec2: Checker, endpoint_id: str, table_id: str) -> None:
    ec2.expect(CANNOT_ADD, _MODIFY, VpcEndpointId=endpoint_id, AddRouteTableIds=[table_id])
    handled = f"{ACCEPTED}|{NOTHING_TO_REMOVE}"
    ec2.expect(handled, _MODIFY, VpcEndpointId=endpoint_id, RemoveRouteTableIds=[table_id])


def _route(ec2: Checker, network: ScratchNetwork, table_id: str) -> Json:
    routes = TABLE.read(ec2.client, table_id).get("Routes", ())
    listed = (each for each in routes if "DestinationPrefixListId" in each)
    return next((each for each in listed if if_matching(each, GatewayId=network.endpoint)), {})
