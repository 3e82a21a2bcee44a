"""Run the hub template, and the tests that it ships, under Pulumi's mocks."""

import re
import subprocess
import sys

import pytest
import yaml

from tests.components.mocked import Deployed, generated
from tests.components.support import ROOT

HUB = ROOT / "templates" / "transit-hub"
# Only a stack with no attachment subnets may use zone h, and only one with no egress that name.
FLAT = {"spokes": {"web": "10.4.0.0/16", "egress": "10.5.0.0/25"}, "zones": ["h", "a"]}
MIXED = {
    "spokes": {
        "web": {"block": "10.4.0.0/16", "segment": "production"},
        "db": {"block": "10.5.0.0/25", "segment": "production", "attachmentSubnets": False},
        "ci": {"block": "10.6.0.0/22", "segment": "development"},
        "dns": {"block": "10.7.0.0/16", "segment": "shared"},
        "lab": "10.8.0.0/16",
    },
    "egressBlock": "10.255.0.0/22",
}
INSPECTED = {"inspectionBlock": "10.255.4.0/22"}


@pytest.fixture
def project(tmp_path):
    return generated(HUB, tmp_path)


def shipped_tests(project, *options, **stacks):
    """Run the project's tests on these stacks, and return each outcome and pytest's output."""
    for name, config in stacks.items():
        prefixed = {f"network:{key}": each for key, each in config.items()}
        (project / f"Pulumi.{name}.yaml").write_text(yaml.safe_dump({"config": prefixed}))
    command = [sys.executable, "-m", "pytest", "-v", *options]
    printed = subprocess.run(command, cwd=project, capture_output=True, text=True).stdout
    return dict(re.findall(r"^test_network.py::(\S+) ([A-Z]+)", printed, re.MULTILINE)), printed


def test_a_new_projects_tests_pass_with_inspection_off_and_on(project):
    outcomes, printed = shipped_tests(project)

    assert {name: each for name, each in outcomes.items() if each != "PASSED"} == {
        "test_a_segment_reaches_itself_and_the_flat_spokes[sample-flat]": "SKIPPED",
        "test_a_segment_reaches_itself_and_the_flat_spokes[inspected-flat]": "SKIPPED",
        "test_the_firewall_sees_both_directions[sample]": "SKIPPED",
    }, printed


def test_they_pass_on_the_config_of_each_stack(project):
    outcomes, printed = shipped_tests(project, plain=FLAT, mixed=MIXED | INSPECTED)

    assert {each for name, each in outcomes.items() if "[mixed" in name} == {"PASSED"}, printed
    assert {
        name: each for name, each in outcomes.items() if "[plain" in name and each != "SKIPPED"
    } == {
        "test_a_segment_reaches_itself_and_the_flat_spokes[plain-flat]": "PASSED",
        "test_the_internet_answers_if_there_is_egress[plain]": "PASSED",
    }, printed


def test_they_catch_a_hairpin_from_development_to_production(project):
    segments = project / "segments.py"
    segments.write_text(
        segments.read_text().replace('routes = {supernet: "blackhole"}', "routes = {}")
    )

    outcomes, printed = shipped_tests(project, "-k", "apart")

    assert list(outcomes.values()) == ["FAILED"] * 4, printed
    for hairpin in ("natgateway:egress-a", "firewall:inspection-a"):
        assert f"-> {hairpin}" in printed
    assert "it reaches subnet:apps-a" in printed


def test_a_spokes_routes_to_the_hub_wait_for_its_attachment(project):
    stack = Deployed(project, **FLAT)

    attachments, packs = stack.all(":VpcAttachment"), stack.all(":PackedRoutes")
    assert stack.exports["subnetIds"].keys() == FLAT["spokes"].keys()
    assert stack.exports["transitRouteTableIds"] == {"flat": stack.exports["transitRouteTableId"]}
    for spoke, subnets in stack.exports["subnetIds"].items():
        for zone, subnet in subnets.items():
            assert stack.routes_of(subnet) == {"10.0.0.0/8": stack.exports["transitGatewayId"]}
            pack = packs[f"{spoke}[private][{zone}]-routes"]
            assert f"{attachments[spoke]['type']}::{spoke}" in pack["after"]


def test_every_route_is_packed(project):
    stack = Deployed(project, **MIXED)

    expected = {"hub[production]-routes", "hub[flat]-routes", "egress[public][a]-routes"}
    assert expected <= stack.all("Routes").keys()
    assert stack.all("Route") == {}
