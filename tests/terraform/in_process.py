"""Serves the plugin from the test's own process, to an engine that attaches to it.

Starting Python four times is most of what an apply costs, and real waits are most of the rest.
The engine itself is quick, so it still reads the configuration and orders the calls.
"""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from tempfile import TemporaryDirectory
from threading import Lock
from unittest.mock import patch

import grpc
from tf.gen import tfplugin_pb2_grpc

from routekeeper.run import Run
from terraform_routekeeper import SOURCE
from terraform_routekeeper.engine_command import EngineCommand
from terraform_routekeeper.plugin.servicer import Servicer
from terraform_routekeeper.provider import Provider
from tests.terraform.workspace import Workspace


class HurriedClock:
    """Cuts each sleep short, and skips the rest of it. Sleeps in several threads still overlap."""

    _SPEED = 20

    def __init__(self):
        self._skipped_seconds, self._lock = 0.0, Lock()

    def now(self):
        return time.time() + self._skipped_seconds

    def sleep(self, seconds):
        until = self.now() + seconds
        time.sleep(seconds / self._SPEED)
        with self._lock:
            self._skipped_seconds += max(0, until - self.now())


class InProcessWorkspace(Workspace):
    """Runs commands with one provider configuration, which calls the sandbox without HTTP."""

    _provider = None

    def run(self, command, *options, **expected):
        engine_command = EngineCommand.parse(" ".join([command, *options]))
        servicer = Servicer(partial(self._new_provider, engine_command), interrupt=lambda: None)
        server = grpc.server(ThreadPoolExecutor(256))
        tfplugin_pb2_grpc.add_ProviderServicer_to_server(servicer, server)
        tag_settings = {k: v for k, v in self.environment.items() if k.startswith("TF_AWS_")}
        with TemporaryDirectory(dir="/tmp") as folder, patch.dict(os.environ, tag_settings):
            server.add_insecure_port(f"unix:{folder}/plugin")
            server.start()
            try:
                with patch.dict(self.environment, {} if command == "init" else _attached(folder)):
                    return super().run(command, *options, **expected)
            finally:
                server.stop(grace=None).wait()
                self._end_provider()

    def _new_provider(self, engine_command, config):
        # The engine configures a provider for each plan and each apply, but ends no attached one.
        self._end_provider()
        new_run = partial(Run, clock=self._sandbox.clock, connect=self._sandbox.connect)
        self._provider = Provider(config, new_run, self.folder / ".terraform", engine_command)
        return self._provider

    def _end_provider(self):
        if self._provider:
            self._provider.close()
        self._provider = None


def _attached(folder):
    plugin = {
        "Protocol": "grpc",
        "ProtocolVersion": 6,
        "Pid": os.getpid(),
        "Test": True,  # so that the engine does not end this process
        "Addr": {"Network": "unix", "String": f"{folder}/plugin"},
    }
    return {"TF_REATTACH_PROVIDERS": json.dumps({SOURCE: plugin})}
