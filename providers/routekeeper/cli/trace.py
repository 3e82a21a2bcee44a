"""Runs `routekeeper trace`, which follows a packet through the tables in EC2."""

from argparse import Namespace

from routekeeper.cli.console import Console, print_json
from routekeeper.cli.live_view import LiveView
from routekeeper.cli.lookup import require_subnet, require_vpc
from routekeeper.network.trace import Trace, trace
from routekeeper.network.view import Place
from routekeeper.network.walk import Hop


def run(given: Namespace, console: Console) -> bool:
    """Print the trace, and return whether the packet is routed."""
    source = given.source
    vpc_id = require_subnet(console, source).vpc_id
    view = LiveView(console, vpc_id, require_vpc(console, vpc_id))
    found = trace(view, Place(vpc_id, source), given.to)
    if given.json:
        back = list(map(_as_json, found.back))
        print_json({"from": source, **_as_json(found), "back": back, "notes": found.notes})
    else:
        print(f"From {source} to {given.to}\n{found}")
    return found.is_routed


def _as_json(found: Trace) -> dict[str, object]:
    verdict = {"routed": found.is_routed, "end": found.end, "reason": found.reason}
    return {"to": found.address, **verdict, "hops": list(map(_hop_as_json, found.hops))}


def _hop_as_json(hop: Hop) -> dict[str, object]:
    route = hop.route and {
        "destination": hop.route.destination,
        "target": hop.route.target,
        "origin": hop.route.origin.name.lower(),
        "blackhole": hop.route.is_blackhole,
    }
    return {"from": hop.source, "table": hop.table_id, "main": hop.is_main, "route": route}
