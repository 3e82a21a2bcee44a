"""The names of components' children. State stores them, so they are permanent.

A tier, zone or route name may hold "-" but never a bracket, so no two children's names can meet.
"""

from pulumi_routekeeper.plugin.inline import child_name
from routekeeper.network.route_layout import LaidRoute


def part(owner: str, *path: str) -> str:
    return owner + "".join(f"[{each}]" for each in path)


def route(owner: str, laid: LaidRoute) -> str:
    return part(owner, laid.name) if laid.name else child_name(owner, str(laid.destination))


def association(table: str) -> str:
    return child_name(table, "association")


def propagation(table: str) -> str:
    return child_name(table, "propagation")
