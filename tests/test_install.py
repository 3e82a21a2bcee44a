"""A user's install, outside the checkout. Dependencies come from this environment, not an index."""

import os
import subprocess
import sys
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PROGRAM = """
import sys, tempfile, pathlib
import pulumi_routekeeper
assert not {"moto", "pulumi_aws", "tf"} & set(sys.modules)
assert pulumi_routekeeper.__file__.startswith(sys.argv[1])

from pulumi_routekeeper.testing import LocalStack
from routekeeper.sandbox import Sandbox
with Sandbox() as sandbox:
    network = sandbox.network()
    table, nat = sandbox.new_table(network.vpc_id), network.nat_gateway_id
    LocalStack(sandbox, pathlib.Path("stack")).up(
        lambda: pulumi_routekeeper.Route("r", route_table_id=table, destination="::/0", target=nat)
    )
    print(*sandbox.truth.routes(table))
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as opened:
        yield opened


def test_a_plain_install_needs_only_three_libraries(wheel):
    [metadata] = [name for name in wheel.namelist() if name.endswith("METADATA")]
    required = message_from_bytes(wheel.read(metadata)).get_all("Requires-Dist")

    always = [each.split(">")[0].split("<")[0] for each in required if "extra ==" not in each]

    assert always == ["boto3", "pulumi", "tenacity"]


def test_the_wheel_runs_a_stack(wheel, tmp_path):
    site = str(tmp_path / "site")
    wheel.extractall(site)

    printed = subprocess.check_output(
        [sys.executable, "-c", PROGRAM, site],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": site},
        text=True,
    )

    assert printed.split() == ["::/0"]
