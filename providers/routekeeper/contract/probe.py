"""How an assumption puts its questions to EC2, and the notes that it takes of the answers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from routekeeper.contract.belongings import Belongings
from routekeeper.contract.calls import ACCEPTED, Answer, Broken, Calls, Json, Untried

T = TypeVar("T")

# What Routekeeper sits through, or tries again after, when something is new.
NOT_YET = (
    r"\S+\.NotFound|IncorrectState|InvalidParameterException|Gateway.NotAttached|InvalidParameter:"
    "|InvalidParameterValue: .*(no route defined|different networks)"
)
# A wrong code may look like one of those, and should not cost the whole wait.
_NOT_YET_SECONDS = 120.0
# A read that shows a write may be followed by one that does not.
_READS_IN_A_ROW = 3


class Probe:
    def __init__(self, calls: Calls, made: Belongings) -> None:
        self.calls, self.made = calls, made
        self.notes: list[str] = []
        self.lags: list[float] = []

    def ask(self, action: str, **params: Any) -> Answer:
        return self.made.ask(self.calls, action, params)

    def prepare(self, action: str, **params: Any) -> Json:
        """A write that only sets the scene."""
        answer = self._answers(ACCEPTED, NOT_YET, self.calls.wait_seconds, action, params)[-1]
        if answer.code:
            raise Untried(f"{action} answered {answer}")
        return answer.reply

    def expect(self, handled: str, action: str, **params: Any) -> Answer:
        """A call whose answer must match the pattern `handled`."""
        seconds = min(_NOT_YET_SECONDS, self.calls.wait_seconds)
        return self._judge(
            handled, action, self._answers(handled, NOT_YET, seconds, action, params)
        )

    def repeat(self, action: str, params: Json, *, during: str, until: str) -> Answer:
        """A call that may match `during` for as long as EC2 is at work, and then `until`."""
        answers = self._answers(until, during, self.calls.wait_seconds, action, params)
        return self._judge(until, action, answers)

    def require(self, what: str, seen: object, *handled: object) -> None:
        if seen not in handled:
            raise Broken(f"{what} is {seen}, not {' or '.join(map(str, handled))}")
        self.notes.append(f"{what}: {seen}")

    def shows(self, what: str, read: Callable[[], T]) -> T:
        """Read until the write just made shows steadily, and note how long that took."""
        hits: list[T] = []
        in_a_row, lag, has_missed = 0, 0.0, False
        for elapsed in self.calls.rounds(self.calls.wait_seconds):
            if not (found := read()):
                if hits:
                    self.notes.append(f"a read lacked {what} after one had shown it")
                in_a_row, has_missed = 0, True
                continue
            hits.append(found)
            lag = elapsed if has_missed and not in_a_row else lag
            if (in_a_row := in_a_row + 1) == _READS_IN_A_ROW:
                break
        if not hits:
            raise Broken(f"no read showed {what} within {self.calls.wait_seconds:g} s")
        self.lags.append(lag)
        return hits[-1]

    def first(self, what: str, read: Callable[[], T]) -> T:
        """Read until something shows once. EC2 may have work to finish, so the wait is no lag."""
        for _ in self.calls.rounds(self.calls.wait_seconds):
            if found := read():
                return found
        raise Broken(f"no read showed {what} within {self.calls.wait_seconds:g} s")

    @contextmanager
    def preparing(self) -> Iterator[None]:
        """What goes wrong in here says nothing of the assumption at hand."""
        try:
            yield
        except Broken as failure:
            raise Untried(str(failure)) from None

    def _answers(
        self, final: str, passing: str, seconds: float, action: str, params: Json
    ) -> list[Answer]:
        answers = []
        for _ in self.calls.rounds(seconds):
            answers.append(answer := self.ask(action, **params))
            if answer.matches(final) or not answer.matches(passing):
                break
        return answers

    def _judge(self, handled: str, action: str, answers: list[Answer]) -> Answer:
        if not answers[-1].matches(handled):
            raise Broken(f"{action} answered: {answers[-1]}")
        codes = dict.fromkeys(answer.code or ACCEPTED for answer in answers)
        self.notes.append(f"{action}: {', then '.join(codes)}")
        return answers[-1]
