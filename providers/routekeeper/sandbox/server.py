"""Serve EC2 over HTTP on loopback."""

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

from routekeeper.sandbox.formats import Json
from routekeeper.sandbox.listener import App, Listener
from routekeeper.sandbox.replies import RawReply, action_model, error_as_bytes

# An Answer takes the action, its parameters, the account and the region.
Answer = Callable[[str, Json, str, str], RawReply]

_CREDENTIAL = re.compile(r"Credential=([^/]+)/\d+/([^/]+)/ec2/")
_XML = [("Content-Type", "text/xml; charset=utf-8")]


@cache
def _moto_ec2() -> App:
    """Return moto's EC2 app. Its dispatcher would list moto's folders on every request."""
    return create_backend_app("ec2")


class Server:
    """A Server gives routing actions to the sandbox, and every other request to moto."""

    def __init__(
        self,
        actions: Iterable[str],
        answer: Answer,
        before_request: Callable[[], object],
        before_moto: Callable[[str], object],
        after_moto: Callable[[str, str], object],
        date: Callable[[], str],
    ) -> None:
        """Start serving, with `answer` for the routing `actions`.

        `before_request` runs ahead of every request. `before_moto` gets the action of each EC2
        request for moto, and may raise EC2's error. `after_moto` gets the account and the region of
        each one that moto has answered. `date` gives each reply's Date header.
        """
        self._before_request, self._after_moto = before_request, after_moto
        self._before_moto = before_moto
        self._actions, self._answer = frozenset(actions), answer
        self._moto = DomainDispatcherApplication(create_backend_app)
        self._http = Listener(self._serve, date)
        self.url = self._http.url

    def stop(self) -> None:
        self._http.stop()

    def _serve(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        self._before_request()
        body = get_input_stream(environ).read()
        form = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
        caller = _CREDENTIAL.search(environ.get("HTTP_AUTHORIZATION", ""))
        account_region = (get_account_id_from(caller[1]), caller[2]) if caller else None
        if account_region and (reply := self._respond(form, *account_region)):
            start_response(f"{reply.status} {responses.get(reply.status, 'Unknown')}", _XML)
            return [reply.body]
        environ["wsgi.input"] = BytesIO(body)
        moto = _moto_ec2() if account_region else self._moto
        content: Iterable[bytes] = moto(environ, start_response)
        if account_region:
            self._after_moto(*account_region)
        return content

    def _is_routing(self, form: dict[str, str]) -> bool:
        """Tell whether the sandbox answers this request, rather than moto."""
        match action := form.get("Action"):
            case "CreateTags" | "DeleteTags":
                return form.get("ResourceId.1", "").startswith(("rtb-", "tgw-rtb-"))
            case "CreateVpcEndpoint":
                return "RouteTableId.1" in form
        return action in self._actions

    def _respond(self, form: dict[str, str], account_id: str, region: str) -> RawReply | None:
        """Return the sandbox's reply to an EC2 request, or None if moto is to answer it."""
        action = form.get("Action", "")
        try:
            if not self._is_routing(form):
                self._before_moto(action)
                return None
            request: Any = {"values": form}
            params = EC2QueryParser(action_model(action)).parse(request)
            return self._answer(action, params, account_id, region)
        except ClientError as error:
            return error_as_bytes(dict(error.response))
