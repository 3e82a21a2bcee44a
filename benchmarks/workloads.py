"""What is measured: each piece of work, and the commands that each tool runs on it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from benchmarks.contenders import Factory, OnOpenTofu, OnPulumi, OnTerraform, Peer
from benchmarks.declared import Layout, idle, maps, packed, singles
from routekeeper.sandbox import Weather

CLEAR = Weather(latency_seconds=0.1)
BUCKET_SIZE, BUCKET_REFILL = 50, 5

UP, PREVIEW, REFRESH, ADD = "up", "preview", "refresh", "add one route"


class Tool(NamedTuple):
    name: str
    contender: Factory
    layout: Layout


PACKED = Tool("Pulumi, packed", OnPulumi, packed)
UNPACKED = Tool("Pulumi, single routes", OnPulumi, singles)
IDLE = Tool("Pulumi, idle resources", OnPulumi, idle)
TOFU_MAPS = Tool("OpenTofu, maps", OnOpenTofu, maps)
TOFU_SINGLES = Tool("OpenTofu, single routes", OnOpenTofu, singles)
TERRAFORM_MAPS = Tool("Terraform, maps", OnTerraform, maps)
TERRAFORM_SINGLES = Tool("Terraform, single routes", OnTerraform, singles)
PEER = Tool("The peer", Peer, singles)


@dataclass(frozen=True)
class Work:
    name: str
    routes: int
    tables: int
    commands: Mapping[Tool, tuple[str, ...]]
    weather: Weather = CLEAR
    is_transit: bool = False


def _up(*tools: Tool) -> dict[Tool, tuple[str, ...]]:
    return dict.fromkeys(tools, (UP,))


START_UP = Work(
    "Start-up: one route",
    routes=1,
    tables=1,
    commands={PACKED: (UP, PREVIEW, ADD), **_up(UNPACKED, TOFU_MAPS, TERRAFORM_MAPS, PEER)},
)
THOUSAND = Work(
    "1,000 routes in 20 tables",
    routes=1000,
    tables=20,
    commands={
        PACKED: (UP, PREVIEW, REFRESH, ADD),
        UNPACKED: (UP, REFRESH),
        IDLE: (UP,),
        TOFU_MAPS: (UP, REFRESH),
        **_up(TERRAFORM_MAPS, TOFU_SINGLES, TERRAFORM_SINGLES),
        PEER: (UP, REFRESH),
    },
)
LAGGING = Work(
    "100 routes, reads 5 s behind",
    routes=100,
    tables=2,
    commands=_up(PACKED, PEER),
    weather=replace(CLEAR, replica_lag_seconds=(5,)),
)
THROTTLED = Work(
    "200 routes against EC2's token bucket",
    routes=200,
    tables=2,
    commands=_up(PACKED, UNPACKED),
    weather=replace(CLEAR, write_bucket=(BUCKET_SIZE, BUCKET_REFILL)),
)
TRANSIT, LARGE_TRANSIT = (
    Work(f"{routes:,} transit routes in one table", routes, 1, _up(PACKED), is_transit=True)
    for routes in (1000, 10_000)
)
WORKS = (START_UP, THOUSAND, LAGGING, THROTTLED, TRANSIT, LARGE_TRANSIT)
