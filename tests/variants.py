"""Markers that choose a test's engine, give it two variants, or leave it to the slow run."""

from dataclasses import replace
from zlib import crc32

import pytest

from routekeeper.sandbox import Sandbox

_MARKERS = {
    "both_engines": "run under Terraform and under OpenTofu",
    "both_answers": "run with EC2 refusing an identical create, and with EC2 accepting it",
    "real_engine": "give `stack` the real Pulumi CLI, or give `tofu` the plugin's own process",
    "in_process": "keep the in-process engine under --real-engine, as the test sets its faults",
    "slow": "a very long test or a second variant, which CI runs after `make test`",
}
# A test with both markers pairs these in order.
_ENGINES = ("opentofu", "terraform")
_ANSWERS = ("refused", "accepted")
_ENGINE_FOLDERS = {"components", "engine", "terraform"}


def pytest_configure(config):
    for name, meaning in _MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


def pytest_addoption(parser):
    parser.addoption(
        "--real-engine",
        action="store_true",
        help="run tests on the real Pulumi CLI, to check the in-process engine against it",
    )


def pytest_generate_tests(metafunc):
    marked, varied = metafunc.definition.get_closest_marker, {}
    if marked("both_engines") and "engine" in metafunc.fixturenames:
        varied["engine"] = _ENGINES
    if marked("both_answers"):
        varied["identical_create"] = _ANSWERS
    if not varied:
        return
    starts_an_engine = "engine" in metafunc.fixturenames or marked("real_engine")
    # The name decides, so that a test always has the same quick variant, and the suite has both.
    quick = crc32(metafunc.function.__name__.encode()) % 2 if marked("both_answers") else 1
    variants = [
        pytest.param(*variant, marks=[pytest.mark.slow] if starts_an_engine and n != quick else [])
        for n, variant in enumerate(zip(*varied.values(), strict=True))
    ]
    metafunc.parametrize(list(varied), variants)


@pytest.fixture
def engine():
    return "opentofu"


@pytest.fixture
def identical_create():
    """The answer in force under `both_answers`."""


@pytest.fixture
def repeat(identical_create):
    """What one identical CreateRoute adds to `sandbox.writes`, which lists no refused call."""
    return {"refused": [], "accepted": ["CreateRoute"]}[identical_create]


@pytest.fixture
def sees_adoption(identical_create):
    """Whether a rename says so. It makes no read, and an accepted repeat looks like a create."""
    return identical_create == "refused"


@pytest.fixture(autouse=True)
def _keep_the_answer_through_changes_of_weather(identical_create, monkeypatch):
    assign = Sandbox.__setattr__

    def assign_with_the_answer(sandbox, name, value):
        if name == "weather":
            value = replace(value, identical_create=identical_create)
        assign(sandbox, name, value)

    if identical_create:
        monkeypatch.setattr(Sandbox, "__setattr__", assign_with_the_answer)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    result = yield
    sandbox = item.funcargs.get("sandbox")
    is_engine_test = item.path.parent.name in _ENGINE_FOLDERS or "stack" in item.funcargs
    needs_checking = sandbox and is_engine_test and not item.get_closest_marker("both_answers")
    if needs_checking and any(sandbox.faults[f"identical create {each}"] for each in _ANSWERS):
        pytest.fail(
            "An identical create occurred, and EC2 gives two answers to that. Mark this test "
            "@pytest.mark.both_answers.",
            pytrace=False,
        )
    return result
