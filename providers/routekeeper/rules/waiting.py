"""Lets one step of the engine wait for another, without stalling the engine."""

from collections.abc import Callable
from dataclasses import replace

from routekeeper.rules.step import Step

_PAUSE_SECONDS = 0.5
# Each waiting step has looked again within this time, so none of them is about to finish.
_STALLED_SECONDS = 4 * _PAUSE_SECONDS


def wait_for_other_steps(step: Step, is_over: Callable[[], bool], seconds: float) -> None:
    """Wait until `is_over` returns true, for up to `seconds`.

    The engine runs only so many steps at a time. If all of them are waiting, the step that they
    wait for cannot begin, so this wait ends early to make room.
    """
    op = replace(step.op, timeout_seconds=seconds, longest_pause_seconds=_PAUSE_SECONDS)
    had_room_at = op.clock.now()
    with step.ledger.waiting(step):
        for _ in op.rounds():
            if step.ledger.steps_waiting < step.intent.steps_at_once():
                had_room_at = op.clock.now()
            if is_over() or op.clock.now() >= had_room_at + _STALLED_SECONDS:
                return
