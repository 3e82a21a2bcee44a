"""The EC2 of one history, and the weather that it can have."""

from contextlib import contextmanager
from functools import cache
from itertools import count
from types import SimpleNamespace
from typing import NamedTuple

from moto.moto_api._internal import mock_random

from routekeeper.sandbox import Sandbox, VirtualClock

# No other test has VPCs here, so a history runs alike alone and in the whole suite.
REGION = "eu-north-1"
SETTLE_SECONDS = 600
LATENCY_SECONDS = 0.1
OWNER_TAG = "routekeeper:owner"
PULUMI, TERRAFORM = "pulumi", "terraform"

# The kinds of slot, as the sandbox's history names them.
ROUTE, TRANSIT, PROPAGATION = "route", "transit route", "propagation"
ASSOCIATION, MAIN, TABLE, TAG = "association", "main association", "table", "tag"
TRANSIT_TABLE, TRANSIT_ASSOCIATION = "transit table", "transit association"
TRANSIT_PROPAGATION, REFERENCE, ENDPOINT = "transit propagation", "reference", "endpoint"
TABLES = (TABLE, TRANSIT_TABLE)
TRANSIT_KINDS = (TRANSIT, REFERENCE, TRANSIT_PROPAGATION, TRANSIT_ASSOCIATION, TRANSIT_TABLE)
# The kinds that have only one target, and the history's word for it.
LINKS = {PROPAGATION: "enabled", TRANSIT_PROPAGATION: "enabled", ENDPOINT: "associated"}
_KINDS_BY_KEY = {"vgw": PROPAGATION, "tgw": TRANSIT_PROPAGATION, "pl": REFERENCE, "vpce": ENDPOINT}

# Picked once a history, or what writes had seen could turn new again.
CLIMATE = {
    "new_table_seconds": (0, 0, 3, 25),
    "new_entry_seconds": (0, 0, 3, 25),
    "identical_create": ("refused", "accepted"),
    "other_answers": (False, True),
}
WEATHER = {
    "replica_lag_seconds": ((0,), (0,), (0, 2), (5,), (0, 90), (90,), (0, 30, 590), (590,)),
    "throttle_chance": (0, 0, 0, 0.2, 0.6),
    "write_bucket": (None, None, None, (1, 0.5)),
    "lost_reply_chance": (0, 0, 0, 0.2, 0.6),
    "foreign_reply_chance": (0, 0, 0, 0.2),
    "late_write_chance": (0, 0, 0, 0, 0, 0.15),
    "late_write_seconds": (0.3, 2, 40),
    "pending_seconds": (0, 0, 8),
    "disassociating_seconds": (0, 2, 12),
    "search_cut_off": (None, 1),
    "routes_per_table": (500, 500, 500, 500, 500, 2),
}


class Slot(NamedTuple):
    kind: str
    place: str
    key: str = ""

    def __str__(self):
        return " ".join(("the", self.kind, self.place, self.key)).strip()


def engine_of(seed):
    return TERRAFORM if seed % 2 else PULUMI


def is_named(table):
    """Whether it is the name of a table in the program, and not an ID."""
    return "rtb-" not in table


def entry_slot(table, key):
    route = TRANSIT if table.startswith(("tgw-", "transit")) else ROUTE
    return Slot(_KINDS_BY_KEY.get(key.partition("-")[0], route), table, key)


def targets_for(kind, key):
    if kind in LINKS:
        return [LINKS[kind]]
    if kind == ROUTE:
        return scenery().appliances if key == scenery().vpc_block else scenery().gateways
    return [*scenery().attachments, "blackhole"]


@contextmanager
def _fixed_ids(ec2):
    """Make moto draw the same IDs in every process, as their order decides the order of calls."""
    ec2.describe_vpcs()  # moto draws many IDs when it opens a region
    before, numbers = mock_random.getstate(), count()
    ec2.meta.events.register("before-call", lambda **_: mock_random.seed(next(numbers)))
    try:
        yield
    finally:
        mock_random.setstate(before)


@cache
def scenery():
    """Made once: moto keeps it for the process, and no history changes it."""
    with Sandbox(region=REGION) as sandbox, _fixed_ids(sandbox.ec2):
        network = sandbox.network()
        # Few of everything, so that declarations collide.
        subnets = [network.subnet_id, network.new_subnet(), network.new_subnet()]
        attachments = [network.new_attachment(), network.new_attachment()]
        hub = network.transit_gateway_id
        return SimpleNamespace(
            vpc=network.vpc_id,
            vpc_block=network.cidr,
            subnets=subnets,
            attachments=attachments,
            gateways=[network.internet_gateway_id, network.nat_gateway_id, network.peering_id],
            appliances=[network.new_interface(), network.new_interface()],
            default_table=sandbox.truth.default_transit_table(hub),
            transit_table=network.new_transit_table(),
            parents={TABLE: network.vpc_id, TRANSIT_TABLE: hub},
            users={ASSOCIATION: subnets, MAIN: [network.vpc_id], TRANSIT_ASSOCIATION: attachments},
            keys={
                ROUTE: ["0.0.0.0/0", "10.8.0.0/16", "10.9.0.0/16", network.cidr],
                TRANSIT: ["0.0.0.0/0", "10.8.0.0/16", "2001:db8::/56"],
                PROPAGATION: [network.vpn_gateway_id],
                TRANSIT_PROPAGATION: attachments,
                REFERENCE: [network.new_prefix_list("10.7.0.0/16")],
                ENDPOINT: [network.new_gateway_endpoint()],
            },
        )


class World:
    def __init__(self, seed):
        self.clock = VirtualClock()
        self.sandbox = Sandbox(seed=seed, clock=self.clock, region=REGION)
        self.first_main_table = self.sandbox.truth.main_table(scenery().vpc)
        # Tables that the program uses but does not manage.
        self.shared_tables = {
            TABLE: [self.sandbox.new_table(scenery().vpc) for _ in range(2)],
            TRANSIT_TABLE: [scenery().transit_table, scenery().default_table],
        }
