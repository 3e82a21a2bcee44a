"""One EC2 call, retried within the operation's deadline and explained if it fails."""

from collections.abc import Callable, Iterator, Mapping
from math import inf
from typing import Any

import botocore.exceptions as boto

from routekeeper.ec2.codes import NO_REPLY, OUTCOME_UNKNOWN, THROTTLED, Codes, matches
from routekeeper.ec2.pacing import READ_REFILL, WRITE_REFILL, Pacer
from routekeeper.errors import Ec2Error
from routekeeper.model.outcome import Ending, Outcome
from routekeeper.timing.operation import Operation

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
        codes: Codes,
        about: object,
        op: Operation,
        patient_until: float = inf,
    ) -> Outcome:
        """Send until EC2 answers, sitting through the "not yet" codes up to `patient_until`."""
        refill = READ_REFILL if action.startswith(("Describe", "Search")) else WRITE_REFILL
        pacer = self._pacers.setdefault(action, Pacer(refill))
        speak_at, ending = op.clock.now() + _QUIET_SECONDS, Ending.REFUSED

        def may_pass(error: BaseException) -> bool:
            nonlocal speak_at, ending
            if not isinstance(error, Ec2Error):
                return False
            if error.code == THROTTLED:
                pacer.throttled()
            elif error.code in OUTCOME_UNKNOWN:
                ending = Ending.UNKNOWN
            elif not (matches(codes.not_yet, error) and op.clock.now() < patient_until):
                return False
            if op.clock.now() >= speak_at:
                speak_at, left = inf, f"{op.seconds_left:.0f} s left"
                op.say(f"Retrying {action} for the {about} after {error.code}; {left}.")
            return True

        try:
            reply = op.retry(lambda: self._attempt(action, params, pacer, op), may_pass)
        except Ec2Error as error:
            late = "" if op.seconds_left else f" at the {op.timeout_seconds:g} s timeout"
            explained = Ec2Error(
                f"{action} for the {about} ({self.region}) failed{late} with {error.code}: "
                f"{error.detail.rstrip('.')}. {codes.advise(error).format(action=action)}",
                code=error.code,
                detail=error.detail,
                resent=ending is Ending.UNKNOWN,
            )
            return Outcome(ending, error=explained, found=codes.found(error))
        return Outcome(Ending.DONE, reply)

    def pages(
        self, action: str, params: Json, about: object, op: Operation
    ) -> Iterator[Mapping[str, Any]]:
        more: Json = {}
        while True:
            page = self.call(action, params | more, Codes(), about, op).unless().reply
            yield page
            if not page.get("NextToken"):
                return
            more = {"NextToken": page["NextToken"]}

    def _attempt(self, action: str, params: Json, pacer: Pacer, op: Operation) -> Json:
        pacer.wait_for_turn(op)
        try:
            return self._send(action, params)
        except boto.ClientError as error:
            reply = error.response.get("Error", {})
            code, detail = reply.get("Code", ""), reply.get("Message", "")
        except (boto.ConnectionError, boto.HTTPClientError) as error:
            code, detail = NO_REPLY, str(error)
        except boto.BotoCoreError as error:
            code, detail = type(error).__name__, str(error)
        raise Ec2Error(detail, code=code, detail=detail, resent=False)


def filters(wanted: dict[str, str]) -> list[Json]:
    return [{"Name": name, "Values": [value]} for name, value in wanted.items()]
