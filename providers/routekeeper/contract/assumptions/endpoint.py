"""A gateway endpoint's tables."""

from routekeeper.contract import reads, sorts
from routekeeper.contract.assumption import assumes
from routekeeper.contract.calls import ACCEPTED, Json
from routekeeper.contract.lab import Lab
from routekeeper.contract.probe import Probe

_MISSING = "Invalid(VpcEndpoint|RouteTable)I[Dd].NotFound"
CANNOT_ADD = f"{_MISSING}|InvalidParameter: .*(not exist|not found)"
NOTHING_TO_REMOVE = f"{_MISSING}|InvalidParameter:"
_MODIFY = "ModifyVpcEndpoint"


@assumes("Adding a table, even twice, writes a route from a prefix list to the endpoint.")
def add(ec2: Probe, lab: Lab) -> None:
    adding = {"VpcEndpointId": lab.endpoint, "AddRouteTableIds": [lab.table]}
    ec2.expect(ACCEPTED, _MODIFY, **adding)
    ec2.shows("the endpoint's route", lambda: _route(ec2, lab, lab.table))
    ec2.expect(ACCEPTED, _MODIFY, **adding)


@assumes("Removing a table removes the route. A repeat is accepted, or refused as needless.")
def remove(ec2: Probe, lab: Lab) -> None:
    table_id, endpoint = lab.other_table, {"VpcEndpointId": lab.endpoint}
    ec2.prepare(_MODIFY, **endpoint, AddRouteTableIds=[table_id])
    with ec2.preparing():
        ec2.first("the endpoint's route", lambda: _route(ec2, lab, table_id))
    ec2.expect(ACCEPTED, _MODIFY, **endpoint, RemoveRouteTableIds=[table_id])
    ec2.shows("the removal", lambda: not _route(ec2, lab, table_id))
    handled = f"{ACCEPTED}|{NOTHING_TO_REMOVE}"
    ec2.expect(handled, _MODIFY, **endpoint, RemoveRouteTableIds=[table_id])


@assumes("A table's second endpoint of one service is refused, under any code but a NotFound.")
def second(ec2: Probe, lab: Lab) -> None:
    adding = {"AddRouteTableIds": [lab.new_table()]}
    ec2.prepare(_MODIFY, VpcEndpointId=lab.endpoint, **adding)
    refused = f"(?!{ACCEPTED}|{CANNOT_ADD})"
    ec2.expect(refused, _MODIFY, VpcEndpointId=lab.new_endpoint(), **adding)


@assumes("A table that EC2 cannot see is refused as missing.")
def missing_table(ec2: Probe, lab: Lab) -> None:
    _add_and_remove(ec2, lab.endpoint, lab.deleted_table)


@assumes("An endpoint that EC2 cannot see is refused as missing.")
def missing(ec2: Probe, lab: Lab) -> None:
    _add_and_remove(ec2, lab.delete(sorts.ENDPOINT, lab.new_endpoint()), lab.other_table)


def _add_and_remove(ec2: Probe, endpoint_id: str, table_id: str) -> None:
    ec2.expect(CANNOT_ADD, _MODIFY, VpcEndpointId=endpoint_id, AddRouteTableIds=[table_id])
    handled = f"{ACCEPTED}|{NOTHING_TO_REMOVE}"
    ec2.expect(handled, _MODIFY, VpcEndpointId=endpoint_id, RemoveRouteTableIds=[table_id])


def _route(ec2: Probe, lab: Lab, table_id: str) -> Json:
    routes = sorts.TABLE.read(ec2.calls, table_id).get("Routes", ())
    listed = (each for each in routes if "DestinationPrefixListId" in each)
    return next((each for each in listed if reads.having(each, GatewayId=lab.endpoint)), {})
