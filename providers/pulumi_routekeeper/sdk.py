"""Holds every use of a private part of Pulumi's SDK.

A dynamic provider is not told its resource's URN, cannot return state with an error, and cannot
hear from its program. The SDK can do all three, but not through its public names. Importing this
module checks that the private ones are as expected, and refuses to go on if one has changed.
"""

import asyncio
import inspect
import sys
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from itertools import takewhile
from operator import attrgetter
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

import grpc
import pulumi
from google.protobuf.any_pb2 import Any as AnyMessage
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.json_format import MessageToDict
from google.protobuf.message_factory import GetMessages
from pulumi import dynamic

from routekeeper.errors import RoutekeeperError

TESTED_VERSION = "3.272.0"


class UnsupportedSdk(RoutekeeperError, pulumi.RunError):
    """Reports that the installed SDK lacks a private part that Routekeeper uses."""

    def __init__(self, part: str) -> None:
        from importlib.metadata import version  # slow, and only this error needs it

        super().__init__(
            f"Routekeeper cannot run on version {version('pulumi')} of Pulumi's Python SDK, in "
            f"which {part} has changed. Nothing was written. Install pulumi=={TESTED_VERSION}, or "
            "upgrade Routekeeper."
        )


def _private(module: str, name: str, *members: str) -> Any:
    """Return a private part of the SDK, once sure that it has these parameters or fields."""
    try:
        part = attrgetter(name)(import_module(module))
    except (ImportError, AttributeError):
        raise UnsupportedSdk(f"{module}.{name}") from None
    if members:
        descriptor = getattr(part, "DESCRIPTOR", None)
        found = descriptor.fields_by_name if descriptor else inspect.signature(part).parameters
        if not all(member in found for member in members):
            raise UnsupportedSdk(f"{module}.{name}")
    return part


def _require_attribute(function: Callable[..., object], name: str) -> None:
    """Make sure that one of the SDK's functions still sets the private attribute `name`."""
    if name not in function.__code__.co_names:
        raise UnsupportedSdk(f"{function.__qualname__}'s {name}")


_RPC, _PROTO = "pulumi.runtime.rpc", "pulumi.runtime.proto"
PROVIDER_KEY: str = _private("pulumi.dynamic.dynamic", "PROVIDER_KEY")
_serialize_provider = _private("pulumi.dynamic.dynamic", "serialize_provider", "provider")
_Unknown = _private("pulumi.output", "Unknown")
_MockMonitor = _private("pulumi.runtime.mocks", "MockMonitor")
_get_monitor = _private("pulumi.runtime.settings", "get_monitor")
_all_aliases = _private("pulumi.runtime.resource", "all_aliases", "child_aliases", "parent")
_get_stack_trace = _private("pulumi.runtime.resource", "_get_stack_trace")
_is_secret = _private(_RPC, "is_rpc_secret", "value")
_wrap_secret = _private(_RPC, "wrap_rpc_secret", "value")
_unwrap_secret = _private(_RPC, "unwrap_rpc_secret", "value")
_UNKNOWN_TEXT: str = _private(_RPC, "UNKNOWN")
_SIGNATURE: str = _private(_RPC, "_special_sig_key")
_OUTPUT_VALUE: str = _private(_RPC, "_special_output_value_sig")
_Dependency = _private("pulumi.resource", "DependencyResource", "urn")
_provider_reference = _private("pulumi.runtime.resource", "_create_provider_ref", "provider")
_ExistsRequest = _private(
    _PROTO, "resource_pb2.ExistsResourceRequest", "type", "id", "properties", "provider"
)
_TransformRequest = _private(
    _PROTO, "resource_pb2.TransformRequest", "type", "name", "custom", "parent", "options"
)
_TransformResponse = _private(_PROTO, "resource_pb2.TransformResponse", "properties", "options")
_InvokeRequest = _private(_PROTO, "resource_pb2.ResourceInvokeRequest", "tok", "args")
_InitFailed = _private(
    _PROTO, "provider_pb2.ErrorResourceInitFailed", "id", "properties", "reasons"
)
_private(_PROTO, "resource_pb2.ExistsResourceResponse", "exists")
_private(_PROTO, "provider_pb2.DeleteRequest", "urn", "old_inputs")
_private(_PROTO, "provider_pb2.ReadRequest", "urn", "inputs")
# A program ends when the tasks that these two files start are done.
_TASK_FILES = (
    _private("pulumi.output", "Output.__init__").__code__.co_filename,
    _private("pulumi.runtime.rpc_manager", "RPCManager.do_rpc").__code__.co_filename,
)
_require_attribute(pulumi.Resource.__init__, "_transformations")
_require_attribute(pulumi.Resource.__init__, "_childResources")
_require_attribute(dynamic.Resource.__init__, "_resource_type_name")


