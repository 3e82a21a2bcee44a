"""Test the sandbox as an HTTP server, and that its own work does not add to the latency."""

from contextlib import closing
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from botocore.exceptions import ClientError

from routekeeper.sandbox import Sandbox, VirtualClock, Weather

SIGNED = {
    "Authorization": "AWS4-HMAC-SHA256 Credential=sandbox/1/us-east-1/ec2/aws4_request",
    "Content-Type": "application/x-www-form-urlencoded",
}


def connection_to(sandbox):
    return closing(HTTPConnection(urlsplit(sandbox.url).netloc, timeout=30))


def status_of(connection, action):
    connection.request("POST", "/", f"Action={action}", SIGNED)
    reply = connection.getresponse()
    reply.read()
    return reply.status


def test_one_connection_serves_routing_calls_and_motos(sandbox):
    with connection_to(sandbox) as connection:
        connection.connect()
        first = connection.sock
        actions = ["DescribeRouteTables", "DescribeVpcs", "DescribeRouteTables"]

        assert [status_of(connection, action) for action in actions] == [200] * 3
        assert connection.sock is first


def test_a_stopped_sandbox_hangs_up():
    with Sandbox() as sandbox:
        connection = HTTPConnection(urlsplit(sandbox.url).netloc, timeout=30)
        status_of(connection, "DescribeRouteTables")

    with closing(connection):
        assert connection.sock.recv(1) == b""


def test_a_call_that_the_sandbox_cannot_make_out_is_a_server_error(sandbox):
    with connection_to(sandbox) as connection:
        assert status_of(connection, "CreateRoute") == 500
        assert status_of(connection, "DescribeRouteTables") == 200


class BusyClock(VirtualClock):
    """Each look at it takes a second, as if the sandbox had worked in between."""

    def now(self):
        self.sleep(1)
        return super().now()


def test_the_latency_includes_the_sandboxs_own_work():
    def seconds_of_a_call(latency):
        sandbox = Sandbox(Weather(latency_seconds=latency), clock=BusyClock())
        began = sandbox.clock.now()
        sandbox.connect(SimpleNamespace(region=None)).send("DescribeRouteTables", {})
        return sandbox.clock.now() - began

    assert 100 < seconds_of_a_call(100) < 100 + seconds_of_a_call(0)


def test_only_a_deletion_makes_room_in_a_full_table(sandbox, route, network):
    slot = {name: route[name] for name in ("RouteTableId", "DestinationCidrBlock")}
    another = route | {"DestinationCidrBlock": "192.168.7.0/24"}
    sandbox.weather = Weather(routes_per_table=1)
    sandbox.act("CreateRoute", **route)
    sandbox.act("ReplaceRoute", **slot, VpcPeeringConnectionId=network.peering_id)

    with pytest.raises(ClientError, match="RouteLimitExceeded"):
        sandbox.act("CreateRoute", **another)
    sandbox.act("DeleteRoute", **slot)
    sandbox.act("CreateRoute", **another)
