"""Makes a call to EC2, retries it within the operation's deadline, and explains a failure."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

from routekeeper.ec2.clock_offset import corrected_offset
from routekeeper.ec2.codes import Codes
from routekeeper.ec2.pacing import READ_REFILL, WRITE_REFILL, Pacer
from routekeeper.ec2.replies import Fault, date_in, foreign_reply
from routekeeper.errors import Ec2Error, RoutekeeperError
from routekeeper.model.outcome import Ending, Outcome
from routekeeper.model.secrets import is_secret, shown
from routekeeper.model.values import prefix_of
from routekeeper.timing.operation import Operation

Json = dict[str, Any]
# Makes exactly one attempt at an action, and raises botocore's exceptions.
Send = Callable[[str, Json], Json]

MAY_BE_LIVE = "An attempt got no answer from EC2, so the change may be live all the same."
TEXT_LEFT_OUT = "EC2's message is left out, as it may repeat a secret"
# A wait shorter than this is routine, and not worth a message.
_QUIET_SECONDS = 10.0


class Ec2:
    """Calls EC2 as one identity in one region."""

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
        """Send the call until EC2 gives an answer that waiting cannot change.

        `about` completes "CreateRoute for the ..." in messages. The codes that mean "not yet" are
        retried only up to the time `patient_until`.
        """
        return _Call(self, action, params, codes, about, op, patient_until).make()

    def pages(
        self, action: str, params: Json, about: object, op: Operation
    ) -> Iterator[Mapping[str, Any]]:
        """Yield each page of a read. Any failure is raised."""
        next_page: Json = {}
        while True:
            page = self.call(action, params | next_page, Codes(), about, op).raise_unless().reply
            yield page
            if not page.get("NextToken"):
                return
            next_page = {"NextToken": page["NextToken"]}

    def send_once(self, action: str, params: Json, op: Operation) -> Json | Fault:
        """Make one attempt, and return EC2's reply or the fault."""
        pacer = self._pacers.get(action) or self._new_pacer(action)
        pacer.wait_for_turn(op)
        sent_at = op.clock.now()
        answer, date = self._answer_and_date(action, params)
        if date:
            self.clock_offset_seconds = corrected_offset(
                self.clock_offset_seconds, date, sent_at, op.clock.now()
            )
        if isinstance(answer, Fault) and answer.is_throttle:
            pacer.throttled()
        return answer

    def _new_pacer(self, action: str) -> Pacer:
        refill = READ_REFILL if _is_read(action) else WRITE_REFILL
        return self._pacers.setdefault(action, Pacer(refill))

    def _answer_and_date(self, action: str, params: Json) -> tuple[Json | Fault, str]:
        """Send the request. The date is empty unless the answer is EC2's own."""
        try:
            reply = self._send(action, params)
        except Exception as error:
            # This import loads botocore, which a preview does not need.
            from routekeeper.ec2 import faults

            if not isinstance(error, faults.BOTOCORE_ERRORS):
                raise
            fault = faults.fault_of(error, self._endpoint)
            return fault, fault.date
        metadata = reply.pop("ResponseMetadata", {})
        # botocore reads any well-formed page as an empty success.
        if not (metadata.get("RequestId") or reply):
            return foreign_reply(self._endpoint, is_transient=False), ""
        return reply, date_in(metadata)


