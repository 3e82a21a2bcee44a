"""What the sandbox itself adds to the latency that it is told to have."""

import time
from statistics import median, quantiles

from benchmarks.callers import Form, round_trips
from benchmarks.declared import block
from benchmarks.meter import apart
from benchmarks.results import Overhead
from benchmarks.workloads import CLEAR
from routekeeper.sandbox import Sandbox

NAME = "The sandbox's overhead"
_READS = 200


def measure(sandbox: Sandbox) -> dict[str, Overhead]:
    network = sandbox.network()
    table = sandbox.new_table(network.vpc_id)
    read = {"Action": "DescribeRouteTables", "RouteTableId.1": table}
    write = {
        "Action": "CreateRoute",
        "RouteTableId": table,
        "VpcPeeringConnectionId": network.peering_id,
    }
    transit = {
        "Action": "CreateTransitGatewayRoute",
        "TransitGatewayRouteTableId": network.new_transit_table(),
        "TransitGatewayAttachmentId": network.new_attachment(),
    }
    loads = {
        "Write the first 50 routes of a table": (_to_each(write, range(50)), 10),
        "Read a table of 50": ([read] * _READS, 10),
        "Write the next 450": (_to_each(write, range(50, 500)), 32),
        "Read a table of 500": ([read] * _READS, 10),
        "Write 10,000 routes of a transit table": (_to_each(transit, range(10_000)), 128),
    }
    sandbox.weather = CLEAR
    return {name: _overhead(sandbox, *load) for name, load in loads.items()}


def _to_each(form: Form, numbers: range) -> list[Form]:
    return [form | {"DestinationCidrBlock": block(number)} for number in numbers]


def _overhead(sandbox: Sandbox, forms: list[Form], callers: int) -> Overhead:
    began = time.process_time()
    trips = apart(round_trips, sandbox.url, forms, callers)
    added_ms = [1000 * (trip - CLEAR.latency_seconds) for trip in trips]
    return Overhead(
        callers=callers,
        median_ms=median(added_ms),
        p99_ms=quantiles(added_ms, n=100, method="inclusive")[-1],
        cpu_ms=1000 * (time.process_time() - began) / len(forms),
    )
