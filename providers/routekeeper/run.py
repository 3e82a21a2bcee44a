"""Holds what one command of an engine shares: a ledger, and a driver for each AWS connection."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from random import Random

from routekeeper.ec2.client import Ec2
from routekeeper.ec2.connection import AwsConfig, Connection, connect
from routekeeper.ec2.kinds import KINDS
from routekeeper.ec2.observer import Observer
from routekeeper.ec2.tables import Tables
from routekeeper.errors import NoRegion, RoutekeeperError
from routekeeper.model.settings import Settings
from routekeeper.model.tags import IgnoredTags
from routekeeper.model.terms import EngineTerms
from routekeeper.rules.driver import Driver
from routekeeper.rules.ledger import Ledger
from routekeeper.rules.slots import SlotLifecycle
from routekeeper.rules.tables import TableLifecycle
from routekeeper.rules.write_times import WriteTimes
from routekeeper.timing.clock import Clock, SystemClock
from routekeeper.timing.locks import Locks
from routekeeper.timing.operation import Operation


@dataclass
class Run:
    """Opens drivers and starts operations, with one set of settings, one clock and one ledger."""

    settings: Settings = field(default_factory=Settings)
    ignored_tags: IgnoredTags = field(default_factory=IgnoredTags)
    terms: EngineTerms = field(default_factory=EngineTerms)
    clock: Clock = field(default_factory=SystemClock)
    random: Random = field(default_factory=Random)
    connect: Callable[[AwsConfig, float], Connection] = connect
    writes_at_once: int = 10  # within one resource; Terraform's own default for separate ones
    ledger: Ledger = field(default_factory=Ledger, init=False, repr=False)
    _drivers: dict[AwsConfig, Driver] = field(default_factory=dict, init=False, repr=False)
    _failed_sign_ins: dict[AwsConfig, str] = field(default_factory=dict, init=False, repr=False)
    _waits: dict[Hashable, float] = field(default_factory=dict, init=False, repr=False)
    _locks: Locks = field(default_factory=Locks, init=False, repr=False)

    def operation(self, say: Callable[[str], None], seconds: float | None = None) -> Operation:
        """Start the deadline of one create, read, update or delete."""
        timeout = self.settings.timeout_seconds if seconds is None else seconds
        return Operation(timeout, self.clock, self.random, say, self.terms, self._waits)

    def driver(self, aws: AwsConfig, account_id: str | None = None) -> Driver:
        """Connect, and refuse unless that reaches `account_id`, which state recorded."""
        with self._locks[aws]:
            if aws not in self._drivers:
                self._drivers[aws] = self._open(self._connect_once(aws))
        driver = self._drivers[aws]
        # In another account every table is absent, and the rules would forget every route.
        if account_id and driver.account_id and account_id != driver.account_id:
            raise RoutekeeperError(
                f"This resource lives in account {account_id}, but the credentials are for "
                f"account {driver.account_id}. Nothing was changed. Use credentials for "
                f"{account_id}."
            )
        return driver

    def ignoring(self, tags: IgnoredTags, driver: Driver) -> Driver:
        """Return `driver` for a resource that ignores these tags, in place of the run's."""
        if tags == self.ignored_tags:
            return driver
        tables = TableLifecycle(driver.tables.calls, self.ledger, driver.times, tags)
        return replace(driver, tables=tables)

    def _connect_once(self, aws: AwsConfig) -> Connection:
        """Sign in, and remember a failure, so that not every resource waits out a silent STS."""
        if aws not in self._failed_sign_ins:
            try:
                return self.connect(aws, self.settings.timeout_seconds)
            except NoRegion:
                message = f"No AWS region is set. Set {self.terms.region}, or AWS_REGION."
                self._failed_sign_ins[aws] = message
            except RoutekeeperError as error:
                self._failed_sign_ins[aws] = str(error)
        raise RoutekeeperError(self._failed_sign_ins[aws])

    def _open(self, connection: Connection) -> Driver:
        ec2 = Ec2(connection.send, connection.region, connection.endpoint)
        times = WriteTimes(ec2, self.settings.settle_seconds)
        tables = Tables(ec2, self.random)
        kinds = {kind.signature.kind: kind(ec2, tables) for kind in KINDS}
        account = f" of account {connection.account_id}" if connection.account_id else ""
        return Driver(
            connection.region,
            connection.account_id,
            SlotLifecycle(kinds, self.ledger, times, connection.region + account),
            TableLifecycle(tables, self.ledger, times, self.ignored_tags),
            Observer(ec2, tables),
            times,
            self.ledger,
            self.writes_at_once,
        )
