"""`routekeeper trace`."""

from argparse import Namespace

from routekeeper.cli.console import Console, print_json
from routekeeper.cli.live_view import LiveView
from routekeeper.cli.lookup import insist, read_vpc
from routekeeper.network.trace import Trace, trace
from routekeeper.network.view import Place
from routekeeper.network.walk import Hop


def run(given: Namespace, console: Console) -> bool:
    ec2, source = console.driver().observer, given.source
    subnets = insist(console, source, lambda: ec2.subnets("subnet-id", source, console.operation()))
    vpc_id = subnets[source].vpc_id
    atlas = LiveView(console, vpc_id, read_vpc(console, vpc_id))
    found = trace(atlas, Place(vpc_id, source), given.to)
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
