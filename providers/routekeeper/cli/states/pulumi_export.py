"""The routing in a `pulumi stack export`."""

import json
from typing import Any

from routekeeper.cli.states.reading import Attributes, Reading
from routekeeper.ec2.kinds import FORMS
from routekeeper.model.arguments import snake
from routekeeper.model.values import UNKNOWN
from routekeeper.network.holdings import HeldTable, Holder
from routekeeper.rules.records import check_format

_OURS = "pulumi-python:dynamic/routekeeper:"
_TABLES = (
    f"{_OURS}RouteTable",
    "aws:ec2/routeTable:RouteTable",
    "aws:ec2/defaultRouteTable:DefaultRouteTable",
    "aws:ec2transitgateway/routeTable:RouteTable",
)
_KINDS = {
    f"{_OURS}Route": "route",
    f"{_OURS}RouteTableAssociation": "association",
    f"{_OURS}MainRouteTableAssociation": "main_association",
    f"{_OURS}Propagation": "propagation",
    f"{_OURS}TransitGatewayRoute": "transit_gateway_route",
    "aws:ec2/route:Route": "route",
    "aws:ec2/routeTableAssociation:RouteTableAssociation": "association",
    "aws:ec2/mainRouteTableAssociation:MainRouteTableAssociation": "main_association",
    "aws:ec2/vpnGatewayRoutePropagation:VpnGatewayRoutePropagation": "propagation",
    "aws:ec2transitgateway/route:Route": "transit_gateway_route",
}
_SECRET = "4dabf18193072939515e22adb298388d"


def read(deployment: Attributes, state: str, reading: Reading) -> None:
    resources = deployment.get("resources") or []
    regions = {
        f"{each['urn']}::{each.get('id')}": each.get("inputs", {}).get("region")
        for each in resources
        if each["type"] == "pulumi:providers:aws"
    }
    for each in resources:
        # An external one was only looked up, with `get`.
        if (each["type"] in _TABLES or each["type"] in _KINDS) and not each.get("external"):
            _add(each, state, regions.get(each.get("provider", "")), reading)


def _add(resource: Attributes, state: str, region: object, reading: Reading) -> None:
    outputs = _opened(resource.get("outputs") or {}, reading)
    # Ours is secret whenever an argument is, though it is not all worth hiding.
    ours = _opened((resource.get("outputs") or {}).get("routekeeper", {}), Reading())
    record = {} if ours is UNKNOWN else ours.get("record", {})
    check_format(record.get("format", 0))
    places = (record.get("region"), outputs.get("region"), region)
    region = next((each for each in places if each and isinstance(each, str)), "")
    holder = Holder(state, resource["urn"].split("::", 3)[3], region, record.get("account", ""))
    is_leaving = bool(resource.get("delete") or resource.get("pendingReplacement"))
    if resource["type"] in _KINDS:
        # A refresh puts drift among the arguments, but never changes what was written.
        target = "" if ours is not UNKNOWN and ours.get("ignore_target") else record.get("written")
        reading.add_entry(
            FORMS[_KINDS[resource["type"]]],
            {"gateway_id": outputs.get("vpn_gateway_id"), **outputs},
            holder,
            target=target if record.get("written") else None,
            written_at=record.get("written_at", 0),
            is_leaving=is_leaving,
        )
        return
    vpc_id = outputs.get("vpc_id") if isinstance(outputs.get("vpc_id"), str) else ""
    table = HeldTable(resource["id"], vpc_id, holder, record.get("written", ""))
    reading.add_table(table, is_leaving=is_leaving)
    if not resource["type"].startswith(_OURS) and not is_leaving:
        # Its outputs list whatever the table had at the last refresh.
        inputs = _opened(resource.get("inputs") or {}, reading)
        lists = inputs.get("routes"), inputs.get("propagating_vgws")
        reading.add_inline(table.id, *lists, holder, is_echo=False)


def _opened(value: Any, reading: Reading) -> Any:
    """With the rules' names for keys, and each secret in plain or else UNKNOWN."""
    if isinstance(value, list):
        return [_opened(each, reading) for each in value]
    if not isinstance(value, dict):
        return value
    if _SECRET not in value:
        shown = (key for key in value if key != "routekeeper")
        return {snake(key): _opened(value[key], reading) for key in shown}
    if "plaintext" not in value:
        return UNKNOWN
    secret = _opened(json.loads(value["plaintext"]), reading)
    reading.add_secret(secret)
    return secret
