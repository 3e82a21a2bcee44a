"""Provide a sandbox with virtual time, and networks that the tests share."""

import boto3
import pytest
from botocore.config import Config

from routekeeper.sandbox import Sandbox, VirtualClock
from tests.sandbox.hub import Caller, new_hub, new_transit_table
from tests.sandbox.support import BLOCK


@pytest.fixture(scope="package")
def session():
    return boto3.Session("sandbox", "sandbox")


@pytest.fixture(scope="package")
def network():
    with Sandbox() as maker:
        yield maker.network()


@pytest.fixture
def sandbox():
    with Sandbox(clock=VirtualClock()) as started:
        yield started


@pytest.fixture
def ec2(session, sandbox):
    """Return a client that does not retry, so that a test sees each answer."""
    config = Config(retries={"total_max_attempts": 1})
    return session.client("ec2", sandbox.region, endpoint_url=sandbox.url, config=config)


@pytest.fixture
def route(table, network):
    nat = network.nat_gateway_id
    return {"RouteTableId": table, "DestinationCidrBlock": BLOCK, "NatGatewayId": nat}


@pytest.fixture
def transit_route(network):
    table = network.new_transit_table()
    return {"TransitGatewayRouteTableId": table, "DestinationCidrBlock": BLOCK}


@pytest.fixture
def association(table, network):
    return {"RouteTableId": table, "SubnetId": network.subnet_id}


@pytest.fixture
def call(sandbox):
    return Caller(sandbox)


@pytest.fixture(scope="package")
def hub():
    """Create a transit gateway with two attachments and no default tables."""
    with Sandbox() as maker:
        return new_hub(maker, default_tables=False)


@pytest.fixture
def red(sandbox, hub):
    return new_transit_table(sandbox, hub.gateway)


@pytest.fixture
def blue(sandbox, hub):
    return new_transit_table(sandbox, hub.gateway)
