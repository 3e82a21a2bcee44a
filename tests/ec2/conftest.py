import pytest

from tests.ec2.support import Stub


@pytest.fixture
def stub():
    return Stub()
