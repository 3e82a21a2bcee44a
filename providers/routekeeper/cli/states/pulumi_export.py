"""The routing in a `pulumi stack export`."""

import json
from typing import Any

from routekeeper.cli.states.reading import Attributes, Reading
from routekeeper.ec2.kinds import SIGNATURES
from routekeeper.model.arguments import snake
from routekeeper.model.values import UNKNOWN
from routekeeper.network.holdings import HeldEntry, HeldTable, Holder
from routekeeper.rules.records import GROUP, PULUMI_FORMAT, check_format, from_line

_OURS = "pulumi-python:dynamic/routekeeper:"
_PACK = f"{_OURS}PackedRoutes"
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
_READ = {_PACK, *_TABLES, *_KINDS}
_SECRET = "4dabf18193072939515e22adb298388d"


def read(deployment: Attributes, state: str, reading: Reading) -> None:
    resources = deployment.get("resources") or []
    regions = {
        f"{each['urn']}::{each.get('id')}": each.get("inputs", {}).get("region")
        for each in resources
        if each["type"] == "pulumi:providers:aws"
    }
    # For a pack whose own note of this is encrypted. A component can ignore only its targets.
    ignoring = {each["urn"] for each in resources if each.get("ignoreChanges")}
    for each in resources:
        # An external one was only looked up, with `get`.
        if each["type"] in _READ and not each.get("external"):
            _add(each, state, regions.get(each.get("provider", "")), ignoring, reading)


def _add(
    resource: Attributes, state: str, region: object, ignoring: set[str], reading: Reading
) -> None:
    outputs = _opened(resource.get("outputs") or {}, reading)
    # Ours is secret whenever an argument is, though it is not all worth hiding.
    ours = _opened((resource.get("outputs") or {}).get("routekeeper", {}), Reading())
    record = {} if ours is UNKNOWN else ours.get("record", {})
    check_format(record.get("format", 0), PULUMI_FORMAT)
    places = (record.get("region"), outputs.get("region"), region)
    region = next((each for each in places if each and isinstance(each, str)), "")
    holder = Holder(state, resource["urn"].split("::", 3)[3], region, record.get("account", ""))
    is_leaving = bool(resource.get("delete") or resource.get("pendingReplacement"))
    if resource["type"] == _PACK:
        ignores = resource["parent"] in ignoring if ours is UNKNOWN else ours.get("ignore_target")
        _add_pack(resource["outputs"], ours, holder, reading, bool(ignores), is_leaving)
        return
    if resource["type"] in _KINDS:
        # A refresh puts drift among the arguments, but never changes what was written.
        target = "" if ours is not UNKNOWN and ours.get("ignore_target") else record.get("written")
        reading.add_entry(
            SIGNATURES[_KINDS[resource["type"]]],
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


def _add_pack(
    outputs: Attributes,
    ours: Any,
    holder: Holder,
    reading: Reading,
    ignores_targets: bool,
    is_leaving: bool,
) -> None:
    """It holds what its record has. As for a single route, a create that failed holds nothing."""
    table = outputs.get("routeTableId") or outputs["transitGatewayRouteTableId"]
    table_id, declared = _opened(table, reading), _ways(outputs["routes"], reading)
    is_incomplete = outputs["state"] == "incomplete"
    if is_incomplete and not is_leaving:
        reading.incomplete.append(holder)
    if ours is UNKNOWN:
        # One secret encrypts the whole record. Without it, nothing says which writes failed.
        reading.unread.append(holder)
        for destination, target in declared:
            known = UNKNOWN if is_incomplete else destination
            wanted = "" if ignores_targets else target
            reading.add_route(table_id, known, wanted, holder, is_leaving=is_leaving)
        return
    for secret in ours["record"].get("secrets", ()):
        reading.add_secret(secret)
    secretly_led = {destination for destination, target in declared if target in reading.secrets}
    destinations = {destination for destination, _ in declared}
    for record in (from_line(table_id, line) for line in ours["record"]["routes"]):
        # After a refresh or a failed write, the secret that was written is only in the record.
        if record.slot.key in secretly_led:
            reading.add_secret(record.written)
        wanted = "" if ignores_targets else record.written
        entry = HeldEntry(record.slot, wanted, holder, record.written_at)
        is_dropped = is_incomplete and record.slot.key not in destinations
        reading.add(entry, is_leaving=is_leaving or is_dropped)


def _ways(routes: Any, reading: Reading) -> list[tuple[Any, Any]]:
    """Each destination with its target. The keys are the user's, so they are not respelled."""
    if _SECRET in routes and (routes := _opened(routes, reading)) is UNKNOWN:
        return [(UNKNOWN, UNKNOWN)]
    if any(key.startswith(GROUP) for key in routes):
        return [way for group in routes.values() for way in _ways(group, reading)]
    ways = ((key, _opened(way, reading)) for key, way in routes.items())
    return [(w["destination"], w["target"]) if isinstance(w, dict) else (k, w) for k, w in ways]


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
