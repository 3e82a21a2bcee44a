"""Apply the weather to a routing call on its way to the backend and back."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count, repeat
from math import inf
from random import Random
from typing import Any

from botocore.exceptions import ClientError

from routekeeper.sandbox.backend import AccountRegion, Backend
from routekeeper.sandbox.errors import refusal
from routekeeper.sandbox.formats import Json
from routekeeper.sandbox.log import Call
from routekeeper.sandbox.replies import RawReply, foreign_reply, metadata
from routekeeper.sandbox.request import Request
from routekeeper.sandbox.weather import Weather


class Responder:
    """A Responder decides which faults a call meets, and builds its reply."""

    def __init__(self, backend: Backend, random: Random) -> None:
        self._backend, self._random = backend, random
        self._request_numbers = count(1)
        self._buckets: dict[tuple[str, tuple[float, float]], TokenBucket] = {}
        self._obstacles: dict[str, tuple[str, str, float]] = {}
        self._garbles: dict[str, Iterator[tuple[RawReply, bool]]] = {}
        self.caught_up_at = -inf  # every replica shows the writes up to this time

    def obstruct(self, action: str, code: str, message: str, until: float) -> None:
        """Refuse `action` with this error until the given time."""
        self._obstacles[action] = (code, message, until)

    def garble(self, action: str, reply: RawReply, *, applied: bool, times: int) -> None:
        """Queue `reply` to take the place of EC2's next replies to `action`."""
        earlier = self._garbles.get(action, ())
        self._garbles[action] = chain(earlier, repeat((reply, applied), times))

    def reply(self, call: Call, request: Request, account_region: AccountRegion) -> Json | RawReply:
        """Return the reply to a call, or raise EC2's error. Note the outcome in `call`."""
        request_id = self._new_request_id()
        garbled, reaches_ec2 = self._foreign_reply(call, request.weather, request_id)
        if garbled:
            request.faults["foreign reply"] += 1
            call.reply_garbled = True
            if not reaches_ec2:
                return garbled
        try:
            result = self._serve(call, self._admit(call, request), account_region)
        except ClientError as error:
            call.error = error.response["Error"]["Code"]
            if garbled:
                return garbled
            raise _with_metadata(error, call.action, request_id) from None
        return garbled or result | metadata(request_id)

    def refuse_for_moto(self, action: str, now: float) -> None:
        """Raise EC2's error if an action that moto answers is obstructed."""
        try:
            self._refuse_if_obstructed(action, now)
        except ClientError as error:
            raise _with_metadata(error, action, self._new_request_id()) from None

    def _new_request_id(self) -> str:
        return f"00000000-0000-4000-8000-{next(self._request_numbers):012x}"

    def _refuse_if_obstructed(self, action: str, now: float) -> None:
        code, message, until = self._obstacles.get(action, ("", "", -inf))
        if now < until:
            raise refusal(code, message)

    def _foreign_reply(
        self, call: Call, weather: Weather, request_id: str
    ) -> tuple[RawReply | None, bool]:
        """Return any reply that replaces EC2's, and whether the call still reaches EC2."""
        if call.action in self._garbles and (scripted := next(self._garbles[call.action], None)):
            return scripted
        if self._chance_if_any(weather.foreign_reply_chance):
            return foreign_reply(self._random, request_id), self._chance(0.5)
        return None, True

    def _admit(self, call: Call, request: Request) -> Request:
        """Refuse a throttled or obstructed call. Otherwise choose how far its replica lags."""
        weather, now = request.weather, request.now
        if self._chance(weather.throttle_chance) or not self._take_token(call, request):
            request.faults["throttle"] += 1
            raise refusal("RequestLimitExceeded", "Request limit exceeded.")
        self._refuse_if_obstructed(call.action, now)
        lag = 0 if call.is_write else self._random.choice(weather.replica_lag_seconds)
        if lag:
            request.faults["lagging read"] += 1
        return replace(request, as_of=max(now - lag, self.caught_up_at))

    def _serve(self, call: Call, request: Request, account_region: AccountRegion) -> Json:
        """Run the call on the backend, where a write may land late or lose its reply."""
        if call.is_write and not call.reply_garbled:
            if self._chance_if_any(request.weather.late_write_chance):
                request.faults["late write"] += 1
                landing = request.now + request.weather.late_write_seconds
                call.reply_lost, call.lands_at = True, landing
                late = replace(request, now=landing, as_of=landing)
                self._backend.postpone(call.action, late, account_region)
                return {}
            if self._chance(request.weather.lost_reply_chance):
                request.faults["lost reply"] += 1
                call.reply_lost = True
        reply = self._backend.apply(call.action, request, account_region)
        if request.as_of < request.now:
            # If the table has since been deleted, the fresh read fails. That counts as stale too.
            fresh, unlagged = None, replace(request, as_of=inf, faults=Counter())
            with suppress(ClientError):
                fresh = self._backend.apply(call.action, unlagged, account_region)
            request.faults["stale read"] += reply != fresh
        return reply

    def _take_token(self, call: Call, request: Request) -> bool:
        """Spend one of a write action's tokens, and tell whether there was one."""
        limit, now = request.weather.write_bucket, request.now
        if limit is None or not call.is_write:
            return True
        return self._buckets.setdefault((call.action, limit), TokenBucket(*limit, now)).take(now)

    def _chance(self, chance: float) -> bool:
        return self._random.random() < chance

    def _chance_if_any(self, chance: float) -> bool:
        """Draw only for a fault that is on, so that a new fault changes no seed's run."""
        return chance > 0 and self._chance(chance)


def _with_metadata(error: ClientError, action: str, request_id: str) -> ClientError:
    response: Any = dict(error.response) | metadata(request_id, error.response["Error"]["Code"])
    return ClientError(response, action)


class TokenBucket:
    """A TokenBucket limits the rate of one action, as EC2's throttling does."""

    def __init__(self, size: float, refill: float, now: float) -> None:
        self._size, self._refill = size, refill
        self._tokens, self._counted_at = size, now

    def take(self, now: float) -> bool:
        """Spend a token, and tell whether there was one."""
        self._tokens = min(self._size, self._tokens + (now - self._counted_at) * self._refill)
        self._counted_at = now
        if self._tokens < 1:
            return False
        self._tokens -= 1
        return True
