"""A trace through a layout, for tests that have no EC2."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from routekeeper.model import values
from routekeeper.model.arguments import Problems
from routekeeper.model.snapshot import LOCAL, Origin, Route, RouteTable, Snapshot
from routekeeper.network.forecast import Forecast
from routekeeper.network.trace import Trace, trace


@dataclass(frozen=True)
class Surroundings:
    """What bears on a trace, and a layout does not say."""

    vpc_blocks: Sequence[str] | str
    prefix_lists: Mapping[str, Sequence[str] | str]
    gateway_subnets: Mapping[str, str]


def trace_layout(
    plan: Forecast, source: object, to: object, around: Surroundings, problems: Problems
) -> Trace:
    """`source` is a subnet's ID, or its tier and zone."""
    tiers = [table for table in plan.layout.tables if len(table.path) == 2]
    subnets = {path: plan.id(user) for table in tiers for path, user in table.serves.items()}

    def subnet(given: object) -> str:
        found = (
            subnets.get(tuple(given)) if isinstance(given, list | tuple) else plan.id(str(given))
        )
        if found is None or found not in subnets.values():
            raise ValueError(f"{given!r} is in no tier. Give a listed subnet, or (tier, zone)")
        return found

    def blocks(name: str, given: Sequence[str] | str) -> list[str]:
        listed = [given] if isinstance(given, str) else given
        return [block for each in listed if (block := problems.parsed(name, each, values.cidr))]

    subnet_id = problems.parsed("source", source, subnet)
    address = problems.parsed("to", to, values.address)
    local = [Route(each, LOCAL, Origin.LOCAL) for each in blocks("vpc_blocks", around.vpc_blocks)]
    snapshot = Snapshot(
        {LOCAL: RouteTable(LOCAL, routes=local)},
        prefix_lists={
            str(plan.id(list_id)): blocks("prefix_lists", listed)
            for list_id, listed in around.prefix_lists.items()
        },
        homes={
            str(plan.id(gateway)): str(problems.parsed("gateway_subnets", home, subnet))
            for gateway, home in around.gateway_subnets.items()
        },
    )
    problems.raise_problems()
    vpc_id = str(plan.id(plan.layout.vpc_id))
    return trace(plan.over(snapshot, vpc_id), vpc_id, str(subnet_id), str(address))
