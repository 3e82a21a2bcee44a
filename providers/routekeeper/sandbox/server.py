"""moto's server on loopback, with the routing actions answered by the sandbox instead."""

import re
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from io import BytesIO
from threading import Thread
from typing import Any
from urllib.parse import parse_qsl

from botocore.exceptions import ClientError, ConnectionClosedError
from moto.core.parse import EC2QueryParser
from moto.iam.models import get_account_id_from
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response

from routekeeper.sandbox.replies import RawReply, operation, write_error, write_result
from routekeeper.sandbox.request import Json

# Takes the action, its parameters, the account and the region.
Answer = Callable[[str, Json, str, str], Json | RawReply]

_CREDENTIAL = re.compile(r"Credential=([^/]+)/\d+/([^/]+)/ec2/")


class _QuietHandler(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: Any) -> None:
        pass


class Server:
    def __init__(
        self,
        actions: Iterable[str],
        answer: Answer,
        before: Callable[[], object],
        after: Callable[[str, str], object],
    ) -> None:
        """`before` runs ahead of every request, moto's too.

        `after` takes the account and the region of each EC2 request that moto has answered.
        """
        self._before, self._after = before, after
        self._actions, self._answer = frozenset(actions), answer
        self._moto = DomainDispatcherApplication(create_backend_app)
        self._http = make_server("127.0.0.1", 0, self._serve, True, request_handler=_QuietHandler)
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()

    def stop(self) -> None:
        self._http.shutdown()
        self._http.server_close()

    def _serve(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        self._before()
        body = Request(environ).get_data()
        environ["wsgi.input"] = BytesIO(body)
        form = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
        caller = _CREDENTIAL.search(environ.get("HTTP_AUTHORIZATION", ""))
        app: Any = self._moto
        home = (get_account_id_from(caller[1]), caller[2]) if caller else None
        if home and self._is_routing(form):
            try:
                reply = self._respond(form, *home)
                app = Response(reply.body, reply.status, mimetype="text/xml")
            except ConnectionClosedError:
                with suppress(OSError):
                    environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
                app = Response()
        content: Iterable[bytes] = app(environ, start_response)
        if home and app is self._moto:
            self._after(*home)
        return content

    def _is_routing(self, form: dict[str, str]) -> bool:
        match action := form.get("Action"):
            case "CreateTags" | "DeleteTags":
                return form.get("ResourceId.1", "").startswith(("rtb-", "tgw-rtb-"))
            case "CreateVpcEndpoint":
                return "RouteTableId.1" in form
        return action in self._actions

    def _respond(self, form: dict[str, str], account_id: str, region: str) -> RawReply:
        action = form["Action"]
        request: Any = {"values": form}
        params = EC2QueryParser(operation(action)).parse(request)
        try:
            reply = self._answer(action, params, account_id, region)
        except ClientError as refusal:
            return write_error(dict(refusal.response))
        return reply if isinstance(reply, RawReply) else write_result(action, reply)
