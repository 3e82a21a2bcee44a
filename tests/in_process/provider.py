"""The engine's calls to a dynamic provider, made through the SDK's own host."""

import ast
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import pulumi.dynamic
from pulumi.runtime.proto import provider_pb2, status_pb2

from tests.in_process.errors import CallFailed
from tests.in_process.values import from_struct, revealed, to_struct, with_secrets_of

_HOST_THREADS = 4


@cache
def _host_code():
    """Compile the host without its last statement, which would start a server."""
    path = Path(pulumi.dynamic.__file__).with_name("__main__.py")
    module = ast.parse(path.read_text())
    assert ast.unparse(module.body.pop()) == "main()"
    return compile(module, str(path), "exec")


class _Aborted(Exception):
    """gRPC's `abort` raises to end the call."""


class _Context:
    """The server's side of one gRPC call. As in gRPC, a later abort overrides an earlier one."""

    def __init__(self):
        self._code = self._message = None
        self._trailers = ()

    def set_trailing_metadata(self, trailers):
        self._trailers = tuple(trailers)

    def trailing_metadata(self):
        return self._trailers

    def abort(self, code, message):
        self._code, self._message = code, message
        raise _Aborted

    def failure(self):
        """Return the error that the engine would see."""
        status = status_pb2.Status.FromString(
            dict(self._trailers).get("grpc-status-details-bin", b"")
        )
        partial = provider_pb2.ErrorResourceInitFailed()
        # Go's gRPC discards details whose code differs from the call's.
        if status.code == self._code.value[0] and any(d.Unpack(partial) for d in status.details):
            return CallFailed("\n".join(partial.reasons), self._code, partial)
        return CallFailed(self._message, self._code)


class Provider:
    """What the engine knows as one provider process."""

    def __init__(self, config):
        host = {"__name__": "__main__"}
        exec(_host_code(), host)
        self._servicer = host["DynamicResourceProviderServicer"]()
        # Threads of its own also keep the host's settings apart from the program's.
        self._threads = ThreadPoolExecutor(_HOST_THREADS)
        request = provider_pb2.ConfigureRequest(
            args=to_struct(config),
            acceptSecrets=True,
            acceptResources=True,
            sends_old_inputs=True,
            sends_old_inputs_to_delete=True,
        )
        self._threads.submit(self._servicer.Configure, request, _Context()).result()

    def close(self):
        self._threads.shutdown()

    def check(self, resource, inputs, old=None):
        """Return the checked inputs, and the provider's objections."""
        olds = {"olds": old.inputs, "old_outputs": old.outputs} if old else {"olds": {}}
        reply = self._call("Check", resource, news=inputs, **olds)
        return with_secrets_of(inputs, from_struct(reply.inputs)), reply.failures

    def diff(self, resource, old, inputs):
        return self._call(
            "Diff",
            resource,
            id=old.id,
            olds=old.outputs,
            old_inputs=old.inputs,
            news=inputs,
            ignoreChanges=resource.ignore_changes,
        )

    def create(self, new):
        timeout = new.custom_timeouts.get("create", 0)
        return self._call("Create", new, properties=new.inputs, timeout=timeout)

    def update(self, old, new):
        return self._call(
            "Update",
            new,
            id=old.id,
            olds=old.outputs,
            old_inputs=old.inputs,
            news=new.inputs,
            ignoreChanges=new.ignore_changes,
            timeout=new.custom_timeouts.get("update", 0),
        )

    def read(self, old):
        timeout = old.custom_timeouts.get("read", 0)
        stored = {"properties": old.outputs} if old.outputs else {}
        return self._call("Read", old, id=old.id, inputs=old.inputs, timeout=timeout, **stored)

    def delete(self, old):
        timeout = old.custom_timeouts.get("delete", 0)
        self._call(
            "Delete", old, id=old.id, properties=old.outputs, old_inputs=old.inputs, timeout=timeout
        )

    def _call(self, method, resource, **fields):
        for name, value in fields.items():
            if isinstance(value, dict):
                fields[name] = to_struct(revealed(value))
        request = getattr(provider_pb2, f"{method}Request")(
            urn=resource.urn, name=resource.name, type=resource.type, **fields
        )
        context = _Context()
        try:
            return self._threads.submit(getattr(self._servicer, method), request, context).result()
        except _Aborted:
            raise context.failure() from None
