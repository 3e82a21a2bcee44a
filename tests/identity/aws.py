"""A loopback stand-in for STS, EC2 or a proxy, which tells who called it."""

import json
import re
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from typing import NamedTuple
from urllib.parse import parse_qsl

SILENCE = "silence"
THROTTLED = (400, "<ErrorResponse><Error><Code>Throttling</Code></Error></ErrorResponse>")
DENIED = (403, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>")
EXPIRED = (400, "<Response><Errors><Error><Code>ExpiredToken</Code></Error></Errors></Response>")
UNAVAILABLE = (503, "<html><body>Try later</body></html>")


class Call(NamedTuple):
    action: str
    key: str | None
    region: str | None
    token: str | None
    form: dict[str, str]


class FakeAws(ThreadingHTTPServer):
    """A caller's account is its access key, and a role's access key is the role's name."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = []
        self.script = []  # the next replies, in place of the true ones
        self.lifetime = timedelta(hours=1)
        self.stopped = Event()
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    @property
    def actions(self):
        return [call.action for call in self.calls]

    def answer(self, call):
        self.calls.append(call)
        if self.script:
            return self.script.pop(0)
        result = f"<Account>{call.key}</Account><Arn>arn:aws:iam::{call.key}:root</Arn>"
        if arn := call.form.get("RoleArn"):
            result = (
                f"<Credentials><AccessKeyId>{arn.split('/')[-1]}</AccessKeyId>"
                "<SecretAccessKey>secret</SecretAccessKey><SessionToken>token</SessionToken>"
                f"<Expiration>{datetime.now(UTC) + self.lifetime:%FT%TZ}</Expiration></Credentials>"
                f"<AssumedRoleUser><Arn>{arn}</Arn></AssumedRoleUser>"
            )
        name = call.action
        return 200, f"<{name}Response><{name}Result>{result}</{name}Result></{name}Response>"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        signed = re.search(r"Credential=([^/]+)/\d+/([^/]+)", self.headers["Authorization"] or "")
        key, region = signed.groups() if signed else (None, None)
        token = self.headers["X-Amz-Security-Token"]
        reply = self.server.answer(Call(form["Action"], key, region, token, form))
        if reply == SILENCE:
            self.server.stopped.wait()
            return
        self._reply(*reply)

    def do_GET(self):
        """As a container's credential endpoint."""
        keys = {"AccessKeyId": "container", "SecretAccessKey": "secret", "Token": "token"}
        self._reply(200, json.dumps(keys | {"Expiration": "2999-01-01T00:00:00Z"}))

    def _reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def do_CONNECT(self):
        self.server.calls.append(Call("CONNECT", None, None, None, {}))
        self.send_error(403)

    def log_message(self, *_):
        pass
