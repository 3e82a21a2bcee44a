"""Shorthand for tests on the real engine."""

from contextlib import contextmanager, suppress
from functools import partial
from unittest.mock import patch

import psutil
import pytest
from pulumi import CustomTimeouts, ResourceOptions
from pulumi.automation import CommandError

from pulumi_routekeeper import Route

ANYWHERE = "0.0.0.0/0"
SETTLED = {"routekeeper:settleSeconds": 0}
# The in-process engine is quick, and the real one shows that it is right about this test.
on_both_engines = pytest.mark.parametrize(
    "pulumi_engine",
    ["in process", pytest.param("real", marks=[pytest.mark.real_engine, pytest.mark.slow])],
)


def said(result):
    return result.stdout + result.stderr


def without_idle_commands(stack):
    """After a run, the Automation API starts up to three more commands, for outputs and history.

    Two of them derive the passphrase's key, slowly by design, to show secrets that are not there.
    """
    automation = stack.automation
    up = automation.up

    def quick_up(**options):
        with patch.object(automation, "outputs", dict):
            result = up(**options)
        if "Outputs:" in result.stdout:
            result.outputs = automation.outputs()
        return result

    automation.up = partial(quick_up, show_secrets=False)
    automation.refresh = partial(automation.refresh, show_secrets=False)
    automation.destroy = partial(automation.destroy, show_secrets=False)
    return stack


def default_route(table, target, name="default", on_conflict=None, **opts):
    """A program of one route."""
    return lambda: Route(
        name,
        route_table_id=table,
        destination=ANYWHERE,
        target=target,
        on_conflict=on_conflict,
        opts=ResourceOptions(**opts),
    )


def timeout(duration):
    return CustomTimeouts(create=duration, update=duration, delete=duration)


@contextmanager
def fails_saying(*phrases, without=()):
    with pytest.raises(CommandError) as failure:
        yield
    assert [phrase for phrase in phrases if phrase not in str(failure.value)] == [], failure.value
    assert [phrase for phrase in without if phrase in str(failure.value)] == [], failure.value


def kill_engine():
    """`kill -9` the CLI that this process started, and its plugins."""
    doomed = []
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            if child.name() == "pulumi":
                doomed += [child, *child.children(recursive=True)]
    for process in doomed:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def kill_at(sandbox, is_the_moment):
    """Crash once, after EC2 has applied a call and before it replies."""

    def after_call(call):
        if is_the_moment(call):
            sandbox.after_call = lambda _: None
            kill_engine()

    sandbox.after_call = after_call