def is_unknown(value: object) -> bool:
    """Tell whether a preview does not know this value."""
    return isinstance(value, _Unknown)


def has_unknown(value: object) -> bool:
    """Tell whether any part of a value, as the engine sends it or the SDK reads it, is unknown."""
    if isinstance(value, Mapping | list):
        return any(map(has_unknown, value.values() if isinstance(value, Mapping) else value))
    return is_unknown(value) or value == _UNKNOWN_TEXT


def is_secret(value: object) -> bool:
    """Tell whether a value on its way to or from the engine is marked as a secret."""
    return bool(_is_secret(value))


def as_secret(value: object) -> Any:
    """Mark a value, so that the engine stores it encrypted."""
    return _wrap_secret(value)


def without_secret_marks(value: Any) -> Any:
    if _is_secret(value):
        return without_secret_marks(_unwrap_secret(value))
    if isinstance(value, Mapping):
        return {key: without_secret_marks(each) for key, each in value.items()}
    # A pack's long lists are plain text.
    if isinstance(value, list) and not all(isinstance(each, str) for each in value):
        return [without_secret_marks(each) for each in value]
    return value


# What a program uses.


def is_mocked() -> bool:
    """Tell whether the program runs under Pulumi's mocks, with no engine and no provider."""
    monitor = _get_monitor()
    return monitor is None or isinstance(monitor, _MockMonitor)


def has_monitor() -> bool:
    """Tell whether an engine, or Pulumi's mocks, can answer the program."""
    return _get_monitor() is not None


def type_token(resource: dynamic.Resource) -> str:
    return f"pulumi-python:{resource._resource_type_name}"


def register(
    resource: dynamic.Resource, name: str, props: Mapping[str, Any], opts: pulumi.ResourceOptions
) -> None:
    """Register a resource, with only the program's own frames in the stack trace that state keeps.

    The frames of Pulumi's runtime and of asyncio would be half of a route's state, all of which
    the engine writes again at each step.
    """
    token = _is_registering.set(True)
    try:
        pulumi.CustomResource.__init__(resource, type_token(resource), name, props, opts)
    finally:
        _is_registering.reset(token)


def _stack_trace() -> Any:
    trace = _get_stack_trace()
    if _is_registering.get():
        own = list(takewhile(lambda frame: not frame.pc.uri.startswith(_SDK_URI), trace.frames))
        del trace.frames[max(len(own), 1) :]
    return trace


_SDK_URI = f"{Path(pulumi.__file__).parent.as_uri()}/"
_is_registering = ContextVar("is_registering", default=False)
vars(sys.modules["pulumi.runtime.resource"])["_get_stack_trace"] = _stack_trace


@cache
def pickled(provider: type[dynamic.ResourceProvider]) -> str:
    """Return a provider as each of its resources must carry it, under `PROVIDER_KEY`."""
    return str(_serialize_provider(provider()))


async def possible_urns(resource: dynamic.Resource, opts: pulumi.ResourceOptions) -> list[str]:
    """Return a resource's URN, and then those that its aliases and its parent's give it.

    Its own `urn` resolves only once the engine has created or updated it.
    """
    name, type_ = resource.pulumi_resource_name, type_token(resource)
    own = pulumi.create_urn(name, type_, opts.parent)
    urns = await pulumi.Output.all(
        own, *_all_aliases(opts.aliases, name, type_, opts.parent)
    ).future()
    # Unlike the engine, the SDK names the stack as a parent if it is given as one.
    return [urn.replace("::pulumi:pulumi:Stack$", "::", 1) for urn in urns or ()]


