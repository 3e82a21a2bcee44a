from random import Random

import pytest

from routekeeper.ec2.connection import AwsConfig
from routekeeper.model.slots import Want
from routekeeper.rules.tables import TableWant
from routekeeper.run import Run
from routekeeper.sandbox import Sandbox, VirtualClock, Weather


class Bench:
    """The rules against a sandbox on a virtual clock, with no engine and no HTTP."""

    def __init__(self, network, seed=0):
        self.vpc = network.vpc_id
        self.clock = VirtualClock()
        self.sandbox = Sandbox(seed=seed, clock=self.clock)
        self.truth = self.sandbox.truth
        self.said = []
        self._random = Random(seed)
        self.table = self.sandbox.new_table(self.vpc)
        self.weather()
        self.next_run()

    def weather(self, **conditions):
        self.sandbox.weather = Weather(**{"latency_seconds": 0.1} | conditions)

    def next_run(self, *, after_seconds=1, **options):
        """Start a command, with a fresh ledger and an empty log of calls."""
        self.clock.sleep(after_seconds)
        self.sandbox.calls.clear()
        self.run = Run(
            clock=self.clock, random=self._random, connect=self.sandbox.connect, **options
        )
        scope = self.run.scope(AwsConfig())
        self.slots, self.tables = scope.slots, scope.tables
        self._began = self.clock.now()

    def settle(self):
        self.next_run(after_seconds=self.run.settings.settle_seconds + 1)

    @property
    def seconds(self):
        return self.clock.now() - self._began

    @property
    def actions(self):
        return [call.action for call in self.sandbox.calls]

    def op(self, seconds=None):
        return self.run.operation(self.said.append, seconds)

    def create(self, slot, target, owner="a", seconds=None, **options):
        return self.slots.create(Want(slot, target, owner, **options), self.op(seconds))

    def read(self, record, **options):
        return self.slots.read(record, self.op(), **options)

    def update(self, record, target, **options):
        return self.slots.update(record, Want(record.slot, target, "a", **options), self.op())

    def delete(self, record, owner="a"):
        self.slots.delete(record, owner, self.op())

    def create_table(self, owner="a", tags=None, adopt_id=None, seconds=None):
        return self.tables.create(
            TableWant(self.vpc, tags or {}, owner, adopt_id), self.op(seconds)
        )

    def update_table(self, record, owner="a", tags=None):
        return self.tables.update(record, TableWant(self.vpc, tags or {}, owner), self.op())


@pytest.fixture(scope="package")
def network():
    """One for all these tests: moto keeps it, while each sandbox has its own routing."""
    with Sandbox() as sandbox:
        yield sandbox.network()


@pytest.fixture
def bench(network):
    return Bench(network)
