"""Savings that are possible because the provider and the sandbox run in the test's process."""

import time
from threading import Lock

from botocore.loaders import JSONFileLoader, Loader

from routekeeper.timing.clock import InterruptibleClock, SystemClock

# A sleep still takes some real time, so that sleepers wake in order and other threads get to run.
_SPEED = 20
_loaded = {}


def shorten_waits(monkeypatch):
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


def share_service_models(monkeypatch):
    """Let botocore read its files once. To read them for each command would double the cost."""
    load_file, list_services = JSONFileLoader.load_file, Loader.list_available_services

    def load_once(loader, path):
        if path not in _loaded:
            _loaded[path] = load_file(loader, path)
        return _loaded[path]

    def list_once(loader, type_name):
        key = (type_name, *loader.search_paths)
        if key not in _loaded:
            _loaded[key] = list_services(loader, type_name)
        return _loaded[key]

    monkeypatch.setattr(JSONFileLoader, "load_file", load_once)
    monkeypatch.setattr(Loader, "list_available_services", list_once)
