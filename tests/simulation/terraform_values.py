"""Resources as Terraform's values: a configuration, a proposal and a state."""

import json

from routekeeper.model.values import UNKNOWN
from terraform_routekeeper.resources import RESOURCES
from tests.simulation.program import MAP
from tests.simulation.verdicts import Broken, Promise
from tests.simulation.world import ASSOCIATION, ROUTE, TABLE, TRANSIT, Slot, entry_slot, scenery

TYPES = {
    ROUTE: RESOURCES["routekeeper_route"],
    TRANSIT: RESOURCES["routekeeper_transit_gateway_route"],
    ASSOCIATION: RESOURCES["routekeeper_route_table_association"],
    MAP: RESOURCES["routekeeper_routes"],
    TABLE: RESOURCES["routekeeper_route_table"],
}
_COMPUTED = {
    kind: [name for name, part in type_.schema.items() if getattr(part, "use", "") == "computed"]
    for kind, type_ in TYPES.items()
}
_ROUTE_BLOCK = dict.fromkeys(TYPES[TABLE].schema["route"].type[1][1])


def config(resource, table_ids, unknown=None):
    """A table that `table_ids` lacks is unknown, and so is whatever `unknown` names."""
    is_named = resource.table.startswith(TABLE)
    table = table_ids.get(resource.table, UNKNOWN) if is_named else resource.table
    table = UNKNOWN if unknown == "table" else table
    entries = {k: UNKNOWN if unknown == "target" else v for k, v in resource.entries.items()}
    key, target = next(iter(entries.items()), (None, None))
    if resource.kind == TABLE:
        gateways = [key for key in entries if key.startswith("vgw-")]
        routes = [{"cidr_block": k, "target": v} for k, v in entries.items() if k not in gateways]
        given = {
            "vpc_id": scenery().vpc,
            "owner": resource.name,
            "tags": resource.tags or None,
            "route": [_ROUTE_BLOCK | route for route in routes] or None,
            "propagating_vgws": gateways or None,
        }
    elif resource.kind == TRANSIT:
        is_blackhole = "blackhole" in resource.entries.values()
        way = "blackhole" if is_blackhole else "transit_gateway_attachment_id"
        given = {
            "transit_gateway_route_table_id": table,
            "destination_cidr_block": key,
            way: True if target == "blackhole" else target,
        }
    else:
        given = {"route_table_id": table} | {
            ROUTE: {"destination": key, "target": target},
            ASSOCIATION: {"subnet_id": resource.user},
            MAP: {"routes": entries},
        }[resource.kind]
    given["on_conflict"] = "replace" if resource.take_over else None
    return dict.fromkeys(TYPES[resource.kind].schema) | given


def proposed(kind, config, prior):
    return config | {name: prior[name] for name in _COMPUTED[kind]} if prior else config


def saved(attributes):
    """As a state file gives them back. An unknown value cannot be saved."""
    return json.loads(json.dumps(attributes, sort_keys=True))


def holds(kind, attributes):
    """Targets by slot. A set's entries go by their IDs, the keys of `records`, which stays shut."""
    if kind == ASSOCIATION:
        return {Slot(kind, attributes["subnet_id"]): attributes["route_table_id"]}
    targets = attributes.get("routes") or {
        block["cidr_block"]: block["target"] for block in attributes.get("route") or ()
    }
    slots = [entry_slot(*id_.split("_")) for id_ in attributes["records"]]
    own = {Slot(TABLE, attributes["id"]): attributes["vpc_id"]} if kind == TABLE else {}
    if kind in (ROUTE, TRANSIT):
        target = attributes.get("target") or attributes.get("transit_gateway_attachment_id")
        return dict.fromkeys(slots, target or "blackhole")
    targets = targets | dict.fromkeys(attributes.get("propagating_vgws") or (), "enabled")
    return own | {s: targets.get(s.key) if s.place == attributes["id"] else None for s in slots}


def require_consistent(planned, actual):
    """Terraform rejects a provider that changes a value which it had planned."""
    if not _fits(planned, actual):
        names = [name for name in planned if not _fits(planned[name], actual[name])]
        raise Broken(Promise.CONVERGES, f"the provider did not keep to its plan for {names}")


def _fits(planned, actual):
    if isinstance(planned, dict) and isinstance(actual, dict):
        return planned.keys() == actual.keys() and all(_fits(planned[k], actual[k]) for k in actual)
    if isinstance(planned, list) and isinstance(actual, list):
        return len(planned) == len(actual) and all(map(_fits, planned, actual))
    return planned is UNKNOWN or planned == actual
