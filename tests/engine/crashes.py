"""`kill -9` of the real CLI and its children at seeded points: python -m tests.engine.crashes"""

import argparse
from collections import Counter
from itertools import count
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory, mkdtemp
from threading import Timer

from pulumi.automation import CommandError

from pulumi_routekeeper import (
    MainRouteTableAssociation,
    RouteTable,
    RouteTableAssociation,
    TransitGatewayRoute,
)
from pulumi_routekeeper.testing import LocalStack
from routekeeper.sandbox import Sandbox, Weather
from tests.engine.support import ANYWHERE, kill_at, kill_engine

# The fewest calls that each command makes for this program.
CALLS = {"up": 15, "destroy": 8}


class CrashSite:
    """Two tables with every kind of slot, and what EC2 must hold with and without them."""

    def __init__(self, sandbox, stack):
        self.sandbox, self.stack = sandbox, stack
        network = sandbox.network()
        self.vpc, self.vgw = network.vpc_id, network.vpn_gateway_id
        self.subnets = [network.new_subnet(), network.new_subnet()]
        self.routes = {ANYWHERE: network.nat_gateway_id, "10.9.0.0/16": network.peering_id}
        self.transit = network.new_transit_table()
        self.original = sandbox.truth.main_table(self.vpc)

    def program(self):
        routes = [{"destination": key, "target": target} for key, target in self.routes.items()]
        for subnet in self.subnets:
            table = RouteTable(subnet, vpc_id=self.vpc, routes=routes, propagating_vgws=[self.vgw])
            RouteTableAssociation(f"{subnet}-a", route_table_id=table.id, subnet_id=subnet)
        MainRouteTableAssociation("main", route_table_id=table.id, vpc_id=self.vpc)
        TransitGatewayRoute(
            "sink",
            transit_gateway_route_table_id=self.transit,
            destination_cidr_block=ANYWHERE,
            blackhole=True,
            # The stack did not create this table, so a killed run's route there looks hand-made.
            delete_adopted=True,
        )

    def up(self, **options):
        self.stack.up(self.program, **options)

    def crash(self, command, call_number, delay_seconds=0):
        """Kill `command` as EC2 applies its nth call, or a moment later. Tell whether it died."""
        numbers, timer = count(1), Timer(delay_seconds, kill_engine)

        def is_the_moment(_):
            reached = next(numbers) == call_number
            if reached and delay_seconds:
                timer.start()
            return reached and not delay_seconds

        kill_at(self.sandbox, is_the_moment)
        try:
            command()
        except CommandError:
            return True
        finally:
            timer.cancel()
            self.stack.automation.cancel()  # removes the dead run's lock
        return False

    def assert_deployed(self):
        truth, resources = self.sandbox.truth, self.stack.resources
        tables = {subnet: resources[subnet]["id"] for subnet in self.subnets}
        assert len(resources) == 12
        assert set(truth.tables(self.vpc)) == {self.original, *tables.values()}
        assert truth.associations(self.vpc) == tables
        assert truth.main_table(self.vpc) == tables[self.subnets[-1]]
        assert truth.routes(self.transit) == {ANYWHERE: "blackhole"}
        for table in tables.values():
            assert (truth.routes(table), truth.propagating(table)) == (self.routes, {self.vgw})

    def assert_empty(self):
        truth = self.sandbox.truth
        assert truth.tables(self.vpc) == [truth.main_table(self.vpc)] == [self.original]
        assert truth.routes(self.transit) == {}
        assert self.stack.resources == {}


def soak(kills, seed):
    random, died = Random(seed), Counter()
    with Sandbox(Weather(latency_seconds=0.02), seed=seed) as sandbox, TemporaryDirectory() as work:
        while died.total() < kills:
            site = CrashSite(sandbox, LocalStack(sandbox, Path(mkdtemp(dir=work))))
            steps = [
                ("up", site.up, site.assert_deployed),
                ("destroy", site.stack.destroy, site.assert_empty),
            ]
            for name, command, check in steps:
                point = (
                    random.randint(1, CALLS[name]),
                    random.choice([0, random.uniform(0.005, 0.1)]),
                )
                died[name] += site.crash(command, *point)
                print(f"{died.total()}: {name}, call {point[0]} + {point[1]:.3f} s", flush=True)
                command()
                check()
    return died


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    print(f"Nothing leaked or lost after these kills: {dict(soak(**vars(parser.parse_args())))}")
