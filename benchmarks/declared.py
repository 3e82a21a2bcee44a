"""Resources in a form that every tool can take, and the ways to lay routes out in them."""

from collections.abc import Callable, Mapping
from typing import NamedTuple


class IdOf(NamedTuple):
    table_name: str


class Declared(NamedTuple):
    kind: str
    name: str
    arguments: Mapping[str, object]


# The target of each destination, by table.
Routing = dict[str, dict[str, str]]
Layout = Callable[[Routing], list[Declared]]

IDLE = "idle"


def block(number: int) -> str:
    return f"100.{64 + number // 256}.{number % 256}.0/24"


def singles(routing: Routing) -> list[Declared]:
    """Named by index."""
    arguments = (
        {
            "route_table_id": table,
            "destination_cidr_block": destination,
            "vpc_peering_connection_id": peering,
        }
        for table, routes in routing.items()
        for destination, peering in routes.items()
    )
    return [Declared("route", f"r{index}", each) for index, each in enumerate(arguments)]


def idle(routing: Routing) -> list[Declared]:
    """The engine's own cost: dynamic resources with a route's arguments, and no calls."""
    return [each._replace(kind=IDLE) for each in singles(routing)]


def maps(routing: Routing) -> list[Declared]:
    def declared(name: str, table: str) -> Declared:
        prefix = "transit_gateway_" if table.startswith("tgw-") else ""
        arguments = {f"{prefix}route_table_id": table, "routes": routing[table]}
        return Declared(f"{prefix}routes", name, arguments)

    return [declared(f"t{index}", table) for index, table in enumerate(routing)]


def packed(routing: Routing) -> list[Declared]:
    return [each._replace(arguments={**each.arguments, "packed": True}) for each in maps(routing)]
