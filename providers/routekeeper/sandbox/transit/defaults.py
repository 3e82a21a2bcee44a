"""The tables that a gateway gives to a new attachment."""

from typing import Any, NamedTuple

_OPTIONS = {
    "DefaultRouteTableAssociation": "AssociationDefaultRouteTableId",
    "DefaultRouteTablePropagation": "PropagationDefaultRouteTableId",
}


class Defaults(NamedTuple):
    association: str | None
    propagation: str | None


def settle_defaults(gateway: Any) -> Defaults:
    """Also corrects moto's gateway, which names a default table even where that is disabled."""
    options = gateway.options
    for switch, table in _OPTIONS.items():
        if options[switch] == "enable":
            options.setdefault(table, gateway.default_route_table.id)
        else:
            options.pop(table, None)
    return Defaults(*map(options.get, _OPTIONS.values()))
