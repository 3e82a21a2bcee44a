"""Provide an account in the sandbox for check-aws to run on."""

import pytest

from routekeeper.sandbox import Sandbox, VirtualClock
from tests.contract.support import REGION, Account


@pytest.fixture
def sandbox():
    with Sandbox(clock=VirtualClock(), region=REGION) as started:
        yield started


@pytest.fixture
def account(sandbox, capsys):
    return Account(sandbox, capsys)
