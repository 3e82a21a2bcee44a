"""Hearing of Ctrl-C, which reaches this process only as the engine's Cancel call."""

import sys
from concurrent.futures import ThreadPoolExecutor

from routekeeper.timing.clock import InterruptibleClock


def clock_until_cancelled() -> InterruptibleClock:
    """Pulumi's SDK drops that call, and queues it behind the four that are waiting.

    gRPC lets a method name its own thread pool, and a pool's first task starts its thread.
    """
    clock = InterruptibleClock()
    # Not ours to rely on: without it, a wait still ends at its timeout.
    if servicer := getattr(sys.modules["__main__"], "DynamicResourceProviderServicer", None):
        pool = ThreadPoolExecutor(1, initializer=clock.interrupt)
        servicer.Cancel.experimental_thread_pool = pool
    return clock
