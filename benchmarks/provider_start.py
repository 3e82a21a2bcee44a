"""Measures the CPU time that Pulumi's provider process spends before it can answer a preview."""

import subprocess
import sys

NAME = "The provider's start"
_RUNS = 9
_SCRIPT = """
import time, dill, grpc, pulumi.dynamic, pulumi.metadata, pulumi.runtime.proto
host = time.process_time()
import pulumi_routekeeper.provider
print(host, time.process_time() - host)
"""


def measure() -> dict[str, list[float]]:
    """Return the seconds of each run, for what Pulumi's host imports and for what we add."""
    outputs = (subprocess.check_output([sys.executable, "-c", _SCRIPT]) for _ in range(_RUNS))
    host, ours = zip(*(map(float, output.split()) for output in outputs), strict=True)
    return {"Python and Pulumi's SDK": list(host), "Routekeeper": list(ours)}
