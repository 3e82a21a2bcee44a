"""One EC2 call, retried within the operation's deadline and explained if it fails."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from math import inf
from typing import Any

from routekeeper.ec2 import faults
from routekeeper.ec2.codes import Codes
from routekeeper.ec2.faults import Fault
from routekeeper.ec2.pacing import READ_REFILL, WRITE_REFILL, Pacer
from routekeeper.errors import Ec2Error, RoutekeeperError
from routekeeper.model.outcome import Ending, Outcome
from routekeeper.model.values import prefix_of
from routekeeper.timing.operation import Operation

Json = dict[str, Any]
# Makes exactly one attempt at an action, and raises botocore's exceptions.
Send = Callable[[str, Json], Json]

MAY_BE_LIVE = "An attempt got no answer from EC2, so the change may be live all the same."
# A wait shorter than this is routine, and not worth a message.
_QUIET_SECONDS = 10.0


class Ec2:
    def __init__(self, send: Send, region: str, endpoint: str) -> None:
        self.region = region
        self.clock_offset_seconds = 0.0  # how far EC2's clock is ahead of this machine's
        self._send = send
        self._endpoint = endpoint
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
        is_read = action.startswith(("Describe", "Get", "Search"))
        pacer = self._pacers.setdefault(action, Pacer(READ_REFILL if is_read else WRITE_REFILL))
        speak_at, ending, late = op.clock.now() + _QUIET_SECONDS, Ending.REFUSED, ""
        obstacle: Hashable = None
        call = f"{action} for the {about} ({self.region})"
        try:
            for attempts in op.rounds():
                answer = self._attempt(action, params, pacer, op)
                waited_for, obstacle = obstacle, self._obstacle(answer, params)
                op.got_past({waited_for, self._endpoint} - {obstacle})
                if not isinstance(answer, Fault):
                    return Outcome(Ending.DONE, answer)
                if answer.may_have_applied and not is_read:
                    ending = Ending.UNKNOWN
                    if not codes.is_repeatable:
                        break
                is_early = codes.is_early(answer) and op.clock.now() < patient_until
                is_renewable = attempts == 1 and faults.is_expired_token(answer)
                if not (answer.is_transient or is_early or is_renewable):
                    break
                if not op.is_patient_with(obstacle):
                    late = f" at the {op.timeout_seconds:g} s timeout"
                    break
                if op.clock.now() >= speak_at:
                    speak_at, left = inf, f"{op.seconds_left:.0f} s left"
                    op.say(f"Retrying {call} after {answer}; {left}.")
        except RoutekeeperError as error:
            # An interrupt, or credentials that cannot be renewed.
            return Outcome(ending, error=error)
        assert isinstance(answer, Fault)
        advice = codes.advise(answer).format(action=action, terms=op.terms)
        doubt = f"{MAY_BE_LIVE} " if ending is Ending.UNKNOWN else ""
        explained = Ec2Error(
            f"{call} failed{late} with {str(answer).rstrip('.')}. {doubt}{advice}",
            code=answer.code,
            detail=answer.detail,
            resent=ending is Ending.UNKNOWN,
        )
        return Outcome(ending, error=explained, occupancy=codes.occupancy(answer))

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

    def _attempt(self, action: str, params: Json, pacer: Pacer, op: Operation) -> Json | Fault:
        pacer.wait_for_turn(op)
        try:
            reply = self._send(action, params)
        except faults.BOTOCORE_ERRORS as error:
            fault = faults.fault_of(error, self._endpoint)
            if fault.is_throttle:
                pacer.throttled()
            return fault
        # botocore reads any well-formed page as an empty success.
        if reply.pop("ResponseMetadata", {}).get("RequestId") or reply:
            return reply
        return faults.foreign_reply(self._endpoint, is_transient=False)

    def _obstacle(self, answer: Json | Fault, params: Json) -> Hashable:
        """What stands in the way, if other calls may be waiting for the same thing."""
        if not isinstance(answer, Fault) or (answer.is_transient and answer.is_from_ec2):
            return None
        if not answer.is_from_ec2:
            return self._endpoint
        ids = [each for each in params.values() if isinstance(each, str) and prefix_of(each)]
        return answer.code, *([each for each in ids if each in answer.detail] or ids)


def filters(wanted: dict[str, str]) -> list[Json]:
    return [{"Name": name, "Values": [value]} for name, value in wanted.items()]
