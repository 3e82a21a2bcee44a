import os

import pytest
from botocore.retries.standard import ExponentialBackoff

from tests.identity.aws import FakeAws


@pytest.fixture
def aws():
    with FakeAws() as server:
        yield server


@pytest.fixture
def other():
    """A second endpoint, or a proxy."""
    with FakeAws() as server:
        yield server


@pytest.fixture(autouse=True)
def setenv(aws, monkeypatch, tmp_path):
    """Starts from an empty home with no credentials, in which every call goes to `aws`."""

    def set_all(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))

    for name in list(os.environ):
        if name.startswith(("AWS_", "TF_AWS_", "BOTO_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    set_all(
        HOME=tmp_path,
        AWS_ENDPOINT_URL=aws.url,
        AWS_REGION="us-east-1",
        AWS_EC2_METADATA_DISABLED="true",
    )
    return set_all


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(ExponentialBackoff, "delay_amount", lambda *_: 0)


@pytest.fixture
def profiles(tmp_path):
    def write(**sections):
        (tmp_path / ".aws").mkdir(exist_ok=True)
        (tmp_path / ".aws/config").write_text(
            "".join(
                ("[default]\n" if name == "default" else f"[profile {name}]\n")
                + "".join(f"{key} = {value}\n" for key, value in settings.items())
                for name, settings in sections.items()
            )
        )

    return write
