from random import Random
from types import SimpleNamespace

import pytest

from routekeeper.ec2.connection import AwsConfig
from routekeeper.model.signatures import Declaration
from routekeeper.model.slots import Slot
from routekeeper.model.tables import DesiredTable, owner_tag
from routekeeper.rules.plan import Declared, Stored, plan
from routekeeper.run import Run
from routekeeper.sandbox import Sandbox, VirtualClock, Weather
from routekeeper.timing.clock import InterruptibleClock
from tests.rules.intent import FixedIntent

BLOCK = "10.9.0.0/16"


class CtrlC(InterruptibleClock):
    """A virtual clock that can be interrupted."""

    def __init__(self, virtual):
        self.announced = []
        super().__init__(self.announced.append)
        self.uninterrupted, self.now = virtual, virtual.now

    def sleep(self, seconds):
        super().sleep(0)
        self.uninterrupted.sleep(seconds)


class Bench:
    """The rules against a sandbox on a virtual clock, with no engine and no HTTP."""

    def __init__(self, network, seed=0, *, created_every_table=True):
        self.created_every_table = created_every_table
        self.vpc = network.vpc_id
        self.clock = VirtualClock()
        self.sandbox = Sandbox(seed=seed, clock=self.clock)
        self.truth = self.sandbox.truth
        self.said, self.climate = [], {"latency_seconds": 0.1}
        self._random = Random(seed)
        self.table = self.sandbox.new_table(self.vpc)
        self.weather()
        self.next_run()

    def weather(self, **conditions):
        self.sandbox.weather = Weather(**self.climate | conditions)

    def next_run(self, *, after_seconds=1, clock=None, **options):
        """Start a command, with a fresh ledger and an empty log of calls."""
        self.clock.sleep(after_seconds)
        self.sandbox.calls.clear()
        self.run = Run(
            writes_at_once=1,
            clock=clock or self.clock,
            random=self._random,
            connect=self.sandbox.connect,
            **options,
        )
        self.intent = FixedIntent(created_every_table=self.created_every_table)
        self.driver = self.run.driver(AwsConfig())
        self.slots, self.tables = self.driver.slots, self.driver.tables
        self._began = self.clock.now()

    def lose_replies(self, action, times=1, *, applied=True):
        self.sandbox.garble(action, 502, "<html>Bad Gateway</html>", applied=applied, times=times)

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

    def plan(self, targets, stored=None, **options):
        entries = [Declaration(slot, target) for slot, target in targets.items()]
        return plan(Declared(entries, **options), stored, self.run.ignored_tags)

    def apply(self, targets, stored=None, seconds=None, **options):
        return self.driver.apply(
            self.plan(targets, stored, **options), self.intent, self.op(seconds)
        )

    def create(self, slot, target, seconds=None, **options):
        return whole(self.apply({slot: target}, None, seconds, **options)).records[slot]

    def read(self, record, **options):
        return self.driver.refresh(alone(record), self.op(), **options).records.get(record.slot)

    def needs_write(self, record, target, **options):
        return not self.plan({record.slot: target}, alone(record), **options).is_empty

    def update(self, record, target, **options):
        result = self.apply({record.slot: target}, alone(record), **options)
        return whole(result).records[record.slot]

    def delete(self, record, seconds=None):
        whole(self.driver.delete(alone(record), self.intent, self.op(seconds)))

    def rename(self, record, *, deletes_last):
        self.intent.will_write(record.slot)
        steps = [lambda: self.delete(record), lambda: self.create(record.slot, record.target)]
        for step in reversed(steps) if deletes_last else steps:
            step()

    def create_table(self, owner="a", tags=None, adopt_id=None, parent=None, seconds=None):
        want = DesiredTable(parent or self.vpc, tags or {}, owner_tag(owner, self.vpc), adopt_id)
        return whole(self.apply({}, None, seconds, table=want)).table

    def update_table(self, record, owner="a", tags=None):
        want = DesiredTable(self.vpc, tags or {}, owner_tag(owner, self.vpc))
        return whole(self.apply({}, Stored(table=record), table=want)).table

    def delete_table(self, record, seconds=None):
        whole(self.driver.delete(Stored(table=record), self.intent, self.op(seconds)))


def many(bench, count):
    return [Slot("route", bench.table, f"10.100.{n}.0/24") for n in range(count)]


def someone(bench, action, **target):
    bench.sandbox.act(action, RouteTableId=bench.table, DestinationCidrBlock=BLOCK, **target)


def alone(record):
    return Stored({record.slot: record})


def whole(result):
    if result.errors:
        raise result.errors[0]
    return result


@pytest.fixture(scope="package")
def network():
    """One for all these tests: moto keeps it, while each sandbox has its own routing."""
    with Sandbox() as sandbox:
        yield sandbox.network()


@pytest.fixture(scope="package")
def hub(network):
    """A transit gateway, with two tables beside its default one, and two attachments."""
    return SimpleNamespace(
        id=network.transit_gateway_id,
        tables=[network.new_transit_table() for _ in range(2)],
        attachments=[network.new_attachment() for _ in range(2)],
    )


@pytest.fixture(params=[False, True], ids=["usual answers", "other answers"])
def either_answer(request, bench):
    """Whatever weather the test goes on to set."""
    bench.climate["other_answers"] = request.param
    bench.weather()


@pytest.fixture
def bench(network):
    return Bench(network)


@pytest.fixture
def slot(bench):
    return Slot("route", bench.table, BLOCK)


@pytest.fixture
def nat(network):
    return network.nat_gateway_id


@pytest.fixture
def igw(network):
    return network.internet_gateway_id
