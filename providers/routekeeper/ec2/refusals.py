"""Refusals that are answers rather than failures."""

from collections.abc import Iterator
from contextlib import contextmanager

from routekeeper.errors import Ec2Error
from routekeeper.model.slots import SlotTaken


@contextmanager
def taken_on(code: str) -> Iterator[None]:
    try:
        yield
    except Ec2Error as error:
        if error.code == code:
            raise SlotTaken(maybe_by_us=error.resent) from None
        raise


@contextmanager
def gone_on(*codes: str) -> Iterator[None]:
    try:
        yield
    except Ec2Error as error:
        if error.code not in codes:
            raise
