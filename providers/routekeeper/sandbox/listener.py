"""Serve a WSGI app on loopback."""

import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from threading import Thread
from typing import Any

from botocore.exceptions import ConnectionClosedError
from werkzeug.exceptions import InternalServerError
from werkzeug.serving import ThreadedWSGIServer, WSGIRequestHandler
from werkzeug.test import run_wsgi_app

# An app must read each request's whole body. It raises ConnectionClosedError to hang up.
App = Callable[[dict[str, Any], Any], Iterable[bytes]]


class Listener(ThreadedWSGIServer):
    """A Listener serves from a thread, and keeps connections alive as EC2 does."""

    request_queue_size = 1024

    def __init__(self, app: App, date: Callable[[], str]) -> None:
        super().__init__("127.0.0.1", 0, app, _Handler)
        self.date = date
        self.url = f"http://127.0.0.1:{self.server_port}"
        self._connections: set[socket.socket] = set()
        Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def stop(self) -> None:
        """Stop listening, and hang up on each connection once its call has been answered."""
        # On Linux this wakes the serving thread, which otherwise waits for its next poll.
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self.shutdown()
        self.server_close()
        for connection in list(self._connections):
            # Reading only, so that a call in flight still gets its reply.
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RD)

    def process_request(self, request: Any, client_address: Any) -> None:
        self._connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().close_request(request)


class _Handler(WSGIRequestHandler):
    """This handler replaces werkzeug's, which closes the connection after each reply."""

    server: Listener
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def run_wsgi(self) -> None:
        environ = self.make_environ()
        try:
            chunks, status, headers = run_wsgi_app(self.server.app, environ, buffered=True)
        except ConnectionClosedError:
            self.close_connection = True
            return
        except Exception:
            self.close_connection = True
            chunks, status, headers = run_wsgi_app(InternalServerError(), environ, buffered=True)
            self.server.handle_error(self.request, self.client_address)
        body = b"".join(chunks)
        headers.setdefault("Content-Length", len(body))
        headers["Date"] = self.server.date()
        if self.close_connection:
            headers["Connection"] = "close"
        self.wfile.write(f"HTTP/1.1 {status}\r\n{headers}".encode("latin-1") + body)

    def log(self, type: str, message: str, *args: Any) -> None:
        pass
