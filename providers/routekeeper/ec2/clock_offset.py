"""Works out how far EC2's clock is from this machine's, from the Date header of a reply."""

from email.utils import mktime_tz, parsedate_tz

from routekeeper.timing.doubt import CLOCK_TOLERANCE_SECONDS

_DATE_RESOLUTION_SECONDS = 1.0


def corrected_offset(offset: float, date: str, sent_at: float, received_at: float) -> float:
    """Return EC2's time minus this machine's, given the offset so far and one more reply.

    The offset changes only when the reply rules it out, so that it does not jitter.
    """
    stamped_at = _parse_date(date)
    if stamped_at is None:
        return offset
    # EC2 stamped the reply at some moment of the call, and dropped the fraction of the second.
    lowest = stamped_at - received_at
    highest = stamped_at + _DATE_RESOLUTION_SECONDS - sent_at
    if lowest >= -CLOCK_TOLERANCE_SECONDS and highest <= CLOCK_TOLERANCE_SECONDS:
        return 0.0
    for candidate in (offset, 0.0):
        if lowest - CLOCK_TOLERANCE_SECONDS <= candidate <= highest + CLOCK_TOLERANCE_SECONDS:
            return candidate
    return float(round((lowest + highest) / 2))


def _parse_date(date: str) -> float | None:
    try:
        parts = parsedate_tz(date)
        return mktime_tz(parts) if parts else None
    except (OverflowError, ValueError):
        return None
