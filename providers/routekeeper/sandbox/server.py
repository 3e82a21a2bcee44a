"""moto's server on loopback, with the routing actions answered by the sandbox instead."""

import re
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from io import BytesIO
from threading import Thread
from typing import Any
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape

from botocore.exceptions import ClientError, ConnectionClosedError
from moto.core.parse import EC2QueryParser
from moto.core.utils import get_service_model
from moto.iam.models import get_account_id_from
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response

from routekeeper.sandbox.request import Json

# Takes the action, its parameters, the account and the region.
Answer = Callable[[str, Json, str, str], Json]

_CREDENTIAL = re.compile(r"Credential=([^/]+)/\d+/([^/]+)/ec2/")


class _QuietHandler(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: Any) -> None:
        pass


class Server:
    def __init__(self, actions: Iterable[str], answer: Answer) -> None:
        self._actions, self._answer = frozenset(actions), answer
        self._moto = DomainDispatcherApplication(create_backend_app)
        self._http = make_server("127.0.0.1", 0, self._serve, True, request_handler=_QuietHandler)
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()

    def stop(self) -> None:
        self._http.shutdown()
        self._http.server_close()

    def _serve(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        body = Request(environ).get_data()
        environ["wsgi.input"] = BytesIO(body)
        form = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
        caller = _CREDENTIAL.search(environ.get("HTTP_AUTHORIZATION", ""))
        is_other_tagging = not form.get("ResourceId.1", "rtb-").startswith("rtb-")
        app: Any = self._moto
        if caller and form.get("Action") in self._actions and not is_other_tagging:
            try:
                app = self._respond(form, get_account_id_from(caller[1]), caller[2])
            except ConnectionClosedError:
                with suppress(OSError):
                    environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
                app = Response()
        return app(environ, start_response)  # type: ignore[no-any-return]

    def _respond(self, form: dict[str, str], account_id: str, region: str) -> Response:
        action = form["Action"]
        operation = get_service_model("ec2").operation_model(action)
        request: Any = {"values": form}
        try:
            result = self._answer(
                action, EC2QueryParser(operation).parse(request), account_id, region
            )
        except ClientError as refusal:
            code, message = refusal.response["Error"]["Code"], refusal.response["Error"]["Message"]
            error = f"<Error><Code>{code}</Code><Message>{escape(message)}</Message></Error>"
            status = 503 if code == "RequestLimitExceeded" else 400
            return Response(f"<Response><Errors>{error}</Errors></Response>", status)
        content = _xml(operation.output_shape, result) if operation.output_shape else ""
        return Response(f"<{action}Response>{content}</{action}Response>", mimetype="text/xml")


def _xml(shape: Any, value: Any) -> str:
    """moto's own serializer is slow enough on a full table to be what a benchmark measures."""
    if shape.type_name == "structure":
        parts = [(shape.members[name], member) for name, member in value.items()]
    elif shape.type_name == "list":
        parts = [(shape.member, item) for item in value]
    else:
        return str(value).lower() if shape.type_name == "boolean" else escape(value)
    return "".join(
        "<{0}>{1}</{0}>".format(part.serialization["name"], _xml(part, content))
        for part, content in parts
    )
