import boto3
import pytest

from routekeeper.sandbox import Sandbox, VirtualClock
from tests.contract.support import REGION, Account


@pytest.fixture(scope="session")
def boto_session():
    """One for all tests, as each new session reads EC2's whole model."""
    return boto3.Session("sandbox", "sandbox")


@pytest.fixture
def sandbox(boto_session):
    with Sandbox(clock=VirtualClock(), region=REGION) as started:
        started.ec2 = boto_session.client("ec2", REGION, endpoint_url=started.url)
        yield started


@pytest.fixture
def account(sandbox, capsys):
    return Account(sandbox, capsys)
