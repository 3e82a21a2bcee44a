"""The hub template: the tests that it ships, and stacks made from its flat forerunner.

flat_hub/ is that forerunner as users have it. Never edit it.
"""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.components.mocked import Deployed, generated
from tests.components.support import ROOT

HUB, FLAT_HUB = ROOT / "templates" / "transit-hub", Path(__file__).with_name("flat_hub")
# An old stack's config. It has a zone and a name that a new stack could not.
OLD = {"spokes": {"web": "10.4.0.0/16", "egress": "10.5.0.0/25"}, "zones": ["h", "a"]}
# Part of the way from flat to segments.
MIXED = {
    "spokes": {
        "web": {"block": "10.4.0.0/16", "segment": "production"},
        "db": {"block": "10.5.0.0/25", "segment": "production", "attachmentSubnets": False},
        "ci": {"block": "10.6.0.0/22", "segment": "development"},
        "dns": {"block": "10.7.0.0/16", "segment": "shared"},
        "old": "10.8.0.0/16",
    },
    "egressBlock": "10.255.0.0/22",
}
INSPECTED = {"inspectionBlock": "10.255.4.0/22"}


@pytest.fixture
def project(tmp_path):
    return generated(HUB, tmp_path)


def shipped_tests(project, *options, **stacks):
    """The outcome of each, by name, and all that pytest printed."""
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
    outcomes, printed = shipped_tests(project, old=OLD, mixed=MIXED | INSPECTED)

    assert {each for name, each in outcomes.items() if "[mixed" in name} == {"PASSED"}, printed
    assert {
        name: each for name, each in outcomes.items() if "[old" in name and each != "SKIPPED"
    } == {
        "test_a_segment_reaches_itself_and_the_flat_spokes[old-flat]": "PASSED",
        "test_the_internet_answers_if_there_is_egress[old]": "PASSED",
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


def test_an_old_stack_runs_on_its_own_code_and_keeps_everything_on_the_new(project, tmp_path):
    old = Deployed(generated(FLAT_HUB, tmp_path), **OLD)
    new = Deployed(project, **OLD)

    attachments = old.all(":VpcAttachment")
    assert {
        route["destinationCidrBlock"]: route.get("transitGatewayAttachmentId") or route["blackhole"]
        for route in old.all(":TransitGatewayRoute").values()
    } == {
        "10.4.0.0/16": attachments["web"]["id"],
        "10.5.0.0/25": attachments["egress"]["id"],
        "10.0.0.0/8": True,
    }
    for stack, kind, suffix in [(old, ":Route", "10.0.0.0/8"), (new, ":PackedRoutes", "routes")]:
        for spoke, subnets in stack.exports["subnetIds"].items():
            for zone, subnet in subnets.items():
                assert stack.routes_of(subnet) == {"10.0.0.0/8": stack.exports["transitGatewayId"]}
                route = stack.all(kind)[f"{spoke}[private][{zone}]-{suffix}"]
                assert f"{attachments[spoke]['type']}::{spoke}" in route["after"]

    # Mocks make an ID from a name, and the table's name is new.
    table, renamed = (stack.exports["transitRouteTableId"] for stack in (old, new))
    unchanged = {"transitGatewayId", "vpcIds", "subnetIds", "diagrams"}
    assert {key: new.exports[key] for key in unchanged} == {k: old.exports[k] for k in unchanged}
    # A VPC's routes pass to their pack with no alias.
    kept = [each for each in old.resources if not each["type"].endswith("routekeeper:Route")]
    packing = new.all(":PackedRoutes") | new.all(":RoutesWritten")
    assert len(new.resources) == len(kept) + len(packing)
    for was in kept:
        (now,) = (each for each in new.resources if was["urns"][0] in each["urns"])
        assert _arguments(now) == {
            key: renamed if each == table else each for key, each in _arguments(was).items()
        }


def test_with_no_flat_spoke_every_route_is_packed(project):
    spokes = {name: each for name, each in MIXED["spokes"].items() if name != "old"}

    stack = Deployed(project, **MIXED | {"spokes": spokes})

    assert {"hub[production]-routes", "egress[public][a]-routes"} <= stack.all("Routes").keys()
    assert stack.all("Route") == {}


def _arguments(resource):
    recorded = ("name", "type", "id", "after", "urns", "routekeeper", "__provider")
    return {key: each for key, each in resource.items() if key not in recorded}
