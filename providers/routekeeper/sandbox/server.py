"""moto's server on loopback, with the routing actions answered by the sandbox instead."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from http.client import responses
from io import BytesIO
from typing import Any
from urllib.parse import parse_qsl

from botocore.exceptions import ClientError
from moto.core.parse import EC2QueryParser
from moto.iam.models import get_account_id_from
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.wsgi import get_input_stream

from routekeeper.sandbox.listener import App, Listener
from routekeeper.sandbox.replies import RawReply, operation, write_error
from routekeeper.sandbox.request import Json

# Takes the action, its parameters, the account and the region.
Answer = Callable[[str, Json, str, str], RawReply]

_CREDENTIAL = re.compile(r"Credential=([^/]+)/\d+/([^/]+)/ec2/")
_XML = [("Content-Type", "text/xml; charset=utf-8")]


@cache
def _moto_ec2() -> App:
    """Return moto's EC2 app. Its dispatcher would list moto's folders on every request."""
    return create_backend_app("ec2")


class Server:
    def __init__(
        self,
        actions: Iterable[str],
        answer: Answer,
        before: Callable[[], object],
        after: Callable[[str, str], object],
        date: Callable[[], str],
    ) -> None:
        """`before` runs ahead of every request, moto's too.

        `after` takes the account and the region of each EC2 request that moto has answered.
        """
        self._before, self._after = before, after
        self._actions, self._answer = frozenset(actions), answer
        self._moto = DomainDispatcherApplication(create_backend_app)
        self._http = Listener(self._serve, date)
        self.url = self._http.url

    def stop(self) -> None:
        self._http.stop()

    def _serve(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        self._before()
        body = get_input_stream(environ).read()
        form = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
        caller = _CREDENTIAL.search(environ.get("HTTP_AUTHORIZATION", ""))
        home = (get_account_id_from(caller[1]), caller[2]) if caller else None
        if home and self._is_routing(form):
            reply = self._respond(form, *home)
            start_response(f"{reply.status} {responses.get(reply.status, 'Unknown')}", _XML)
            return [reply.body]
        environ["wsgi.input"] = BytesIO(body)
        moto = _moto_ec2() if home else self._moto
        content: Iterable[bytes] = moto(environ, start_response)
        if home:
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
            return self._answer(action, params, account_id, region)
        except ClientError as refusal:
            return write_error(dict(refusal.response))
