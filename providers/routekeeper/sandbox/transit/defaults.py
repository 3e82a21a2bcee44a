"""Work out which tables a gateway gives to a new attachment."""

from typing import Any, NamedTuple

_OPTIONS = {
    "DefaultRouteTableAssociation": "AssociationDefaultRouteTableId",
    "DefaultRouteTablePropagation": "PropagationDefaultRouteTableId",
}


class Defaults(NamedTuple):
    """Defaults names the table that a new attachment joins, and the one it propagates to."""

    association: str | None
    propagation: str | None


def correct_defaults(gateway: Any) -> Defaults:
    """Make moto's gateway name a default table only where that is enabled, and return both."""
    options = gateway.options
    for switch, table in _OPTIONS.items():
        if options[switch] == "enable":
            options.setdefault(table, gateway.default_route_table.id)
        else:
            options.pop(table, None)
    return Defaults(*map(options.get, _OPTIONS.values()))
