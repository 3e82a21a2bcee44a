"""Give a check its ways to call EC2 and to judge the answers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from routekeeper.contract.client import ACCEPTED, Answer, Client, Json
from routekeeper.contract.created import CreatedResources
from routekeeper.contract.errors import NotHeld, NotTried

T = TypeVar("T")

# Routekeeper retries after these errors, which EC2 may give while a resource is new.
NOT_YET = (
    r"\S+\.NotFound|IncorrectState|InvalidParameterException|Gateway.NotAttached|InvalidParameter:"
    "|InvalidParameterValue: .*(no route defined|different networks)"
)
# A wrong code may look like one of those, and should not cost the whole wait.
_NOT_YET_SECONDS = 120.0
# A read that shows a write may be followed by one that does not.
_READS_IN_A_ROW = 3


class Checker:
    """A Checker raises NotHeld at an unhandled answer, and keeps notes for the report."""

    def __init__(self, client: Client, created: CreatedResources) -> None:
        self.client, self.created = client, created
        self.notes: list[str] = []
        self.lags: list[float] = []

    def ask(self, action: str, **params: Any) -> Answer:
        """Make a call, and return its answer without judging it."""
        return self.created.ask(self.client, action, params)

    def prepare(self, action: str, **params: Any) -> Json:
        """Make a write that only sets up a check. If EC2 refuses it, the check is not tried."""
        answer = self._ask_until(ACCEPTED, NOT_YET, self.client.wait_seconds, action, params)[-1]
        if answer.code:
            raise NotTried(f"{action} answered {answer}")
        return answer.reply

    def expect(self, handled: str, action: str, **params: Any) -> Answer:
        """Make a call whose answer must match the pattern `handled`."""
        seconds = min(_NOT_YET_SECONDS, self.client.wait_seconds)
        return self._judge(
            handled, action, self._ask_until(handled, NOT_YET, seconds, action, params)
        )

    def expect_eventually(self, action: str, params: Json, *, during: str, until: str) -> Answer:
        """Repeat a call while its answer matches `during`. It must then match `until`."""
        answers = self._ask_until(until, during, self.client.wait_seconds, action, params)
        return self._judge(until, action, answers)

    def require(self, what: str, seen: object, *handled: object) -> None:
        """Raise NotHeld unless the value `seen` is one of those in `handled`."""
        if seen not in handled:
            raise NotHeld(f"{what} is {seen}, not {' or '.join(map(str, handled))}")
        self.notes.append(f"{what}: {seen}")

    def wait_until_steady(self, what: str, read: Callable[[], T]) -> T:
        """Read until several reads in a row show a write, and note the wait as a read lag."""
        hits: list[T] = []
        in_a_row, lag, has_missed = 0, 0.0, False
        for elapsed in self.client.rounds(self.client.wait_seconds):
            if not (found := read()):
                if hits:
                    self.notes.append(f"a read lacked {what} after one had shown it")
                in_a_row, has_missed = 0, True
                continue
            hits.append(found)
            if has_missed and in_a_row == 0:
                lag = elapsed
            in_a_row += 1
            if in_a_row == _READS_IN_A_ROW:
                break
        if not hits:
            raise NotHeld(f"no read showed {what} within {self.client.wait_seconds:g} s")
        self.lags.append(lag)
        return hits[-1]

    def wait_for(self, what: str, read: Callable[[], T]) -> T:
        """Read until one read shows something. EC2 may still be working, so this is no lag."""
        for _ in self.client.rounds(self.client.wait_seconds):
            if found := read():
                return found
        raise NotHeld(f"no read showed {what} within {self.client.wait_seconds:g} s")

    @contextmanager
    def preparing(self) -> Iterator[None]:
        """Treat a failure in this block as a failed set-up, so that the check is not tried."""
        try:
            yield
        except NotHeld as failure:
            raise NotTried(str(failure)) from None

    def _ask_until(
        self, final: str, retried: str, seconds: float, action: str, params: Json
    ) -> list[Answer]:
        """Repeat a call while its answer matches `retried` and not `final`. Return them all."""
        answers = []
        for _ in self.client.rounds(seconds):
            answer = self.ask(action, **params)
            answers.append(answer)
            if answer.matches(final) or not answer.matches(retried):
                break
        return answers

    def _judge(self, handled: str, action: str, answers: list[Answer]) -> Answer:
        """Require the last answer to match `handled`, and note the codes that came."""
        if not answers[-1].matches(handled):
            raise NotHeld(f"{action} answered: {answers[-1]}")
        codes = dict.fromkeys(answer.code or ACCEPTED for answer in answers)
        self.notes.append(f"{action}: {', then '.join(codes)}")
        return answers[-1]
