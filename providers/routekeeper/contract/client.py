"""Call EC2, with retries. A write that may have been applied is never sent again."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from routekeeper.contract.errors import NotHeld, NotTried, RunStopped, UnansweredWrite
from routekeeper.ec2 import faults
from routekeeper.errors import RoutekeeperError
from routekeeper.timing.clock import Clock
from routekeeper.timing.retries import Retries

Json = dict[str, Any]

ACCEPTED = "accepted"
_BAD_CREDENTIALS = "AuthFailure|RequestExpired|ExpiredToken"
# These errors are about the account, so they neither confirm nor refute an assumption.
_NOT_ALLOWED = r"UnauthorizedOperation|OptInRequired|Blocked|\w+LimitExceeded"


@dataclass(frozen=True)
class Answer:
    """An Answer is EC2's reply to an accepted call, or its error code and message."""

    reply: Json = field(default_factory=dict)
    code: str = ""
    message: str = ""
    date: str = ""  # the Date header, if EC2 accepted the call

    def matches(self, pattern: str) -> bool:
        """Match a regular expression against the start of "Code: message", or of ACCEPTED."""
        return re.match(pattern, str(self)) is not None

    def __str__(self) -> str:
        return f"{self.code}: {self.message.rstrip('.')}" if self.code else ACCEPTED


@dataclass(frozen=True)
class Client:
    """A Client makes the checks' calls, without the core's own handling of EC2's answers."""

    send: Callable[[str, Json], Json]  # one attempt of a boto3 client's method
    endpoint: str
    clock: Clock
    timeout_seconds: float  # how long to retry a call that is throttled or fails
    wait_seconds: float  # how long EC2 may take to show or finish something
    is_interrupted: Callable[[], bool] = lambda: False

    def ask(self, action: str, params: Json) -> Answer:
        """Return EC2's answer, or raise if the outcome says nothing about how EC2 behaves."""
        for _ in self.rounds(self.timeout_seconds):
            fault = self._attempt(action, params)
            if isinstance(fault, Answer):
                return fault
            if fault.may_have_applied and not is_read(action):
                raise UnansweredWrite(f"{action} got no usable answer ({fault})")
            if not fault.is_transient:
                break
        assert isinstance(fault, faults.Fault)
        answer = Answer(code=fault.code, message=fault.detail)
        if answer.matches(f"{faults.NO_CONNECTION}|{_BAD_CREDENTIALS}"):
            raise RunStopped(f"{action} failed with {answer}")
        if fault.code == "UnauthorizedOperation":
            raise NotTried(f"{action} is denied to these credentials ({answer})")
        if fault.is_transient or not fault.is_from_ec2 or answer.matches(_NOT_ALLOWED):
            raise NotTried(f"{action} failed with {answer}")
        return answer

    def pages(self, action: str, params: Json) -> Iterator[Json]:
        """Yield each page of a read. A transit table that the read cannot see yields none."""
        more: Json = {}
        while True:
            answer = self.ask(action, params | more)
            if answer.code == "InvalidRouteTableID.NotFound" and not action.startswith("Describe"):
                return
            if answer.code:
                raise NotHeld(f"{action} answered {answer}")
            yield answer.reply
            if not answer.reply.get("NextToken"):
                return
            more = {"NextToken": answer.reply["NextToken"]}

    def rows(self, action: str, key: str, params: Json) -> list[Json]:
        """Return the rows that all the pages of a read list under `key`."""
        return [row for page in self.pages(action, params) for row in page.get(key, ())]

    def rounds(
        self, seconds: float, gap_seconds: tuple[float, float] = (0.2, 2)
    ) -> Iterator[float]:
        """Yield the time elapsed, with growing pauses between, until `seconds` have passed."""
        began, (shortest, longest) = self.clock.now(), gap_seconds
        retries = Retries(
            sleep=self.clock.sleep,
            seconds_after=lambda _number: min(
                max((self.clock.now() - began) / 4, shortest), longest
            ),
            stops_after=lambda _number: self.clock.now() - began >= seconds,
        )
        for _ in retries.numbers():
            if self.is_interrupted():
                raise RunStopped("interrupted")
            yield self.clock.now() - began

    def _attempt(self, action: str, params: Json) -> Answer | faults.Fault:
        try:
            reply = self.send(action, params)
        except faults.BOTOCORE_ERRORS as error:
            return faults.fault_of(error, self.endpoint)
        except RoutekeeperError as error:
            raise RunStopped(str(error).rstrip(".")) from None
        metadata = reply.pop("ResponseMetadata", {})
        # botocore reads any well-formed page as an empty success.
        if not (metadata.get("RequestId") or reply):
            return faults.foreign_reply(self.endpoint, is_transient=False)
        # DeleteVpcEndpoints puts its refusal in a successful reply.
        refusal: Json = next((each["Error"] for each in reply.get("Unsuccessful", ())), {})
        date = metadata.get("HTTPHeaders", {}).get("date", "")
        return Answer(reply, refusal.get("Code", ""), refusal.get("Message", ""), date)


def is_read(action: str) -> bool:
    return action.startswith(("Describe", "Get", "Search"))


def filters(wanted: dict[str, str]) -> list[Json]:
    """Return EC2's Filters parameter, with one value for each name."""
    return [{"Name": name, "Values": [value]} for name, value in wanted.items()]
