"""Run check-aws over HTTP, and look at the account without the check's own code."""

import io
import json
import os
import re
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

from botocore import xform_name
from botocore.exceptions import ClientError

from routekeeper.cli.console import Console
from routekeeper.cli.main import main
from routekeeper.ec2.connection import connect
from routekeeper.run import Run
from routekeeper.sandbox import Weather

ACCOUNT = "123456789012"
# moto keeps what other tests have made, and none of them comes here.
REGION = "eu-north-1"
ID = re.compile(r"(?<=')(?!routekeeper)[a-z-]+-[0-9a-f]{8,17}(?=')")
_LISTS = (
    *("Vpcs", "Subnets", "RouteTables", "NetworkInterfaces", "InternetGateways", "VpnGateways"),
    *("NatGateways", "VpcEndpoints", "VpcPeeringConnections", "ManagedPrefixLists"),
    *("TransitGateways", "TransitGatewayRouteTables", "TransitGatewayVpcAttachments"),
)


def refusal(code):
    return ClientError({"Error": {"Code": code, "Message": "Staged by the test."}}, "test")


def contents(ec2):
    """Return the full description of every resource that has not been deleted."""
    rows = []
    for name in _LISTS:
        rows += getattr(ec2, xform_name(f"Describe{name}"))()[name.removeprefix("Managed")]
    gone = [row for row in rows if re.search("'(State|Code)': 'delete", str(row))]
    # Unlike EC2, moto keeps the interface of a NAT gateway that is deleted.
    kept = {a["NetworkInterfaceId"] for row in gone for a in row.get("NatGatewayAddresses", ())}
    return [row for row in rows if row not in gone and row.get("NetworkInterfaceId") not in kept]


class Account:
    """An Account runs the command against the sandbox, and records each call that it sends."""

    def __init__(self, sandbox, capsys):
        self.sandbox, self._capsys = sandbox, capsys
        self.environment = sandbox.environment
        self.sent = []
        # Stands between the command and EC2, moto's calls too. `send()` lets the call through.
        self.between = lambda action, send: send()

    def check(self, *options, status=0, account=ACCOUNT, typed=""):
        run = partial(Run, clock=self.sandbox.clock, connect=self._connect)
        self.sent.clear()
        self._capsys.readouterr()
        with (
            patch.dict(os.environ, self.environment, clear=True),
            patch("sys.stdin", io.StringIO(typed)),
        ):
            try:
                ended = main(["check-aws", account, *options], partial(Console, new_run=run))
            except SystemExit as exited:
                ended = exited.code
        out, err = self._capsys.readouterr()
        assert status in (ended, None), out + err
        assert "This is a bug" not in err
        return SimpleNamespace(out=out, err=err, status=ended, json=lambda: json.loads(out))

    def results(self, *options, status=0):
        listed = self.check("--yes", "--json", *options, status=status).json()["assumptions"]
        return {each["name"]: SimpleNamespace(**each) for each in listed}

    def contents(self):
        weather, self.sandbox.weather = self.sandbox.weather, Weather()
        self.sandbox.clock.sleep(3600)
        found = contents(self.sandbox.ec2)
        self.sandbox.weather = weather
        return found

    @property
    def writes(self):
        return [c for c in self.sent if not c.action.startswith(("Describe", "Get", "Search"))]

    def _connect(self, aws, seconds):
        connection = connect(aws, seconds)
        assert connection.endpoint.startswith("127.0.0.1:")

        def send(action, params):
            call = SimpleNamespace(action=action, params=params, reply={})
            self.sent.append(call)

            def through():
                call.reply = connection.send(action, params)
                return call.reply

            return self.between(action, through)

        return connection._replace(send=send)
