"""One EC2 call, retried within the operation's deadline and explained if it fails."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

import botocore.exceptions as boto

from routekeeper.ec2 import codes
from routekeeper.ec2.pacing import READ_REFILL, WRITE_REFILL, Pacer
from routekeeper.errors import Ec2Error
from routekeeper.rules.operation import Operation

Json = dict[str, Any]
# Makes exactly one attempt at an action, and raises botocore's exceptions.
Send = Callable[[str, Json], Json]

# A wait shorter than this is routine, and not worth a message.
_QUIET_SECONDS = 10.0


class Ec2:
    def __init__(self, send: Send, region: str) -> None:
        self.region = region
        self._send = send
        self._pacers: dict[str, Pacer] = {}

    def call(
        self,
        action: str,
        params: Json,
        op: Operation,
        *,
        about: object,
        wait_for: Collection[str] = (),
        wait_until: float = float("inf"),
    ) -> Json:
        """Send until EC2 answers, sitting through the codes in `wait_for` up to `wait_until`."""
        refill = READ_REFILL if action.startswith(("Describe", "Search")) else WRITE_REFILL
        pacer = self._pacers.setdefault(action, Pacer(refill))
        speak_at = op.clock.now() + _QUIET_SECONDS
        resent = False

        def attempt() -> Json:
            nonlocal resent
            pacer.wait_for_turn(op)
            try:
                return self._send(action, params)
            except boto.ClientError as error:
                reply = error.response.get("Error", {})
                code, detail = reply.get("Code", ""), reply.get("Message", "")
            except (boto.ConnectionError, boto.HTTPClientError) as error:
                code, detail = codes.NO_REPLY, str(error)
            except boto.BotoCoreError as error:
                code, detail = type(error).__name__, str(error)
            if code == codes.THROTTLED:
                pacer.throttled()
            resent |= code in codes.OUTCOME_UNKNOWN
            late = "" if op.seconds_left else f" at the {op.timeout_seconds:g} s timeout"
            raise Ec2Error(
                f"{action} for the {about} ({self.region}) failed{late} with {code}: "
                f"{detail.rstrip('.')}. {codes.advice(action, code)}",
                code=code,
                detail=detail,
                resent=resent,
            )

        def may_pass(error: BaseException) -> bool:
            nonlocal speak_at
            if not isinstance(error, Ec2Error):
                return False
            now = op.clock.now()
            transient = error.code == codes.THROTTLED or error.code in codes.OUTCOME_UNKNOWN
            if not transient and not (error.code in wait_for and now < wait_until):
                return False
            if now >= speak_at:
                speak_at = float("inf")
                left = f"{op.seconds_left:.0f} s left"
                op.say(f"Retrying {action} for the {about} after {error.code}; {left}.")
            return True

        return op.retry(attempt, may_pass)

    def pages(self, action: str, params: Json, op: Operation, *, about: object) -> Iterator[Json]:
        page = self.call(action, params, op, about=about)
        yield page
        while token := page.get("NextToken"):
            page = self.call(action, params | {"NextToken": token}, op, about=about)
            yield page


def filters(wanted: dict[str, str]) -> list[Json]:
    return [{"Name": name, "Values": [value]} for name, value in wanted.items()]
