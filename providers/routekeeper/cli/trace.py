"""`routekeeper trace`."""

from argparse import Namespace
from dataclasses import replace

from routekeeper.cli.console import Console, print_json
from routekeeper.cli.lookup import insist, read_vpc
from routekeeper.network.prefixes import is_prefix_list
from routekeeper.network.trace import End, Hop, Trace, trace


def run(given: Namespace, console: Console) -> bool:
    found = _follow(console, given.source, given.to)
    if given.json:
        verdict = {"routed": found.is_routed, "end": found.end, "reason": found.reason}
        hops = list(map(_as_json, found.hops))
        asked = {"from": given.source, "to": given.to}
        print_json({**asked, **verdict, "hops": hops, "notes": found.notes})
    else:
        print(f"From {given.source} to {given.to}\n{found}")
    return found.is_routed


def _follow(console: Console, subnet_id: str, address: str) -> Trace:
    """Reads only what lies on the way, so each read may take the trace a hop further."""
    ec2, op = console.keeper().observer, console.operation
    subnet = insist(console, subnet_id, lambda: ec2.subnets("subnet-id", subnet_id, op()))
    vpc_id = subnet[subnet_id].vpc_id
    lists: dict[str, list[str]] = {}
    homes: dict[str, str] = {}
    snapshot = replace(read_vpc(console, vpc_id), prefix_lists=lists, homes=homes)
    while True:
        found = trace(snapshot, vpc_id, subnet_id, address)
        destinations = {d for hop in found.hops for d in snapshot.tables[hop.table_id].preferred}
        if unread := set(filter(is_prefix_list, destinations)) - lists.keys():
            lists |= {list_id: ec2.prefix_list(list_id, op()) for list_id in sorted(unread)}
            continue
        if found.end is End.HANDED_ON:
            homes |= ec2.homes(vpc_id, found.targets[-1], op())
        if found.end is not End.HANDED_ON or found.targets[-1] not in homes:
            return found


def _as_json(hop: Hop) -> dict[str, object]:
    route = hop.route and {
        "destination": hop.route.destination,
        "target": hop.route.target,
        "origin": hop.route.origin.name.lower(),
        "blackhole": hop.route.is_blackhole,
    }
    return {"subnet": hop.subnet_id, "table": hop.table_id, "main": hop.is_main, "route": route}
