"""Define the Sandbox, through which a test calls the local EC2, disturbs it and inspects it."""

import os
from collections import Counter
from collections.abc import Callable
from email.utils import formatdate
from functools import cached_property, partial
from math import inf
from random import Random
from threading import RLock
from typing import Any, Protocol, Self, TypeVar

import boto3
from botocore.exceptions import ClientError, ConnectionClosedError
from botocore.loaders import Loader
from botocore.session import Session

from routekeeper.ec2.connection import Connection
from routekeeper.sandbox.backend import Backend
from routekeeper.sandbox.formats import Json
from routekeeper.sandbox.inventory import Inventory
from routekeeper.sandbox.log import Call, Change
from routekeeper.sandbox.network import Network
from routekeeper.sandbox.replies import RawReply, as_bytes, as_result
from routekeeper.sandbox.request import Request
from routekeeper.sandbox.responder import Responder
from routekeeper.sandbox.routing import ACTIONS
from routekeeper.sandbox.server import Server
from routekeeper.sandbox.truth import Truth
from routekeeper.sandbox.weather import Weather
from routekeeper.timing.clock import Clock, SystemClock

ACCOUNT_ID = "123456789012"  # moto's account for any access key that it did not issue
REGION = "us-east-1"

# Reading EC2's model takes most of a client's start, so all sandboxes share one loader's cache.
_MODEL_LOADER = Loader()

T = TypeVar("T")


class HasRegion(Protocol):
    """`Sandbox.connect` needs only the region from a caller's AWS settings."""

    @property
    def region(self) -> str | None: ...


class Sandbox:
    """A Sandbox is a local EC2 whose routing calls meet the weather and are logged.

    As a context manager it serves on loopback. `connect` also works without a server.
    """

    def __init__(
        self,
        weather: Weather | None = None,
        *,
        seed: int = 0,
        clock: Clock | None = None,
        region: str = REGION,
    ) -> None:
        self.region = region  # the default region, though every region is served
        self.weather = weather or Weather()
        self.clock = clock or SystemClock()
        self.calls: list[Call] = []
        self.faults: Counter[str] = Counter()
        # This runs after a call takes effect and before its reply, so a test can stage a crash.
        self.after_call: Callable[[Call], None] = lambda _: None
        self.truth = Truth(self.act, self._vpc_of)
        random = Random(seed)
        # IDs have a generator of their own, so that reading the truth never changes the weather.
        self._backend = Backend(ids=Random(random.random()))
        self._responder = Responder(self._backend, random)
        self._history: list[Change] = []
        self._lock = RLock()

    def __enter__(self) -> Self:
        answer = partial(self._answer, as_bytes)
        self._server = Server(
            ACTIONS,
            answer,
            before_request=self._land_late_writes,
            before_moto=self._refuse_if_obstructed,
            after_moto=self._sync_with_moto,
            date=self._date,
        )
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()

    @property
    def url(self) -> str:
        return self._server.url

    @property
    def environment(self) -> dict[str, str]:
        """Return a child process's whole environment, with fake keys and this endpoint."""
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
        """Return a boto3 client. Its routing calls meet the weather, unlike those of `act`."""
        session = Session()
        session.register_component("data_loader", _MODEL_LOADER)
        boto3_session = boto3.Session("sandbox", "sandbox", botocore_session=session)
        return boto3_session.client("ec2", self.region, endpoint_url=self.url)

    def network(self, block: str = "10.0") -> Network:
        """Create a VPC whose CIDR block begins with the two octets in `block`."""
        return Network(self.ec2, block)

    def new_table(self, vpc_id: str) -> str:
        """Create a table that dates from long ago, so that every replica shows it."""
        with self._lock:
            self._sync_with_moto(ACCOUNT_ID, self.region)
            request = Request({"VpcId": vpc_id}, -inf, inf, Weather(), history=self._history)
            reply = self._backend.apply("CreateRouteTable", request, (ACCOUNT_ID, self.region))
        return str(reply["RouteTable"]["RouteTableId"])

    def act(
        self, action: str, *, account_id: str = ACCOUNT_ID, region: str | None = None, **params: Any
    ) -> Json:
        """Make a routing call as someone else would. It is not logged, and meets no faults."""
        with self._lock:
            clear = Weather(
                routes_per_table=self.weather.routes_per_table,
                other_answers=self.weather.other_answers,
            )
            request = Request(params, self._land_late_writes(), inf, clear, history=self._history)
            return self._backend.apply(action, request, (account_id, region or self.region))

    def connect(self, aws: HasRegion, timeout_seconds: float | None = None) -> Connection:
        """Return a connection that calls the sandbox without HTTP. The timeout is ignored."""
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
        self._responder.caught_up_at = self.clock.now()

    def obstruct(
        self,
        action: str,
        code: str,
        seconds: float = inf,
        message: str = "The sandbox was told to give this answer.",
    ) -> None:
        """Answer `action` with the error `code` for a while."""
        self._responder.obstruct(action, code, message, until=self.clock.now() + seconds)

    def garble(
        self, action: str, status: int, body: str | bytes, *, applied: bool = True, times: int = 1
    ) -> None:
        """Answer the next calls of `action` with this body, after any queued earlier."""
        reply = RawReply(status, body.encode() if isinstance(body, str) else body)
        with self._lock:
            self._responder.garble(action, reply, applied=applied, times=times)

    def count(self, action: str) -> int:
        """Return how many calls of `action` are in the log."""
        return sum(call.action == action for call in self.calls)

    @property
    def writes(self) -> list[str]:
        """Return the action of each logged write that EC2 accepted."""
        self._land_late_writes()
        return [call.action for call in self.calls if call.applied]

    @property
    def history(self) -> list[Change]:
        """Return every real change so far, in order."""
        self._sync_with_moto(ACCOUNT_ID, self.region)
        return self._history

    def _date(self) -> str:
        """Return the time by the sandbox's clock, as the value of an HTTP Date header."""
        return formatdate(self.clock.now(), usegmt=True)

    def _land_late_writes(self) -> float:
        """Apply each late write that is due, and return the current time."""
        with self._lock:
            now = self.clock.now()
            self._backend.land_late_writes(now)
            return now

    def _refuse_if_obstructed(self, action: str) -> None:
        self._responder.refuse_for_moto(action, self.clock.now())

    def _sync_with_moto(self, account_id: str, region: str) -> None:
        with self._lock:
            request = Request({}, self._land_late_writes(), inf, Weather(), history=self._history)
            self._backend.sync_with_moto(request, (account_id, region))

    def _vpc_of(self, subnet_id: str) -> str:
        return str(Inventory(ACCOUNT_ID, self.region).vpc_of(subnet_id))

    def _answer(
        self,
        encode: Callable[[str, Json | RawReply], T],
        action: str,
        params: Json,
        account_id: str,
        region: str,
    ) -> T:
        """Answer one call with the weather's latency, log it, and hang up if its reply is lost."""
        self.clock.sleep(self.weather.latency_seconds / 2)
        call = Call(action, params, self.clock.now())
        try:
            with self._lock:
                now = self._land_late_writes()
                request = Request(params, now, inf, self.weather, self.faults, self._history, call)
                return encode(action, self._responder.reply(call, request, (account_id, region)))
        finally:
            # The sandbox's own work is part of the latency, as EC2's is.
            worked_seconds = self.clock.now() - call.at
            self.calls.append(call)
            self.after_call(call)
            self.clock.sleep(max(0, self.weather.latency_seconds / 2 - worked_seconds))
            if call.reply_lost:
                raise ConnectionClosedError(endpoint_url="the sandbox")
