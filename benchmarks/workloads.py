"""The same routes through each tool, and the sandbox's own overhead."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from statistics import mean
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from benchmarks.contenders import Contender, Declared
from benchmarks.measure import Cost, measure
from routekeeper.sandbox import Network, Sandbox, Weather

CLEAR = Weather(latency_seconds=0.1)


@dataclass(frozen=True)
class Workload:
    routes: int
    commands: tuple[str, ...]
    weather: Weather = CLEAR


WORKLOADS = {
    "start-up (1 route)": Workload(1, ("up",)),
    "100 routes": Workload(100, ("up", "refresh", "destroy")),
    "100 routes, 5 s lag": Workload(
        100, ("up", "destroy"), replace(CLEAR, replica_lag_seconds=(5,))
    ),
    "200 routes, throttled": Workload(200, ("up",), replace(CLEAR, write_bucket=(50, 5))),
    "1,000 routes": Workload(1000, ("up", "refresh")),
}


def block(number: int) -> str:
    return f"100.{64 + number // 256}.{number % 256}.0/24"


def route(number: int, table: str, destination: str, peering: str) -> Declared:
    arguments = {
        "route_table_id": table,
        "destination_cidr_block": destination,
        "vpc_peering_connection_id": peering,
    }
    return Declared("route", f"r{number}", arguments)


def run(workload: Workload, sandbox: Sandbox, network: Network, tool: Contender) -> dict[str, Cost]:
    tables = [sandbox.new_table(network.vpc_id) for _ in range(2)]
    tool.declare(
        [route(n, tables[n % 2], block(n), network.peering_id) for n in range(workload.routes)]
    )
    sandbox.weather = workload.weather
    costs = {}
    for command in workload.commands:
        sandbox.catch_up()
        costs[command] = measure(sandbox, getattr(tool, command))
    return costs


def sandbox_round_trips(sandbox: Sandbox, network: Network) -> dict[str, int]:
    """Mean milliseconds a call with ten callers, where an ideal sandbox would take the latency."""
    table, peering = sandbox.new_table(network.vpc_id), network.peering_id
    sandbox.weather = CLEAR

    def timed(form: dict[str, str]) -> float:
        signed = {"Authorization": "AWS4-HMAC-SHA256 Credential=sandbox/1/us-east-1/ec2/"}
        began = time.perf_counter()
        with urlopen(Request(sandbox.url, urlencode(form).encode(), signed)) as reply:
            reply.read()
        return time.perf_counter() - began

    def mean_ms(forms: list[dict[str, str]]) -> int:
        with ThreadPoolExecutor(10) as callers:
            return round(1000 * mean(callers.map(timed, forms)))

    create = {"Action": "CreateRoute", "RouteTableId": table, "VpcPeeringConnectionId": peering}
    describe = {"Action": "DescribeRouteTables", "RouteTableId.1": table}
    trips = {}
    for first, size in [(0, 50), (50, 500)]:
        writes = [create | {"DestinationCidrBlock": block(n)} for n in range(first, size)]
        trips[f"write, up to {size} routes"] = mean_ms(writes)
        trips[f"read of {size} routes"] = mean_ms([describe] * 100)
    return trips
