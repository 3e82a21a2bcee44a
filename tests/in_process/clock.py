"""Shorter waits for the provider and the sandbox, which share this process's clock."""

import time
from threading import Lock

from routekeeper.timing.clock import InterruptibleClock, SystemClock

# A sleep still takes some real time, so that sleepers wake in order and other threads get to run.
_SPEED = 20


def hurry(monkeypatch):
    """Make each sleep end early, and put the clock forward to the time when it would have ended."""
    real_time, lock, skipped_seconds = time.time, Lock(), 0.0

    def sleep(_clock, seconds):
        nonlocal skipped_seconds
        end = time.time() + seconds
        time.sleep(seconds / _SPEED)
        with lock:
            skipped_seconds = max(skipped_seconds, end - real_time())

    monkeypatch.setattr(time, "time", lambda: real_time() + skipped_seconds)
    for clock in (SystemClock, InterruptibleClock):
        monkeypatch.setattr(clock, "sleep", sleep)