@dataclass
class _Call:
    """Keeps track of one call through all its attempts."""

    ec2: Ec2
    action: str
    params: Json
    codes: Codes
    about: object
    op: Operation
    patient_until: float
    _attempts: int = 0
    _ending: Ending = Ending.REFUSED  # how the call ends if no attempt succeeds
    _obstacle: Hashable = None
    _timed_out: bool = False
    _announce_at: float = field(init=False)

    def __post_init__(self) -> None:
        self._announce_at = self.op.clock.now() + _QUIET_SECONDS

    def make(self) -> Outcome:
        try:
            answer = self.op.retry(self._attempt, until=self._is_final)
        except RoutekeeperError as error:
            # The user pressed Ctrl-C, or the credentials cannot be renewed.
            return Outcome(self._ending, error=error)
        if not isinstance(answer, Fault):
            return Outcome(Ending.DONE, answer)
        occupancy = self.codes.occupancy(answer)
        return Outcome(self._ending, error=self._explain(answer), occupancy=occupancy)

    def _attempt(self) -> Json | Fault:
        self._attempts += 1
        answer = self.ec2.send_once(self.action, self.params, self.op)
        obstacle = None
        if isinstance(answer, Fault):
            obstacle = self._obstacle_in(answer)
            if answer.may_have_applied and not _is_read(self.action):
                self._ending = Ending.UNKNOWN
        # Any answer from EC2 also ends the wait for the connection, whichever call began it.
        self.op.got_past({self._obstacle, self.ec2} - {obstacle})
        self._obstacle = obstacle
        return answer

    def _is_final(self, answer: Json | Fault) -> bool:
        """Decide whether the call ends with this answer, and announce a wait that grows long."""
        if not isinstance(answer, Fault) or not self._is_worth_retrying(answer):
            return True
        if not self.op.is_patient_with(self._obstacle):
            self._timed_out = True
            return True
        if self.op.clock.now() >= self._announce_at:
            self._announce_at = inf
            fault = self._without_secrets(answer)
            self.op.say(f"Retrying {self._name} after {fault}; {self.op.seconds_left:.0f} s left.")
        return False

    def _is_worth_retrying(self, fault: Fault) -> bool:
        if self._ending is Ending.UNKNOWN and not self.codes.is_repeatable:
            return False
        is_early = self.codes.is_early(fault) and self.op.clock.now() < self.patient_until
        # botocore renews a profile's role or a machine's keys before the second attempt.
        is_renewable = fault.is_expired_token and self._attempts == 1
        return fault.is_transient or is_early or is_renewable

    def _obstacle_in(self, fault: Fault) -> Hashable:
        """Name what this call waits for, or return None if no other call may share the wait.

        The name includes the connection, as what one region or account lacks, another may have.
        """
        if not fault.is_from_ec2:
            return self.ec2
        ids = _ids_in(self.params)
        if fault.is_transient or not ids:
            return None
        named = ids.intersection(re.findall(r"[\w:/-]*\w", fault.detail))
        if named and not self.codes.is_unattached(fault):
            return self.ec2, fault.code, named
        return self.ec2, fault.code, ids

    def _explain(self, fault: Fault) -> Ec2Error:
        may_be_live = self._ending is Ending.UNKNOWN
        when = f" at the {self.op.timeout_seconds:g} s timeout" if self._timed_out else ""
        doubt = f"{MAY_BE_LIVE} " if may_be_live else ""
        advice = self.codes.advise(fault).format(action=self.action, terms=self.op.terms)
        fault = self._without_secrets(fault)
        return Ec2Error(
            f"{self._name} failed{when} with {str(fault).rstrip('.')}. {doubt}{advice}",
            code=fault.code,
            detail=fault.detail,
            resent=may_be_live,
        )

    def _without_secrets(self, fault: Fault) -> Fault:
        if fault.is_from_ec2 and is_secret((self.params, self.about)):
            return replace(fault, detail=TEXT_LEFT_OUT)
        return fault

    @property
    def _name(self) -> str:
        return f"{self.action} for the {self.about} ({shown(self.ec2.region)})"


def filters(wanted: dict[str, str]) -> list[Json]:
    """Return EC2's form of filters that each have one value."""
    return [{"Name": name, "Values": [value]} for name, value in wanted.items()]


def _is_read(action: str) -> bool:
    return action.startswith(("Describe", "Get", "Search"))


def _ids_in(params: Json) -> frozenset[str]:
    """Return the IDs that a call is about, whether each stands alone or in a list."""
    candidates: list[object] = []
    for value in params.values():
        candidates += value if isinstance(value, list) else [value]
    return frozenset(each for each in candidates if isinstance(each, str) and prefix_of(each))
