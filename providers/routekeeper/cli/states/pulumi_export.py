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
    f"{_OURS}TransitGatewayRouteTable",
    "aws:ec2/routeTable:RouteTable",
    "aws:ec2/defaultRouteTable:DefaultRouteTable",
    "aws:ec2transitgateway/routeTable:RouteTable",
)
# For each kind: our class, and the module of pulumi-aws's.
_TYPES = {
    "route": ("Route", "ec2/route"),
    "association": ("RouteTableAssociation", "ec2/routeTableAssociation"),
    "main_association": ("MainRouteTableAssociation", "ec2/mainRouteTableAssociation"),
    "propagation": ("VpnGatewayRoutePropagation", "ec2/vpnGatewayRoutePropagation"),
    "endpoint_association": (
        "VpcEndpointRouteTableAssociation",
        "ec2/vpcEndpointRouteTableAssociation",
    ),
    "transit_gateway_route": ("TransitGatewayRoute", "ec2transitgateway/route"),
    "prefix_list_reference": (
        "TransitGatewayPrefixListReference",
        "ec2transitgateway/prefixListReference",
    ),
    "transit_gateway_association": (
        "TransitGatewayRouteTableAssociation",
        "ec2transitgateway/routeTableAssociation",
    ),
    "transit_gateway_propagation": (
        "TransitGatewayRouteTablePropagation",
        "ec2transitgateway/routeTablePropagation",
    ),
}
_KINDS = {f"{_OURS}Propagation": "propagation"} | {
    type_: kind
    for kind, (ours, module) in _TYPES.items()
    for type_ in (_OURS + ours, f"aws:{module}:{ours.removeprefix('TransitGateway')}")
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
            outputs,
            holder,
            target=target if record.get("written") else None,
            written_at=record.get("written_at", 0),
            is_leaving=is_leaving,
        )
        return
    parent = outputs.get("vpc_id") or outputs.get("transit_gateway_id")
    table = HeldTable(
        resource["id"], parent if isinstance(parent, str) else "", holder, record.get("written", "")
    )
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
