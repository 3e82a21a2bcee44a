"""Turns the program's resources into what Pulumi registers: names, URNs and inputs."""

from dataclasses import replace

from pulumi_routekeeper.components import names
from pulumi_routekeeper.layout.routes import RouteLayout
from pulumi_routekeeper.plugin import pack_state, report
from pulumi_routekeeper.plugin.inline import child_name
from pulumi_routekeeper.plugin.markers import MARKER
from pulumi_routekeeper.plugin.stack_state import MARKER_SUFFIX
from pulumi_routekeeper.plugin.state import IN_LAYOUT, METADATA
from tests.simulation.program import MAP, MAPS, ROUTES, TRANSIT_MAP
from tests.simulation.world import (
    ASSOCIATION,
    ENDPOINT,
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
    entry_slot,
    scenery,
)

_TABLE, _ATTACHMENT = "transitGatewayRouteTableId", "transitGatewayAttachmentId"
# By kind: the provider's name for it, and the properties for its place, its key and its target.
_KINDS = {
    ROUTE: ("route", "routeTableId", "destination", "target"),
    PROPAGATION: ("propagation", "routeTableId", "gatewayId", None),
    ENDPOINT: ("endpoint_association", "routeTableId", "vpcEndpointId", None),
    ASSOCIATION: ("association", "subnetId", None, "routeTableId"),
    MAIN: ("main_association", "vpcId", None, "routeTableId"),
    TABLE: ("route_table", "vpcId", None, None),
    TRANSIT: ("transit_gateway_route", _TABLE, "destinationCidrBlock", _ATTACHMENT),
    REFERENCE: ("prefix_list_reference", _TABLE, "prefixListId", _ATTACHMENT),
    TRANSIT_PROPAGATION: ("transit_gateway_propagation", _TABLE, _ATTACHMENT, None),
    TRANSIT_ASSOCIATION: ("transit_gateway_association", _ATTACHMENT, None, _TABLE),
    TRANSIT_TABLE: ("transit_gateway_route_table", "transitGatewayId", None, None),
    MAP: ("packed_routes", "routeTableId", None, None),
    TRANSIT_MAP: ("packed_transit_gateway_routes", _TABLE, None, None),
}
# The types that Routekeeper looks for in state. Any other goes by its kind.
_TYPES = {TABLE: "RouteTable", MARKER: "RoutesWritten", **dict.fromkeys(MAPS, "PackedRoutes")}
_COMPONENT_TYPES = {
    MAP: "routekeeper:index:Routes",
    TRANSIT_MAP: "routekeeper:index:TransitGatewayRoutes",
    TABLE: "routekeeper:index:VpcRouting",
}
_URN_START = "urn:pulumi:a::a::"


def units_of(resource):
    """Return what the engine registers for a resource of the program, apart from a component.

    A map or a table has a child for each entry, or a pack and its marker for all its routes.
    """
    if resource.kind not in (*MAPS, TABLE):
        return [replace(resource, in_component=False, packed=False)]
    in_layout = resource.in_component and resource.kind == TABLE
    parent = replace(resource, in_component=in_layout, parent_kind=resource.kind)
    kinds = {key: entry_slot(parent.table, key).kind for key in parent.entries}
    packed = {k: t for k, t in parent.entries.items() if parent.is_pack and kinds[k] in ROUTES}
    children = [
        replace(
            parent,
            name=f"{parent.name}/{key if kinds[key] in ROUTES else 'propagation'}",
            kind=kinds[key],
            entries={key: target},
        )
        for key, target in parent.entries.items()
        if key not in packed
    ]
    if packed:
        name, kind = pack_name(parent), parent.kind if parent.kind in MAPS else MAP
        children.append(replace(parent, name=name, kind=kind, entries=packed))
        children.append(replace(parent, name=marker_name(name), kind=MARKER, entries={}))
    if parent.kind in MAPS:
        return children
    return [replace(parent, entries={}, packed=False, parent_kind=None), *children]


def pack_name(component):
    return f"{component.name}/routes"


def marker_name(pack):
    return pack + MARKER_SUFFIX


def depends_on(unit, other):
    return unit.needs(other) or unit.name == marker_name(other.name)


def is_inline(unit):
    """Tell whether the unit is a `RouteTable`'s child, which is forgotten with its table."""
    return unit.parent_kind == TABLE and not unit.in_component


def children_of(component):
    """Describe a component's routes as the shipped components do."""
    routes = [
        RouteLayout(key, target)
        for key, target in component.entries.items()
        if entry_slot(component.table, key).kind in ROUTES
    ]
    owner = _owner_name(component.name, in_layout=component.kind == TABLE)
    return names.Children({owner: routes}, component.packed)


def component_urn(component):
    return f"{_URN_START}{_COMPONENT_TYPES[component.kind]}::{component.name}"


def urn(unit):
    owner, _, child = unit.name.partition("/")
    name = _owner_name(owner, in_layout=unit.in_component)
    if child:
        name = child_name(name, min(unit.entries) if unit.kind == PROPAGATION else child)
    if is_inline(unit):
        parent_type = _type(TABLE)
    else:
        parent_type = _COMPONENT_TYPES.get(TABLE if unit.in_component else unit.parent_kind)
    types = filter(None, (parent_type, _type(unit.kind)))
    return f"{_URN_START}{'$'.join(types)}::{name}"


def inputs(unit, table_ids):
    """Return what the program gives the engine. A table that the run left out has no ID."""
    table_ids = {unit.table: ""} | table_ids
    if unit.kind == MARKER:
        pack = replace(unit, name=unit.name.removesuffix(MARKER_SUFFIX), kind=MAP)
        table_id = table_ids[unit.table] or unit.table
        return {METADATA: {"kind": MARKER, "pack": urn(pack)}, "table": table_id}
    kind, place, key, way = _KINDS[unit.kind]
    props = {METADATA: {"kind": kind} | ({IN_LAYOUT: True} if unit.in_component else {})}
    if unit.kind in TABLES:
        tags = {"tags": unit.tags} if unit.tags else {}
        adopts = {"adoptId": unit.adopts} if unit.adopts else {}
        return props | {place: scenery().parents[unit.kind]} | tags | adopts
    (slot, target), *_ = unit.wants(table_ids).items()
    props |= {place: slot.place} | ({key: slot.key} if key else {})
    if unit.is_pack:
        props |= {"routes": dict(unit.entries)}
    elif way:
        props |= {"blackhole": True} if target == "blackhole" else {way: target}
    return props | ({"onConflict": "replace"} if unit.take_over else {})


def holds(unit, outputs, table_ids):
    """Return the target of each slot in a unit's outputs, after a write that may have failed."""
    if unit.is_pack:
        return _targets(pack_state.records_of(outputs))
    wants = unit.wants(table_ids)
    has_a_choice = unit.kind != MARKER and _KINDS[unit.kind][-1]
    return dict.fromkeys(wants, report.declaration_of(outputs).target) if has_a_choice else wants


def dropped_routes(pack_outputs):
    """Return the routes that a pack lists as dropped, by the ID of their marker."""
    dropped = pack_state.load(pack_outputs).dropped
    return {marker_id: _targets(records) for marker_id, records in dropped.items()}


def _targets(records):
    return {entry_slot(each.slot.place, each.slot.key): each.target for each in records}


def _owner_name(name, *, in_layout):
    return names.part(name, "tier") if in_layout else name


def _type(kind):
    return f"pulumi-python:dynamic/routekeeper:{_TYPES.get(kind, kind)}"
