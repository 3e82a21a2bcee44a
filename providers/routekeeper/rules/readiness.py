"""Waiting until EC2's reads show that slots carry traffic. It never writes."""

from collections.abc import Sequence

from routekeeper.ec2.kind import Kind
from routekeeper.model.slots import Desired
from routekeeper.model.values import BLACKHOLE
from routekeeper.timing.operation import Operation


def wait_until_ready(wants: Sequence[tuple[Kind, Desired]], op: Operation) -> list[str]:
    """Poll until all are ready or time is up, and describe those that are not."""
    waiting, problems = list(wants), []
    for _ in op.rounds():
        now = op.clock.now()
        # One sighting is enough: a later miss is only a slower replica.
        found = [
            (kind, want, obstacle)
            for kind, want in waiting
            if (obstacle := _obstacle(kind, want, now, op))
        ]
        waiting = [(kind, want) for kind, want, _ in found]
        problems = [f"the {want.slot} {obstacle}" for _, want, obstacle in found]
        if not waiting:
            break
        op.say(
            f"{len(wants) - len(waiting)} of {len(wants)} ready, {op.seconds_left:.0f} s left; "
            f"{problems[0]}"
        )
    return problems


def _obstacle(kind: Kind, want: Desired, since: float, op: Operation) -> str | None:
    occupant = kind.read(want.slot, want.target, since, op).occupant
    if occupant is None:
        return "is not visible yet"
    if occupant.failure:
        return f"failed: {occupant.failure}"
    if not want.ignore_target and not occupant.is_left_by(want.target):
        return f"points to {occupant.target}, not {want.target}"
    if occupant.state == BLACKHOLE and want.target != BLACKHOLE:
        return f"is a blackhole: its target {occupant.target} is gone or detached"
    return (
        None
        if occupant.state in (kind.signature.working_state, BLACKHOLE)
        else f"is {occupant.state}"
    )
