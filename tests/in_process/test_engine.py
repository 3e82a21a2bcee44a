"""The engine's behaviour that the provider relies on. Check these with --real-engine too."""

import inspect
import os
from pathlib import Path

import grpc
import pulumi
import pytest
from pulumi import ResourceOptions, dynamic
from pulumi.runtime.proto import provider_pb2, resource_pb2, status_pb2
from pulumi.runtime.settings import get_monitor

from tests.engine.support import fails_saying, timeout
from tests.in_process.errors import NotModelled


def current_call():
    """Return the request and the context of the host's method that called us."""
    frames = (each.frame.f_locals for each in inspect.stack(0))
    return next((each["request"], each["context"]) for each in frames if "context" in each)


class _HalfDone(dynamic.ResourceProvider):
    """Fails with state whenever the input `fails` is set."""

    serialize_as_secret_always = False

    def diff(self, _id, olds, news):
        return dynamic.DiffResult(olds["value"] != news["value"])

    def create(self, props):
        return dynamic.CreateResult("it", self.update("it", {}, props).outs)

    def update(self, _id, _olds, news):
        request, call = current_call()
        outputs = news | {"urn_seen": request.urn, "seconds": request.timeout}
        if news["fails"]:
            detail = provider_pb2.ErrorResourceInitFailed(id="it", reasons=["half done"])
            detail.properties.update(outputs)
            status = status_pb2.Status(code=grpc.StatusCode.UNKNOWN.value[0], message="half done")
            status.details.add().Pack(detail)
            call.set_trailing_metadata([("grpc-status-details-bin", status.SerializeToString())])
            raise RuntimeError("half done")
        return dynamic.UpdateResult(outputs)


class Thing(dynamic.Resource, module="routekeeper", name="Thing"):
    def __init__(self, value, fails=False, **options):
        props = {"value": value, "fails": fails}
        super().__init__(_HalfDone(), "thing", props, ResourceOptions(**options))


@pytest.fixture(autouse=True)
def _let_the_provider_process_import_this_module(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)


def test_state_that_comes_with_an_error_is_stored_and_then_updated(stack):
    with fails_saying("half done"):
        stack.up(lambda: Thing("a", fails=True, custom_timeouts=timeout("2m")))
    created = stack.resources["thing"]
    assert (created["id"], created["initErrors"]) == ("it", ["half done"])
    assert (created["outputs"]["urn_seen"], created["outputs"]["seconds"]) == (created["urn"], 120)

    with fails_saying("half done"):
        stack.up(lambda: Thing("b", fails=True))
    updated = stack.resources["thing"]
    assert (updated["inputs"]["value"], updated["outputs"]["value"]) == ("a", "b")

    assert stack.up(lambda: Thing("b")).summary.resource_changes == {"same": 1, "update": 1}
    assert "initErrors" not in stack.resources["thing"]


def test_a_protected_resource_is_not_deleted(stack):
    stack.up(lambda: Thing("a", protect=True))

    with fails_saying("cannot be deleted"):
        stack.destroy()

    assert stack.resources.keys() == {"thing"}


@pytest.mark.in_process
def test_a_test_can_set_the_version_and_deny_the_state(stack):
    def read_state():
        request = resource_pb2.ResourceInvokeRequest(tok="pulumi:pulumi:readStackResourceOutputs")
        get_monitor().Invoke(request)

    stack.automation.cli_version = "3.200.0"
    stack.automation.state_read_error = "AccessDenied"

    with fails_saying("3.200.0 does not satisfy"):
        stack.preview(lambda: pulumi.require_pulumi_version(">=3.269.0"))
    with fails_saying("AccessDenied"):
        stack.preview(read_state)


@pytest.mark.in_process
def test_what_is_not_modelled_is_refused(stack):
    with pytest.raises(NotModelled, match="diff"):
        stack.up(lambda: Thing("a"), diff=True)
    with pytest.raises(NotModelled, match="replaceOnChanges"):
        stack.up(lambda: Thing("a", replace_on_changes=["value"]))
