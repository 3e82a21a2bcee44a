"""One call to EC2. A write that may have been applied is never sent again."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from routekeeper.ec2 import faults
from routekeeper.errors import RoutekeeperError
from routekeeper.timing.clock import Clock

Json = dict[str, Any]

ACCEPTED = "accepted"
_BAD_CREDENTIALS = "AuthFailure|RequestExpired|ExpiredToken"
# These say something of the account, and nothing of EC2.
_NOT_ALLOWED = r"UnauthorizedOperation|OptInRequired|Blocked|\w+LimitExceeded"


class Broken(Exception):
    """EC2 gave an answer that Routekeeper does not handle."""


class Untried(Exception):
    """Something kept the question from being put, or its answer from being heard."""


class Unanswered(Untried):
    """The write may have been applied."""


class Halted(BaseException):
    """No other call would fare better. Like KeyboardInterrupt, it passes `except Exception`."""


@dataclass(frozen=True)
class Answer:
    reply: Json = field(default_factory=dict)
    code: str = ""
    message: str = ""
    date: str = ""  # the Date header, if EC2 accepted the call

    def matches(self, pattern: str) -> bool:
        """`pattern` is for the start of "Code: message", or of ACCEPTED."""
        return re.match(pattern, str(self)) is not None

    def __str__(self) -> str:
        return f"{self.code}: {self.message.rstrip('.')}" if self.code else ACCEPTED


@dataclass(frozen=True)
class Calls:
    send: Callable[[str, Json], Json]  # one attempt of a boto3 client's method
    endpoint: str
    clock: Clock
    timeout_seconds: float  # for a call that is throttled or fails
    wait_seconds: float  # for EC2 to show or finish something
    is_interrupted: Callable[[], bool] = lambda: False

    def ask(self, action: str, params: Json) -> Answer:
        for _ in self.rounds(self.timeout_seconds):
            fault = self._attempt(action, params)
            if isinstance(fault, Answer):
                return fault
            if fault.may_have_applied and not is_read(action):
                raise Unanswered(f"{action} got no usable answer ({fault})")
            if not fault.is_transient:
                break
        assert isinstance(fault, faults.Fault)
        answer = Answer(code=fault.code, message=fault.detail)
        if answer.matches(f"{faults.NO_CONNECTION}|{_BAD_CREDENTIALS}"):
            raise Halted(f"{action} failed with {answer}")
        if fault.code == "UnauthorizedOperation":
            raise Untried(f"{action} is denied to these credentials ({answer})")
        if fault.is_transient or not fault.is_from_ec2 or answer.matches(_NOT_ALLOWED):
            raise Untried(f"{action} failed with {answer}")
        return answer

    def pages(self, action: str, params: Json) -> Iterator[Json]:
        """None for a transit table that this read cannot see."""
        more: Json = {}
        while True:
            answer = self.ask(action, params | more)
            if answer.code == "InvalidRouteTableID.NotFound" and not action.startswith("Describe"):
                return
            if answer.code:
                raise Broken(f"{action} answered {answer}")
            yield answer.reply
            if not answer.reply.get("NextToken"):
                return
            more = {"NextToken": answer.reply["NextToken"]}

    def rows(self, action: str, key: str, params: Json) -> list[Json]:
        return [row for page in self.pages(action, params) for row in page.get(key, ())]

    def rounds(
        self, seconds: float, gap_seconds: tuple[float, float] = (0.2, 2)
    ) -> Iterator[float]:
        """The time since the first round, at growing gaps, until `seconds` have passed."""
        began, (shortest, longest) = self.clock.now(), gap_seconds
        while not self.is_interrupted():
            yield self.clock.now() - began
            if (elapsed := self.clock.now() - began) >= seconds:
                return
            self.clock.sleep(min(max(elapsed / 4, shortest), longest))
        raise Halted("interrupted")

    def _attempt(self, action: str, params: Json) -> Answer | faults.Fault:
        try:
            reply = self.send(action, params)
        except faults.BOTOCORE_ERRORS as error:
            return faults.fault_of(error, self.endpoint)
        except RoutekeeperError as error:
            raise Halted(str(error).rstrip(".")) from None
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


def reason_for(failure: BaseException) -> str:
    if isinstance(failure, Broken | Untried | Halted):
        return str(failure)
    return f"the check met something that it did not expect ({failure!r})"


def filters(wanted: dict[str, str]) -> list[Json]:
    return [{"Name": name, "Values": [value]} for name, value in wanted.items()]
