"""Repeats an attempt with tenacity. No other module imports tenacity."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from tenacity import RetryCallState, Retrying

T = TypeVar("T")


@dataclass(frozen=True)
class Retries:
    """Says how to pause between attempts, and when to stop. Attempts are numbered from 1.

    tenacity's own sleep, stop and wait use the real clock and the global random numbers. These
    take their place, so that a simulation keeps virtual time and its seed fixes every call.
    """

    sleep: Callable[[float], None]
    seconds_after: Callable[[int], float]
    stops_after: Callable[[int], bool]

    def run(self, attempt: Callable[[], T], until: Callable[[T], object]) -> T:
        """Repeat `attempt` until `until` accepts its result, and return the last result.

        An exception is never retried.
        """

        def needs_retry(state: "RetryCallState") -> bool:
            return not until(_result_of(state))

        return self._retrying(needs_retry)(attempt)

    def numbers(self) -> Iterator[int]:
        """Yield each attempt's number, for a caller that makes the attempts in a loop."""
        for attempt in self._retrying(lambda _state: True):
            yield attempt.retry_state.attempt_number
            attempt.retry_state.set_result(None)

    def _retrying(self, needs_retry: Callable[["RetryCallState"], bool]) -> "Retrying":
        # A preview retries nothing, and tenacity loads tornado wherever that is installed.
        from tenacity import Retrying

        return Retrying(
            sleep=self.sleep,
            retry=needs_retry,
            wait=lambda state: self.seconds_after(state.attempt_number),
            stop=lambda state: self.stops_after(state.attempt_number),
            retry_error_callback=_result_of,
        )


def _result_of(state: "RetryCallState") -> Any:
    """Return what the last attempt returned, or raise what it raised."""
    assert state.outcome is not None
    return state.outcome.result()
