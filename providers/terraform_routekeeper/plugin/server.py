"""Runs the plugin's process: its handshake, its signals and its end."""

import asyncio
import gc
import os
import re
import signal
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from threading import Event
from typing import Any

import grpc
from tf.gen import grpc_controller_pb2, grpc_controller_pb2_grpc, tfplugin_pb2_grpc

from routekeeper.errors import RoutekeeperError
from routekeeper.run import Run
from routekeeper.timing.clock import InterruptibleClock
from terraform_routekeeper.engine_command import EngineCommand
from terraform_routekeeper.plugin.relay import Relay
from terraform_routekeeper.plugin.servicer import Servicer
from terraform_routekeeper.provider import Provider
from terraform_routekeeper.state import State

# This is far above any -parallelism, so that StopProvider never queues behind waiting calls.
_WORKERS = 1024
_WATCH_SECONDS = 0.02
# A socket's whole path may have 103 bytes on macOS, and we add 26. The handshake is a line split at
# each "|", and gRPC reads the path as a URL.
_FIT_FOR_SOCKETS = re.compile(rb"[^|%?#\n]{1,77}")
_SHORT_FOLDER = "/tmp"


class _Controller:
    """Answers the call with which Terraform ends the plugin."""

    def __init__(self, servicer: Servicer) -> None:
        self._servicer = servicer
        self.is_shut_down = Event()

    def Shutdown(self, request: Any, context: Any) -> Any:
        # The notes are saved before the reply, because Terraform waits for that.
        self._servicer.close()
        self.is_shut_down.set()
        return grpc_controller_pb2.Empty()


def serve(client_certificate: str) -> None:
    """Serve the Terraform that has this certificate, until it shuts us down or dies."""
    # These reach the whole process group. Terraform must hear how the calls in flight ended, and
    # it asks us to stop by StopProvider.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    with _socket_folder() as folder:
        asyncio.run(_serve(client_certificate, Path(folder)))
    # Terraform starts us four times for an apply, and each time waits while Python collects every
    # object of a process that is about to end.
    gc.freeze()


def _socket_folder() -> TemporaryDirectory[str]:
    """Make a private folder whose path can hold a socket."""
    usual = gettempdir()
    parent = usual if _FIT_FOR_SOCKETS.fullmatch(os.fsencode(usual)) else _SHORT_FOLDER
    try:
        return TemporaryDirectory(prefix="routekeeper", dir=parent)
    except OSError as error:
        raise RoutekeeperError(
            f"Cannot make the plugin's sockets in {parent}: {error.strerror}. Set TMPDIR to a "
            "folder that you can write, with a short, plain path."
        ) from None


def _say_on_terminal(message: str) -> None:
    """Tell whoever pressed Ctrl-C. Terraform shows nothing from a call until that has ended."""
    with suppress(OSError), Path("/dev/tty").open("w") as terminal:
        terminal.write(f"\nRoutekeeper: {message}\n")


async def _serve(client_certificate: str, folder: Path) -> None:
    parent, clock = os.getppid(), InterruptibleClock(_say_on_terminal)
    data_folder = Path(os.environ.get("TF_DATA_DIR") or ".terraform")
    command = EngineCommand.of_parent()

    def new_provider(config: State) -> Provider:
        return Provider(config, partial(Run, clock=clock), data_folder, command)

    servicer = Servicer(new_provider, clock.interrupt)
    controller = _Controller(servicer)
    relay = Relay(client_certificate, folder)
    server = grpc.server(
        ThreadPoolExecutor(_WORKERS), options=[("grpc.max_receive_message_length", -1)]
    )
    tfplugin_pb2_grpc.add_ProviderServicer_to_server(servicer, server)
    grpc_controller_pb2_grpc.add_GRPCControllerServicer_to_server(controller, server)
    only_the_relay = grpc.ssl_server_credentials(
        [(relay.key_pem, relay.certificate_pem)], relay.certificate_pem, require_client_auth=True
    )
    server.add_secure_port(f"unix:{relay.inner_socket}", only_the_relay)
    server.start()
    await relay.open()
    certificate = b64encode(relay.certificate_der).decode().rstrip("=")
    print(f"1|6|unix|{relay.outer_socket}|grpc|{certificate}", flush=True)
    # A Terraform that is killed does not call Shutdown, and writes made after that reach no state.
    while not controller.is_shut_down.is_set() and os.getppid() == parent:
        await asyncio.sleep(_WATCH_SECONDS)
    clock.interrupt()
    await asyncio.to_thread(server.stop(grace=1).wait)
