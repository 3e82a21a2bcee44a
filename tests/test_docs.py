"""The manual's examples run, and its links and IAM policy are true.

The Terraform page's examples are run by tests/terraform.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from tests.engine import aws_state
from tests.simulation.limits import Limit

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(
        rf"^ *```{language}\n(.*?)^ *```", page.read_text(), re.DOTALL | re.MULTILINE
    )
    return [dedent(block) for block in found]


PROGRAMS = {
    f"{page.name}-{number}": block
    for page in PAGES
    if page.name not in ("simulation.md", "terraform.md", "testing.md")
    for number, block in enumerate(blocks(page, "python"))
}


@pytest.fixture
def ids(sandbox, network):
    """What the examples take for granted."""
    given = ["vpc_id", "internet_gateway_id", "egress_only_gateway_id", "vpn_gateway_id"]
    by_zone = {"nat": network.new_nat_gateway, "firewall": network.new_endpoint}
    by_zone["attachment"] = network.new_attachment
    by_zone |= dict.fromkeys(["public", "private", "data"], network.new_subnet)
    return {
        **{name: getattr(network, name) for name in [*given, "transit_gateway_id", "peering_id"]},
        **{f"{name}_{zone}": make() for name, make in by_zone.items() for zone in "ab"},
        "table_id": sandbox.new_table(network.vpc_id),
        "transit_table_id": network.new_transit_table(),
        "attachment_id": network.new_attachment(),
        "prefix_list_id": network.new_prefix_list(),
    }


@pytest.mark.parametrize("name", PROGRAMS)
def test_an_example_deploys(stack, sandbox, ids, name):
    stack.up(lambda: exec(PROGRAMS[name], ids))

    assert sandbox.writes


def test_the_migration_page_changes_no_routing(stack, sandbox, ids):
    inputs = {
        "routeTableId": ids["table_id"],
        "destinationCidrBlock": "0.0.0.0/0",
        "natGatewayId": ids["nat_a"],
    }
    sandbox.act("CreateRoute", **{name[0].upper() + name[1:]: v for name, v in inputs.items()})
    deployed = aws_state.AwsState()
    deployed.resource(aws_state.ROUTE, "nat", "r-1", inputs)
    deployed.load_into(stack)

    changes = stack.preview(lambda: exec(PROGRAMS["migration.md-0"], ids)).change_summary
    stack.up()

    assert changes == {"same": 1, "update": 1}
    assert sandbox.writes == []


@pytest.mark.parametrize("number", [1, 2], ids=["on the engine", "under mocks"])
def test_the_testing_pages_test_passes(tmp_path, number):
    examples = blocks(ROOT / "docs/testing.md", "python")
    (tmp_path / "conftest.py").write_text(examples[0])
    (tmp_path / "test_module.py").write_text(examples[number])

    done = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True
    )

    assert " 1 passed" in done.stdout, done.stdout


def test_the_iam_policy_lists_exactly_the_calls_that_we_make():
    [policy] = blocks(ROOT / "docs/reference.md", "json")
    allowed = {action for each in json.loads(policy)["Statement"] for action in each["Action"]}
    allowed |= set(re.findall(r"ec2:\w+", (ROOT / "docs/command.md").read_text()))
    source = "".join(
        path.read_text() for path in (ROOT / "providers/routekeeper/ec2").rglob("*.py")
    )
    verbs = "Create|Replace|Delete|Describe|Get|Modify|Search|Associate|Disassociate|Enable|Disable"

    assert allowed == {f"ec2:{name}" for name in re.findall(rf'"((?:{verbs})[A-Z]\w+)"', source)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    paths = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())

    assert [path for path in paths if not (page.parent / path).exists()] == []


def test_the_limits_page_has_each_limit_that_the_simulation_allows():
    named = re.findall(r"^\| \*\*(.+?)\*\*", (ROOT / "docs/limits.md").read_text(), re.MULTILINE)

    assert sorted(named) == sorted(Limit)


def test_the_simulation_pages_replay_runs(capsys):
    [replay] = blocks(ROOT / "docs/simulation.md", "python")

    exec(replay, {})

    assert "Call(action=" in capsys.readouterr().out
