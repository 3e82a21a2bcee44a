"""A command's time and memory. This imports no sandbox, so that a process can run it alone."""

import subprocess
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple, ParamSpec, TypeVar

import psutil

P = ParamSpec("P")
T = TypeVar("T")

_SAMPLE_SECONDS = 0.2
_PROVIDER_MARKS = ("pulumi.dynamic", "terraform_routekeeper", "terraform-provider-")


class Usage(NamedTuple):
    failure: str | None  # what a command that failed printed
    seconds: float
    peak_mb: dict[str, int]  # of the provider, the engine and an inline program


def fresh_processes(count: int) -> ProcessPoolExecutor:
    """Spawned, since a fork would inherit the sandbox's memory and sockets."""
    return ProcessPoolExecutor(count, get_context("spawn"))


def apart(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Call it in a process of its own, where it cannot hold the sandbox's GIL."""
    with fresh_processes(1) as process:
        return process.submit(function, *args, **kwargs).result()


def metered(command: Callable[[], str | None], *, is_inline: bool = False) -> Usage:
    """`command` gives its failure, if any. An inline one runs its program in this process."""
    done, peak_mb = Event(), dict[str, int]()

    def sample() -> None:
        while not done.wait(_SAMPLE_SECONDS):
            for part, size in _resident_bytes(is_inline).items():
                peak_mb[part] = max(peak_mb.get(part, 0), size >> 20)

    sampler = Thread(target=sample)
    sampler.start()
    began = time.perf_counter()
    try:
        return Usage(command(), time.perf_counter() - began, peak_mb)
    finally:
        done.set()
        sampler.join()


def run_metered(command: list[str], directory: Path, environment: Mapping[str, str]) -> Usage:
    def run() -> str | None:
        done = subprocess.run(command, cwd=directory, env=environment, capture_output=True)
        return done.stderr.decode() if done.returncode else None

    return metered(run)


def _resident_bytes(is_inline: bool) -> dict[str, int]:
    own = psutil.Process()
    sizes = {"program": own.memory_info().rss} if is_inline else {}
    for process in own.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            line = " ".join(process.cmdline())
            part = "provider" if any(mark in line for mark in _PROVIDER_MARKS) else "engine"
            # Not a sum: between its fork and its exec, a child shows all its parent's pages.
            sizes[part] = max(sizes.get(part, 0), process.memory_info().rss)
    return sizes
