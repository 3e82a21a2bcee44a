"""Resources as Terraform's values: a configuration, a proposal and a state."""

import json

from routekeeper.model.values import UNKNOWN
from terraform_routekeeper.resources import RESOURCES
from tests.simulation.program import MAP
from tests.simulation.verdicts import Broken, Promise
from tests.simulation.world import (
    ASSOCIATION,
    ENDPOINT,
    LINKS,
    MAIN,
    PROPAGATION,
    REFERENCE,
    ROUTE,
    TABLE,
    TABLES,
    TRANSIT,
    TRANSIT_ASSOCIATION,
    TRANSIT_PROPAGATION,
    TRANSIT_TABLE,
    Slot,
    entry_slot,
    is_named,
    scenery,
)

_TABLE, _ATTACHMENT = "transit_gateway_route_table_id", "transit_gateway_attachment_id"
# By kind: its type, and the arguments for its table, its key or its user, and its target.
_KINDS = {
    ROUTE: ("route", "route_table_id", "destination", "target"),
    MAP: ("routes", "route_table_id", None, None),
    PROPAGATION: ("vpn_gateway_route_propagation", "route_table_id", "vpn_gateway_id", None),
    ENDPOINT: ("vpc_endpoint_route_table_association", "route_table_id", "vpc_endpoint_id", None),
    ASSOCIATION: ("route_table_association", "route_table_id", "subnet_id", None),
    MAIN: ("main_route_table_association", "route_table_id", "vpc_id", None),
    TABLE: ("route_table", "vpc_id", None, None),
    TRANSIT: ("transit_gateway_route", _TABLE, "destination_cidr_block", _ATTACHMENT),
    REFERENCE: ("transit_gateway_prefix_list_reference", _TABLE, "prefix_list_id", _ATTACHMENT),
    TRANSIT_PROPAGATION: ("transit_gateway_route_table_propagation", _TABLE, _ATTACHMENT, None),
    TRANSIT_ASSOCIATION: ("transit_gateway_route_table_association", _TABLE, _ATTACHMENT, None),
    TRANSIT_TABLE: ("transit_gateway_route_table", "transit_gateway_id", None, None),
}
TYPES = {kind: f"routekeeper_{name}" for kind, (name, *_) in _KINDS.items()}
_SCHEMAS = {kind: RESOURCES[name].schema for kind, name in TYPES.items()}
_ENTRY_WRITES = ("CreateRoute", "ReplaceRoute", "DeleteRoute")
_ROUTE_BLOCK = dict.fromkeys(_SCHEMAS[TABLE]["route"].type[1][1])


def config(resource, table_ids, unknown=None):
    """A table that `table_ids` lacks is unknown, and so is whatever `unknown` names."""
    _, place, key_name, way = _KINDS[resource.kind]
    table = table_ids.get(resource.table, UNKNOWN) if is_named(resource.table) else resource.table
    given = {place: UNKNOWN if unknown == "table" else table}
    entries = {k: UNKNOWN if unknown == "target" else v for k, v in resource.entries.items()}
    if resource.kind in TABLES:
        parent = scenery().parents[resource.kind]
        given = {place: parent, "owner": resource.name, "tags": resource.tags or None}
        given["adopt_id"] = resource.adopts or None
    if resource.kind == TABLE:
        gateways = [key for key in entries if key.startswith("vgw-")]
        routes = [{"cidr_block": k, "target": v} for k, v in entries.items() if k not in gateways]
        given["route"] = [_ROUTE_BLOCK | route for route in routes] or None
        given["propagating_vgws"] = gateways or None
    elif resource.kind == MAP:
        given["routes"] = entries
    elif key_name:
        given[key_name], target = next(iter(entries.items()), (resource.user, None))
        if "blackhole" in resource.entries.values():
            given["blackhole"] = True if target == "blackhole" else target
        elif way:
            given[way] = target
    given["on_conflict"] = "replace" if resource.take_over else None
    return dict.fromkeys(_SCHEMAS[resource.kind]) | given


def proposal(type_, config, prior):
    """An output keeps its last value, unless it is also an argument and is set."""
    return config | {
        name: prior[name]
        for name, part in RESOURCES[type_].schema.items()
        if prior and "computed" in getattr(part, "use", "") and config[name] is None
    }


def saved(attributes):
    """As a state file gives them back. An unknown value cannot be saved."""
    return json.loads(json.dumps(attributes, sort_keys=True))


def holds(kind, attributes):
    """Targets by slot. A set's entries go by their IDs, the keys of `records`, which stays shut."""
    _, place, key_name, way = _KINDS[kind]
    if kind in scenery().users:
        return {Slot(kind, attributes[key_name]): attributes[place]}
    slots = [entry_slot(*id_.split("_")) for id_ in attributes["records"]]
    if key_name:
        target = LINKS.get(kind) or attributes[way] or "blackhole"
        return {slot: target if slot.place == attributes[place] else None for slot in slots}
    own = {Slot(kind, attributes["id"]): attributes[place]} if kind in TABLES else {}
    targets = attributes.get("routes") or {
        block["cidr_block"]: block["target"] for block in attributes.get("route") or ()
    }
    targets = targets | dict.fromkeys(attributes.get("propagating_vgws") or (), "enabled")
    return own | {s: targets.get(s.key) if s.place == attributes["id"] else None for s in slots}


def require_consistent(planned, actual):
    """Terraform rejects a provider that changes a value which it had planned."""
    if not _fits(planned, actual):
        names = [name for name in planned if not _fits(planned[name], actual[name])]
        raise Broken(Promise.CONVERGES, f"the provider did not keep to its plan for {names}")


def require_named(prior, planned, step):
    """A set's plan shows a change to each entry that its step went on to write or delete."""
    if "states" not in planned or planned["states"] is UNKNOWN:
        return
    before = prior or {"states": {}}
    changed = {k for k, _ in before["states"].items() ^ planned["states"].items()}
    for call in (call for call in step.calls if call.action in _ENTRY_WRITES):
        table = call.params["RouteTableId"]
        key = next(v for name, v in call.params.items() if name.startswith("Destination"))
        # A change of table shows that every route leaves the one that the set had.
        if before.get("route_table_id") == table != planned.get("route_table_id"):
            continue
        is_old = f"{table}_{key}" in before.get("old_routes", ())
        if key not in changed and not (is_old and planned["old_routes"] != before["old_routes"]):
            raise Broken(Promise.CONVERGES, f"the plan hid the {call.action} of {key} in {table}")


def _fits(planned, actual):
    if isinstance(planned, dict) and isinstance(actual, dict):
        return planned.keys() == actual.keys() and all(_fits(planned[k], actual[k]) for k in actual)
    if isinstance(planned, list) and isinstance(actual, list):
        return len(planned) == len(actual) and all(map(_fits, planned, actual))
    return planned is UNKNOWN or planned == actual