async def has_failed(resource: pulumi.Resource) -> bool:
    """Tell whether an update failed this dynamic resource, which then loses even its inputs."""
    return not await vars(resource)[PROVIDER_KEY].is_known()


def children_of(resource: pulumi.Resource) -> list[pulumi.Resource]:
    return list(resource._childResources)


def append_transformation(
    resource: pulumi.Resource, transformation: pulumi.ResourceTransformation
) -> None:
    """Add a transformation to the list that the resource's constructor is going through."""
    resource._transformations.append(transformation)


def depending_on(urn: str) -> "pulumi.Output[str]":
    """Return an Output that makes whatever it is given to depend on the resource at `urn`."""
    output: pulumi.Output[str] = _Dependency(urn).urn
    return output


async def reference_to(provider: pulumi.ProviderResource) -> str:
    """Return the text by which a call to the engine names a provider."""
    return str(await _provider_reference(provider))


def is_awaited_by_program(task: "asyncio.Task[Any]") -> bool:
    """Tell whether the program will not end before this task has."""
    code = getattr(task.get_coro(), "cr_code", None)
    return code is not None and code.co_filename in _TASK_FILES


def invoke(token: str, arguments: Mapping[str, str]) -> dict[str, Any]:
    """Call one of the engine's own functions, whose secrets stay marked. Raises grpc.RpcError."""
    request = _InvokeRequest(tok=token)
    request.args.update(arguments)
    reply = _get_monitor().Invoke(request)
    return dict(MessageToDict(getattr(reply, "return")))


def resource_exists(properties: Mapping[str, Any], provider: str = "") -> bool:
    """Have the engine call the provider's `read`, for no resource in state.

    Return whether that read gave an ID. Raises grpc.RpcError.
    """
    request = _ExistsRequest(type="pulumi-python:dynamic:Resource", id="?", provider=provider)
    request.properties.update(properties)
    return bool(_get_monitor().ExistsResource(request).exists)


class TransformStep:
    """Shows what one of the program's `transforms` did to a resource, and lets that be amended."""

    def __init__(self, request: Any, response: Any) -> None:
        self._request, self._response = request, response
        self.type: str = request.type
        self.name: str = request.name
        self.parent: str = request.parent
        self.is_custom: bool = request.custom
        # Each has the URN of the `provider` option, and then those in `providers`.
        self.providers_before = _provider_urns(request.options)
        self.providers_after = _provider_urns(
            response.options if response.HasField("options") else request.options
        )

    @property
    def props(self) -> dict[str, Any]:
        return dict(MessageToDict(self._response.properties))

    @props.setter
    def props(self, props: dict[str, Any]) -> None:
        self._response.properties.Clear()
        self._response.properties.update(props)

    def restore_provider(self) -> None:
        """Leave the resource with the provider that it had before this transform."""
        self._response.options.provider = self._request.options.provider


def _provider_urns(options: Any) -> list[str]:
    references = (options.provider, *options.providers.values())
    return [reference.rpartition("::")[0] for reference in references if reference]


def inner_mapping(value: dict[str, Any]) -> dict[str, Any]:
    """Return a mapping in a `TransformStep`, which may be inside a secret or an output value."""
    return inner_mapping(value["value"]) if _SIGNATURE in value else value


def output_value(value: object, *, is_secret: bool, depends_on: Iterable[str] = ()) -> object:
    """Encode a value for a `TransformStep`. None stands for an unknown one."""
    encoded = {_SIGNATURE: _OUTPUT_VALUE, "secret": is_secret, "dependencies": list(depends_on)}
    return encoded if value is None else encoded | {"value": value}


