"""The templates, generated and then run under Pulumi's mocks."""

import subprocess
import sys

import pulumi
import pytest

from pulumi_routekeeper.testing import LocalStack
from tests.components.mocked import Deployed, Refused, generated
from tests.components.support import ROOT

TEMPLATES = ["vpc", "transit-hub"]


@pytest.fixture
def generate(tmp_path):
    return lambda template: generated(ROOT / "templates" / template, tmp_path)


def test_the_vpc_template_routes_three_dual_stack_tiers(generate):
    stack = Deployed(generate("vpc"), ipv6=True, privateRoutes={"172.20.0.0/16": "pcx-1"})

    internet = stack.all(":InternetGateway")["net"]["id"]
    egress_only = stack.all(":EgressOnlyInternetGateway")["net"]["id"]
    subnets = stack.exports["subnetIds"]
    for zone in "abc":
        nat = stack.all(":NatGateway")[f"net-{zone}"]
        assert nat["subnetId"] == subnets["public"][zone]
        assert stack.routes_of(subnets["public"][zone]) == {"0.0.0.0/0": internet, "::/0": internet}
        assert stack.routes_of(subnets["private"][zone]) == {
            "0.0.0.0/0": nat["id"],
            "::/0": egress_only,
            "172.20.0.0/16": "pcx-1",
        }
        assert stack.routes_of(subnets["data"][zone]) == {}
    assert stack.all("routekeeper:Route") == {}
    blocks = [each["ipv6CidrBlock"] for each in stack.all(":Subnet").values()]
    assert len(set(blocks)) == 9


def test_a_new_first_zone_moves_no_subnet_and_no_shared_nat(generate):
    project = generate("vpc")
    before = Deployed(project, zones=["b", "c"], sharedNatZone="b")
    after = Deployed(project, zones=[" A", "c", "b"], sharedNatZone="B ")

    assert all(
        after.all(":Subnet")[name]["cidrBlock"] == subnet["cidrBlock"]
        for name, subnet in before.all(":Subnet").items()
    )
    assert after.all(":Subnet")["net-data-a"]["availabilityZone"] == "eu-west-1a"
    (nat,) = after.all(":NatGateway").values()
    assert nat["id"] == before.all(":NatGateway")["net-b"]["id"]
    assert after.routes_of(after.exports["subnetIds"]["private"]["a"]) == {"0.0.0.0/0": nat["id"]}


@pytest.mark.parametrize(
    ("template", "config", "problems"),
    [
        (
            "vpc",
            {"cidrBlock": "10.0.0.0/24", "zones": ["eu-west-1a"], "sharedNatZone": "b"},
            ["Give a /16 to a /23", "letters from a to h", "'b' is not in zones"],
        ),
        ("transit-hub", {}, ["spokes: is empty"]),
        (
            "transit-hub",
            {
                "spokes": {
                    "a": "10.1.0.0/16",
                    "b": {"block": "10.1.8.0/24", "segment": "prod", "zone": "a"},
                    "C": "172.16.0.0/12",
                    "d": "",
                    "e": {"segment": "shared", "attachmentSubnets": "no"},
                    "inspection": "10.9.0.0/16",
                },
                "egressBlock": "10.1.0.0/22",
                "inspectionBlock": "10.255.0.0/22",
                "zones": ["h"],
            },
            [
                *("spokes.a and spokes.b overlap", "spokes.a and egressBlock overlap"),
                *("spokes.b.segment: ", "spokes.b.zone: ", "10.1.8.0/24 does not fit"),
                *("rename 'C'", "not inside 10.0.0.0/8", "172.16.0.0/12 does not fit"),
                *("spokes.d: ", "spokes.e.block: ", "spokes.e.attachmentSubnets: "),
                *("rename 'inspection'", "letters from a to g"),
            ],
        ),
    ],
)
def test_bad_config_names_every_problem(generate, template, config, problems):
    with pytest.raises(Refused) as refused:
        Deployed(generate(template), **config)

    assert [problem for problem in problems if problem not in str(refused.value)] == []


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.real_engine
def test_the_real_engine_accepts_the_manifest_and_gives_its_defaults(
    generate, template, sandbox, tmp_path
):
    stack = LocalStack(sandbox, tmp_path / "stack", project=generate(template))

    result = stack.up(lambda: pulumi.export("zones", pulumi.Config().require_object("zones")))

    assert result.outputs["zones"].value[:2] == ["a", "b"]


@pytest.mark.parametrize("template", TEMPLATES)
def test_routekeeper_is_never_looked_up_by_name(generate, template, monkeypatch):
    monkeypatch.delenv("ROUTEKEEPER_SOURCE", raising=False)
    requirements = generate(template) / "requirements.txt"
    pip = [sys.executable, "-m", "pip", "install", "--dry-run", "--no-index", "-r", requirements]

    done = subprocess.run(pip, capture_output=True, text=True, check=False)

    assert done.returncode != 0
    assert "ROUTEKEEPER_SOURCE" in done.stderr
