"""Reads what pulumi-aws has stored for its routing resources."""

from pulumi_routekeeper.plugin.state import Props, arguments_of
from routekeeper.ec2.kinds import RESOURCE_SIGNATURES
from routekeeper.ec2.kinds.propagation import PROPAGATION
from routekeeper.ec2.kinds.route import INLINE_ROUTE_NAMES, ROUTE
from routekeeper.ec2.tables import TABLE_SIGNATURES
from routekeeper.model.arguments import Arguments
from routekeeper.model.slots import Slot

SLOT_TYPES = {each.pulumi_aws_type: each for each in RESOURCE_SIGNATURES if each.pulumi_aws_type}
# pulumi-aws deletes a table of one of these types when its resource goes.
OWNED_TABLE_TYPES = {each.pulumi_aws_type: each for each in TABLE_SIGNATURES.values()}
TABLE_TYPES = {
    *OWNED_TABLE_TYPES,
    *(type_ for each in TABLE_SIGNATURES.values() for type_ in each.other_aws_types),
}


def slot_of(type_: str, outputs: Props) -> Slot | None:
    """Return the slot of a route, an association or a propagation."""
    return SLOT_TYPES[type_].read(Arguments(arguments_of(outputs))).slot


def inline_slots(table_id: str, outputs: Props) -> dict[str, set[Slot]]:
    """Return the slots in each of a table's two lists. A list that is not known is left out."""
    found: dict[str, list[Slot | None]] = {}
    in_table = {"route_table_id": table_id}
    if isinstance(routes := outputs.get("routes"), list):
        given = (in_table | _route_arguments(route) for route in routes)
        found["routes"] = [ROUTE.read(Arguments(each)).slot for each in given]
    if isinstance(gateways := outputs.get("propagatingVgws"), list):
        given = (in_table | {"gateway_id": gateway} for gateway in gateways)
        found["propagating_vgws"] = [PROPAGATION.read(Arguments(each)).slot for each in given]
    return {name: set(filter(None, slots)) for name, slots in found.items() if all(slots)}


def _route_arguments(route: object) -> Props:
    fields = arguments_of(route) if isinstance(route, dict) else {}
    return {INLINE_ROUTE_NAMES.get(name, name): value for name, value in fields.items()}