def after_each_transform(amend: Callable[[TransformStep], Awaitable[None]]) -> None:
    """Have `amend` follow each of the `transforms` of every program in this process."""
    # The stack's transforms run last, in the order given, so one of our own could come too early.
    servicer = _private("pulumi.runtime._callbacks", "_CallbackServicer")
    register = _private("pulumi.runtime._callbacks", "_CallbackServicer.register_transform")
    _require_attribute(servicer.__init__, "_callbacks")
    _require_attribute(servicer.__init__, "_servicers")

    def follow(callbacks: dict[str, Any], token: str) -> None:
        callback = getattr(callbacks[token], "unamended", callbacks[token])

        async def amended(request: bytes) -> Any:
            response = await callback(request)
            if isinstance(response, _TransformResponse):
                await amend(TransformStep(_TransformRequest.FromString(request), response))
            return response

        vars(amended)["unamended"] = callback
        callbacks[token] = amended

    def register_and_follow(self: Any, transform: object) -> Any:
        registered = register(self, transform)
        follow(self._callbacks, registered.token)
        return registered

    servicer.register_transform = register_and_follow
    for running in servicer._servicers:
        for token in running._callbacks:
            follow(running._callbacks, token)


# What the provider's process uses.


class HostCall:
    """Gives the engine's request that the SDK's host is serving, and ways to fail it."""

    def __init__(self) -> None:
        frame: FrameType | None = sys._getframe()
        while frame and not frame.f_code.co_qualname.startswith("DynamicResourceProviderServicer."):
            frame = frame.f_back
        names = frame.f_locals if frame else {}
        if not {"self", "request", "context"} <= names.keys():
            raise UnsupportedSdk("the host of dynamic providers")
        self.host: object = names["self"]  # one for each command
        self._request, self._context = names["request"], names["context"]

    @property
    def urn(self) -> str:
        return str(self._request.urn)

    @property
    def stored_inputs(self) -> dict[str, Any]:
        """Return the inputs that state has, in a read or a delete."""
        name = "old_inputs" if hasattr(self._request, "old_inputs") else "inputs"
        return dict(MessageToDict(getattr(self._request, name)))

    def on_cancel(self, callback: Callable[[], None]) -> None:
        """Call `callback` at Ctrl-C, which reaches this process only as the engine's Cancel."""
        # The host ignores Cancel, and queues it behind any calls that may be waiting. But gRPC
        # lets a method name a thread pool of its own, and that pool's first task starts its thread.
        pool = ThreadPoolExecutor(1, initializer=callback)
        type(self.host).Cancel.experimental_thread_pool = pool  # type: ignore[attr-defined]

    def serve_at_once(self, count: int) -> None:
        """Give the calls that reach EC2 this many threads, in place of the host's four."""
        pool = ThreadPoolExecutor(count)
        for method in ("Create", "Read", "Update", "Delete"):
            getattr(type(self.host), method).experimental_thread_pool = pool

    def fail(self, message: str) -> NoReturn:
        """Fail the call with this message alone, and no traceback."""
        # The host catches whatever is raised here, and aborts the call with its traceback.
        abort = self._context.abort
        self._context.abort = lambda _code, _traceback: abort(grpc.StatusCode.UNKNOWN, message)
        raise RoutekeeperError(message)

    def fail_with_state(
        self, reasons: Sequence[str], id_: str, outputs: dict[str, Any]
    ) -> NoReturn:
        """Fail a create or an update, and have the engine store these outputs all the same."""
        failure = _InitFailed(id=id_, reasons=reasons)
        failure.properties.update(outputs)
        detail, message = AnyMessage(), "\n".join(reasons)
        detail.Pack(failure)
        status = _status_class()(
            code=grpc.StatusCode.UNKNOWN.value[0],
            message=message,
            details=[detail.SerializeToString()],
        )
        trailer = ("grpc-status-details-bin", status.SerializeToString())
        self._context.set_trailing_metadata([trailer])
        self.fail(message)


@cache
def _status_class() -> Any:
    """Define google.rpc.Status, which the SDK lacks. Its details are encoded Any messages."""
    file, field = FileDescriptorProto(name="status.proto", syntax="proto3"), FieldDescriptorProto
    fields = file.message_type.add(name="Status").field
    fields.add(name="code", number=1, type=field.TYPE_INT32)
    fields.add(name="message", number=2, type=field.TYPE_STRING)
    fields.add(name="details", number=3, type=field.TYPE_BYTES, label=field.LABEL_REPEATED)
    return GetMessages([file])["Status"]
