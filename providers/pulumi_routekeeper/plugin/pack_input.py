"""Checks a pack's `routes`. The program has checked its plain values, but not its Outputs."""

from collections.abc import Callable

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin import pack_state
from pulumi_routekeeper.plugin.pack_state import DeclaredRoute
from pulumi_routekeeper.plugin.state import Props
from routekeeper.ec2.kinds import route_slot
from routekeeper.model import values
from routekeeper.model.arguments import Problems, at
from routekeeper.model.secrets import shown
from routekeeper.model.slots import Slot


def parse_routes(problems: Problems, props: Props) -> list[DeclaredRoute]:
    """Return each route in canonical form, and leave what is wrong with them in `problems`."""
    syntax = pack_state.kind_of(props).syntax

    def parsed(path: str, given: object, parse: Callable[[object], str]) -> object:
        if values.is_unset(given):
            problems.complain(path, "is empty. Give it a value")
            return None
        return given if sdk.is_unknown(given) else problems.parsed(path, given, parse)

    routes, paths = [], dict[str, str]()
    for key, destination, target in pack_state.declared_routes(props):
        path = at("routes", key)
        destination = parsed(f"{path}.destination", destination, syntax.destination)
        target = parsed(path, target, syntax.target)
        if isinstance(destination, str):
            if (first := paths.setdefault(destination, path)) != path:
                problems.complain(path, f"{first} routes {shown(destination)} too. Keep one")
            if isinstance(target, str) and (reason := syntax.refusal(destination, target)):
                problems.complain(path, reason)
        routes.append(DeclaredRoute(key, destination, target))
    return routes


def known(value: object) -> str | None:
    """Return a checked value, or None if the preview does not know it."""
    return value if isinstance(value, str) else None


def slot_of(table_id: str | None, route: DeclaredRoute) -> Slot | None:
    return (
        route_slot(table_id, route.destination) if table_id and known(route.destination) else None
    )
