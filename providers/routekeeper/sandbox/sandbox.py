"""The sandbox itself: routing calls pass through the weather, and are logged."""

import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import inf
from random import Random
from threading import RLock
from typing import Any, Self

import boto3
from botocore import xform_name
from botocore.exceptions import ClientError, ConnectionClosedError

from routekeeper.ec2.connection import AwsConfig, Connection
from routekeeper.rules.clock import Clock, SystemClock
from routekeeper.sandbox.inventory import Inventory
from routekeeper.sandbox.network import Network
from routekeeper.sandbox.request import Json, Request, refusal
from routekeeper.sandbox.server import Server
from routekeeper.sandbox.transit_routing import TransitRouting
from routekeeper.sandbox.truth import Truth
from routekeeper.sandbox.vpc_routing import VpcRouting
from routekeeper.sandbox.weather import TokenBucket, Weather

ACCOUNT_ID = "123456789012"  # moto's, for any key that it did not issue
REGION = "us-east-1"
_READS = ("DescribeRouteTables", "SearchTransitGatewayRoutes")
_ACTIONS = [
    name.title().replace("_", "")
    for service in (VpcRouting, TransitRouting)
    for name in vars(service)
    if not name.startswith("_")
]


@dataclass(frozen=True)
class Call:
    action: str
    params: Json
    at: float
    error: str | None = None  # EC2's code
    reply_lost: bool = False

    @property
    def is_write(self) -> bool:
        return self.action not in _READS


class Sandbox:
    """As a context manager it serves on loopback; `connect` also works without a server."""

    def __init__(
        self,
        weather: Weather | None = None,
        *,
        seed: int = 0,
        clock: Clock | None = None,
        region: str = REGION,
    ) -> None:
        self.region = region  # the default; every region is served
        self.weather = weather or Weather()
        self.clock = clock or SystemClock()
        self.calls: list[Call] = []
        self.faults: Counter[str] = Counter()
        # Runs once a call has taken effect and before its reply: the place to stage a crash.
        self.after_call: Callable[[Call], None] = lambda _: None
        self.truth = Truth(self.act)
        self._random = Random(seed)
        # Apart from the weather's, so that looking at the truth never changes a run.
        self._ids = Random(self._random.random())
        self._regions: dict[tuple[str, str], tuple[VpcRouting, TransitRouting]] = {}
        self._buckets: dict[tuple[str, tuple[float, float]], TokenBucket] = {}
        self._obstacles: dict[str, tuple[str, float]] = {}
        self._caught_up_at = -inf
        self._lock = RLock()

    def __enter__(self) -> Self:
        self._server = Server(_ACTIONS, self._answer)
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()

    @property
    def url(self) -> str:
        return self._server.url

    @property
    def environment(self) -> dict[str, str]:
        """A whole environment for a child process: AWS calls come here, as nobody real."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("AWS_")}
        return inherited | {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_REGION": self.region,
            "AWS_ACCESS_KEY_ID": "sandbox",
            "AWS_SECRET_ACCESS_KEY": "sandbox",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    @cached_property
    def ec2(self) -> Any:
        """A boto3 client. Its routing calls meet the weather; `act` avoids it."""
        session = boto3.Session("sandbox", "sandbox")
        return session.client("ec2", self.region, endpoint_url=self.url)

    def network(self, block: str = "10.0") -> Network:
        return Network(self.ec2, block)

    def new_table(self, vpc_id: str) -> str:
        """A table made long ago, which every replica shows."""
        with self._lock:
            request = Request({"VpcId": vpc_id}, -inf, inf, Weather())
            reply = self._apply("CreateRouteTable", request, ACCOUNT_ID, self.region)
        return str(reply["RouteTable"]["RouteTableId"])

    def act(
        self, action: str, *, account_id: str = ACCOUNT_ID, region: str | None = None, **params: Any
    ) -> Json:
        """Make a routing call as someone else: unlogged, and spared the weather."""
        with self._lock:
            clear = Weather(routes_per_table=self.weather.routes_per_table)
            request = Request(params, self.clock.now(), inf, clear)
            return self._apply(action, request, account_id, region or self.region)

    def connect(self, aws: AwsConfig, timeout_seconds: float = 0) -> Connection:
        """A connection with no HTTP in between, for a `Run` in this process."""
        region = aws.region or self.region
        return Connection(
            partial(self._answer, account_id=ACCOUNT_ID, region=region), region, ACCOUNT_ID
        )

    def catch_up(self) -> None:
        """Bring every replica up to this moment."""
        self._caught_up_at = self.clock.now()

    def obstruct(self, action: str, code: str, seconds: float = inf) -> None:
        """Answer `action` with the error `code` for a while."""
        self._obstacles[action] = (code, self.clock.now() + seconds)

    def count(self, action: str) -> int:
        return sum(call.action == action for call in self.calls)

    @property
    def writes(self) -> list[str]:
        """The action of each logged write that EC2 accepted."""
        return [call.action for call in self.calls if call.is_write and not call.error]

    def _answer(self, action: str, params: Json, account_id: str, region: str) -> Json:
        self.clock.sleep(self.weather.latency_seconds / 2)
        call = Call(action, params, self.clock.now())
        try:
            with self._lock:
                request = self._admit(call)
                if call.is_write and self._chance(self.weather.lost_reply_chance):
                    self.faults["lost reply"] += 1
                    call = replace(call, reply_lost=True)
                reply = self._apply(action, request, account_id, region)
                if request.as_of < request.now:
                    # A table that has since gone is an error by ID, and so differs too.
                    fresh = None
                    with suppress(ClientError):
                        fresh = self._apply(action, replace(request, as_of=inf), account_id, region)
                    self.faults["stale read"] += reply != fresh
                return reply
        except ClientError as error:
            call = replace(call, error=error.response["Error"]["Code"])
            raise
        finally:
            self.calls.append(call)
            self.after_call(call)
            self.clock.sleep(self.weather.latency_seconds / 2)
            if call.reply_lost:
                raise ConnectionClosedError(endpoint_url="the sandbox")

    def _admit(self, call: Call) -> Request:
        weather, now = self.weather, self.clock.now()
        if self._chance(weather.throttle_chance) or not self._has_token(call):
            self.faults["throttle"] += 1
            raise refusal("RequestLimitExceeded", "Request limit exceeded.")
        code, until = self._obstacles.get(call.action, ("", -inf))
        if now < until:
            raise refusal(code, "The sandbox was told to give this answer.")
        lag = 0 if call.is_write else self._random.choice(weather.replica_lag_seconds)
        if lag:
            self.faults["lagging read"] += 1
        return Request(call.params, now, max(now - lag, self._caught_up_at), weather, self.faults)

    def _has_token(self, call: Call) -> bool:
        limit, now = self.weather.write_bucket, self.clock.now()
        if limit is None or not call.is_write:
            return True
        return self._buckets.setdefault((call.action, limit), TokenBucket(*limit, now)).take(now)

    def _chance(self, chance: float) -> bool:
        return self._random.random() < chance

    def _apply(self, action: str, request: Request, account_id: str, region: str) -> Json:
        if (account_id, region) not in self._regions:
            inventory = Inventory(account_id, region)
            services = VpcRouting(inventory, account_id, self._ids), TransitRouting(inventory)
            self._regions[account_id, region] = services
        service = self._regions[account_id, region]["TransitGateway" in action]
        handler: Callable[[Request], Json] = getattr(service, xform_name(action))
        return handler(request)
