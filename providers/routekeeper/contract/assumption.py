"""Define an assumption: a claim about EC2, and a function that checks it."""

from collections.abc import Callable
from dataclasses import dataclass

from routekeeper.contract.checker import Checker
from routekeeper.contract.scratch_network import ScratchNetwork

Check = Callable[[Checker, ScratchNetwork], None]


@dataclass(frozen=True)
class Assumption:
    """An Assumption holds if its `check` returns, and does not if that raises NotHeld."""

    name: str
    claim: str
    check: Check
    is_paid: bool


def assumes(claim: str, *, paid: bool = False) -> Callable[[Check], Assumption]:
    """Turn a check into an Assumption, named after its module and its function.

    For example, `taken_ipv6` in route.py becomes "route.taken-ipv6". Users give these names to
    `--only`, so they must not change.
    """

    def named(check: Check) -> Assumption:
        name = f"{check.__module__.rpartition('.')[2]}.{check.__name__}".replace("_", "-")
        return Assumption(name, claim, check, paid)

    return named
