"""The sandbox itself: routing calls pass through the weather, and are logged."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from email.utils import formatdate
from functools import cached_property, partial
from itertools import chain, count, repeat
from math import inf
from random import Random
from threading import RLock
from typing import Any, Protocol, Self, TypeVar

import boto3
from botocore.exceptions import ClientError, ConnectionClosedError
from botocore.loaders import Loader
from botocore.session import Session

from routekeeper.ec2.connection import Connection
from routekeeper.sandbox.backend import Backend, Home
from routekeeper.sandbox.inventory import Inventory
from routekeeper.sandbox.log import Call, Change
from routekeeper.sandbox.network import Network
from routekeeper.sandbox.replies import RawReply, as_bytes, as_result, foreign_reply, metadata
from routekeeper.sandbox.request import Json, Request, refusal
from routekeeper.sandbox.routing import ACTIONS
from routekeeper.sandbox.server import Server
from routekeeper.sandbox.truth import Truth
from routekeeper.sandbox.weather import TokenBucket, Weather
from routekeeper.timing.clock import Clock, SystemClock

ACCOUNT_ID = "123456789012"  # moto's, for any key that it did not issue
REGION = "us-east-1"

# Reading EC2's model takes most of a client's start, so all sandboxes share one loader's cache.
_MODEL_LOADER = Loader()

T = TypeVar("T")


class Regional(Protocol):
    @property
    def region(self) -> str | None: ...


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
        self.truth = Truth(self.act, self._vpc_of)
        self._random = Random(seed)
        # Apart from the weather's, so that looking at the truth never changes a run.
        self._backend = Backend(ids=Random(self._random.random()))
        self._history: list[Change] = []
        self._request_numbers = count(1)
        self._buckets: dict[tuple[str, tuple[float, float]], TokenBucket] = {}
        self._obstacles: dict[str, tuple[str, str, float]] = {}
        self._garbles: dict[str, Iterator[tuple[RawReply, bool]]] = {}
        self._caught_up_at = -inf
        self._lock = RLock()

    def __enter__(self) -> Self:
        answer = partial(self._answer, as_bytes)
        self._server = Server(
            ACTIONS, answer, before=self._advance, after=self._notice, date=self._date
        )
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
        session = Session()
        session.register_component("data_loader", _MODEL_LOADER)
        boto3_session = boto3.Session("sandbox", "sandbox", botocore_session=session)
        return boto3_session.client("ec2", self.region, endpoint_url=self.url)

    def network(self, block: str = "10.0") -> Network:
        return Network(self.ec2, block)

    def new_table(self, vpc_id: str) -> str:
        """A table made long ago, which every replica shows."""
        with self._lock:
            self._notice(ACCOUNT_ID, self.region)
            request = Request({"VpcId": vpc_id}, -inf, inf, Weather(), history=self._history)
            reply = self._backend.apply("CreateRouteTable", request, (ACCOUNT_ID, self.region))
        return str(reply["RouteTable"]["RouteTableId"])

    def act(
        self, action: str, *, account_id: str = ACCOUNT_ID, region: str | None = None, **params: Any
    ) -> Json:
        """Make a routing call as someone else: unlogged, and spared the weather."""
        with self._lock:
            clear = Weather(
                routes_per_table=self.weather.routes_per_table,
                other_answers=self.weather.other_answers,
            )
            request = Request(params, self._advance(), inf, clear, history=self._history)
            return self._backend.apply(action, request, (account_id, region or self.region))

    def connect(self, aws: Regional, timeout_seconds: float | None = None) -> Connection:
        """A connection with no HTTP in between, and so no use for the timeout."""
        region = aws.region or self.region

        def send(action: str, params: Json) -> Json:
            try:
                reply = self._answer(as_result, action, params, ACCOUNT_ID, region)
            except ClientError as error:
                error.response["ResponseMetadata"]["HTTPHeaders"] = {"date": self._date()}
                raise
            reply["ResponseMetadata"]["HTTPHeaders"] = {"date": self._date()}
            return reply

        return Connection(send, region, ACCOUNT_ID, "the sandbox")

    def catch_up(self) -> None:
        """Bring every replica up to this moment."""
        self._caught_up_at = self.clock.now()

    def obstruct(
        self,
        action: str,
        code: str,
        seconds: float = inf,
        message: str = "The sandbox was told to give this answer.",
    ) -> None:
        """Answer `action` with the error `code` for a while."""
        self._obstacles[action] = (code, message, self.clock.now() + seconds)

    def garble(
        self, action: str, status: int, body: str | bytes, *, applied: bool = True, times: int = 1
    ) -> None:
        """Answer the next calls of `action` with these bytes, once earlier garbles are spent."""
        reply = RawReply(status, body.encode() if isinstance(body, str) else body)
        with self._lock:
            earlier = self._garbles.get(action, ())
            self._garbles[action] = chain(earlier, repeat((reply, applied), times))

    def count(self, action: str) -> int:
        return sum(call.action == action for call in self.calls)

    @property
    def writes(self) -> list[str]:
        """The action of each logged write that EC2 accepted."""
        self._advance()
        return [call.action for call in self.calls if call.applied]

    @property
    def history(self) -> list[Change]:
        """Every true change so far, in order."""
        self._notice(ACCOUNT_ID, self.region)
        return self._history

    def _date(self) -> str:
        """Return the time by the sandbox's clock, as the value of an HTTP Date header."""
        return formatdate(self.clock.now(), usegmt=True)

    def _advance(self) -> float:
        """The time, by which every late write that is due has landed."""
        with self._lock:
            now = self.clock.now()
            self._backend.land_late_writes(now)
            return now

    def _notice(self, account_id: str, region: str) -> None:
        with self._lock:
            request = Request({}, self._advance(), inf, Weather(), history=self._history)
            self._backend.notice(request, (account_id, region))

    def _vpc_of(self, subnet_id: str) -> str:
        return str(Inventory(ACCOUNT_ID, self.region).vpc_of(subnet_id))

    def _answer(
        self,
        deliver: Callable[[str, Json | RawReply], T],
        action: str,
        params: Json,
        account_id: str,
        region: str,
    ) -> T:
        self.clock.sleep(self.weather.latency_seconds / 2)
        call = Call(action, params, self.clock.now())
        try:
            with self._lock:
                return deliver(action, self._reply(call, (account_id, region), self._advance()))
        finally:
            # The sandbox's own work is part of the latency, as EC2's is.
            worked_seconds = self.clock.now() - call.at
            self.calls.append(call)
            self.after_call(call)
            self.clock.sleep(max(0, self.weather.latency_seconds / 2 - worked_seconds))
            if call.reply_lost:
                raise ConnectionClosedError(endpoint_url="the sandbox")

    def _reply(self, call: Call, home: Home, now: float) -> Json | RawReply:
        request_id = f"00000000-0000-4000-8000-{next(self._request_numbers):012x}"
        garbled, reaches_ec2 = self._interference(call, request_id)
        if garbled:
            self.faults["foreign reply"] += 1
            call.reply_garbled = True
        try:
            result = self._serve(call, self._admit(call, now), home) if reaches_ec2 else {}
        except ClientError as error:
            call.error = error.response["Error"]["Code"]
            if garbled:
                return garbled
            response: Any = dict(error.response) | metadata(request_id, call.error)
            raise ClientError(response, call.action) from None
        return garbled or result | metadata(request_id)

    def _interference(self, call: Call, request_id: str) -> tuple[RawReply | None, bool]:
        """The reply that takes the place of EC2's, and whether the call gets through."""
        if call.action in self._garbles and (scripted := next(self._garbles[call.action], None)):
            return scripted
        if self._chance_if_any(self.weather.foreign_reply_chance):
            return foreign_reply(self._random, request_id), self._chance(0.5)
        return None, True

    def _admit(self, call: Call, now: float) -> Request:
        weather = self.weather
        if self._chance(weather.throttle_chance) or not self._has_token(call):
            self.faults["throttle"] += 1
            raise refusal("RequestLimitExceeded", "Request limit exceeded.")
        code, message, until = self._obstacles.get(call.action, ("", "", -inf))
        if now < until:
            raise refusal(code, message)
        lag = 0 if call.is_write else self._random.choice(weather.replica_lag_seconds)
        if lag:
            self.faults["lagging read"] += 1
        as_of = max(now - lag, self._caught_up_at)
        return Request(call.params, now, as_of, weather, self.faults, self._history, call)

    def _serve(self, call: Call, request: Request, home: Home) -> Json:
        if call.is_write and not call.reply_garbled:
            if self._chance_if_any(self.weather.late_write_chance):
                self.faults["late write"] += 1
                landing = request.now + self.weather.late_write_seconds
                call.reply_lost, call.lands_at = True, landing
                late = replace(request, now=landing, as_of=landing)
                self._backend.postpone(call.action, late, home)
                return {}
            if self._chance(self.weather.lost_reply_chance):
                self.faults["lost reply"] += 1
                call.reply_lost = True
        reply = self._backend.apply(call.action, request, home)
        if request.as_of < request.now:
            # A table that has since gone is an error by ID, and so differs too.
            fresh, unlagged = None, replace(request, as_of=inf, faults=Counter())
            with suppress(ClientError):
                fresh = self._backend.apply(call.action, unlagged, home)
            self.faults["stale read"] += reply != fresh
        return reply

    def _has_token(self, call: Call) -> bool:
        limit, now = self.weather.write_bucket, self.clock.now()
        if limit is None or not call.is_write:
            return True
        return self._buckets.setdefault((call.action, limit), TokenBucket(*limit, now)).take(now)

    def _chance(self, chance: float) -> bool:
        return self._random.random() < chance

    def _chance_if_any(self, chance: float) -> bool:
        """Draws nothing for a fault that is off, so that adding one changes no seed's run."""
        return chance > 0 and self._chance(chance)
