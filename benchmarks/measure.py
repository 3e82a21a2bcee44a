"""The cost of one command: wall time, EC2 calls and memory."""

import time
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread
from typing import TypedDict

import psutil

from routekeeper.sandbox import Sandbox

_SAMPLE_SECONDS = 0.5
_PROVIDER_MARKS = ("pulumi.dynamic", "terraform_routekeeper", "terraform-provider-")


class Cost(TypedDict):
    seconds: float
    writing_seconds: float  # from the first write to the last
    calls: int
    throttled: int
    engine_mb: int  # the CLI and its plugins together
    provider_mb: int


def measure(sandbox: Sandbox, command: Callable[[], bool]) -> Cost:
    done, totals, providers = Event(), [0], [0]

    def sample() -> None:
        while not done.wait(_SAMPLE_SECONDS):
            sizes = []
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    sizes.append(process.memory_info().rss)
                    if any(mark in " ".join(process.cmdline()) for mark in _PROVIDER_MARKS):
                        providers.append(sizes[-1])
            totals.append(sum(sizes))

    sandbox.calls.clear()
    Thread(target=sample).start()
    began = time.perf_counter()
    try:
        if not command():
            raise RuntimeError("A command failed, so its cost means nothing.")
    finally:
        done.set()
    written = [call.at for call in sandbox.calls if call.is_write]
    return Cost(
        seconds=round(time.perf_counter() - began, 1),
        writing_seconds=round(max(written) - min(written), 1) if written else 0,
        calls=len(sandbox.calls),
        throttled=sum(call.error == "RequestLimitExceeded" for call in sandbox.calls),
        engine_mb=max(totals) >> 20,
        provider_mb=max(providers) >> 20,
    )
