"""Running a program under Pulumi's mocks, in a context of its own since they are global."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest.mock import patch

import pulumi
from pulumi.runtime.mocks import MockMonitor

NAT = {"cidr_block": "0.0.0.0/0", "nat_gateway_id": "nat-1"}
APPLIANCE = {"cidr_block": "10.9.0.0/16", "network_interface_id": "eni-1"}


class _Mocks(pulumi.runtime.Mocks):
    def new_resource(self, args):
        return f"{args.name}_id", args.inputs | {"arn": f"{args.name}_arn"}

    def call(self, args):
        return {}


class _Recorder(MockMonitor):
    def __init__(self):
        super().__init__(_Mocks())
        self.requests, self.inputs = {}, {}

    def RegisterResource(self, request):
        reply = super().RegisterResource(request)
        if request.custom:
            self.requests[request.name] = request
            self.inputs[request.name] = {**self.resources[reply.urn].state}
            del self.inputs[request.name]["arn"]
        return reply


def mocked(program):
    """The requests and inputs by name, the warnings, and the value of the Output it returns."""
    recorder, results = _Recorder(), []

    @pulumi.runtime.test
    def run():
        if isinstance(result := program(), pulumi.Output):
            result.apply(results.append)

    def in_thread():
        asyncio.set_event_loop(asyncio.new_event_loop())
        pulumi.runtime.set_mocks(recorder.mocks, preview=False, monitor=recorder)
        run()

    with patch("pulumi.log.warn") as warn, ThreadPoolExecutor(1) as thread:
        thread.submit(in_thread).result()
    return SimpleNamespace(
        requests=recorder.requests,
        inputs=recorder.inputs,
        warnings="\n".join(call.args[0] for call in warn.call_args_list),
        result=next(iter(results), None),
    )
