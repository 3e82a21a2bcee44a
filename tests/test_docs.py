"""The manual's links, messages and lists are true, and no example is left unrun."""

import ast
import json
import re

import pytest

from terraform_routekeeper.config import SCHEMA
from terraform_routekeeper.resources import RESOURCES
from tests.contract import test_assumptions  # noqa: F401 (these three fill TAKEN_UP)
from tests.docs import test_examples, test_way_back  # noqa: F401
from tests.docs.pages import EXAMPLES, PAGES, ROOT, TAKEN_UP, prose, runs, sections
from tests.simulation.limits import Limit
from tests.terraform import manual as terraform_examples

NOT_RUN = {
    "README.md#routekeeper": "make runs these tests, and test_demo.py plays the demo",
    "docs/check-aws.md#checking-our-assumptions-on-your-account": "it would reach AWS",
    "docs/new-network.md#from-a-template": "pulumi new needs Pulumi's Python language host",
    "docs/simulation.md#the-simulation": "make test and make soak run these",
}


def test_no_example_is_left_unrun():
    on_terraform = list(vars(terraform_examples).values())
    unrun = {
        section
        for section, examples in EXAMPLES.items()
        if section not in TAKEN_UP and any(each not in on_terraform for each in examples)
    }

    assert unrun == NOT_RUN.keys()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_and_anchor_resolves(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in sections(target))

    links = re.findall(r"\]\((?!https:)([^)]+)\)", prose(page))

    assert [link for link in links if not resolves(link)] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\((docs/[^)#]+)\)", (ROOT / "README.md").read_text())

    assert {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} <= set(listed)


def test_the_terraform_reference_has_every_name():
    page = (ROOT / "docs/terraform-reference.md").read_text()
    route = (ROOT / "docs/reference.md").read_text().partition("\n## Route\n")[2]
    names = {*SCHEMA, *RESOURCES, *(name for each in RESOURCES.values() for name in each.schema)}

    assert names - set(re.findall(r"`(\w+)`", page + route.partition("\n## ")[0])) == set()


def texts_in(node):
    """Each string in some code but its docstrings, with … for each value that it interpolates."""
    match node:
        case ast.Expr(value=ast.Constant()):
            pass
        case ast.Constant(value=str(text)):
            yield re.sub(r"\{[\w.]+\}", "…", text)
        case ast.JoinedStr(values=parts):
            yield "".join(each.value if isinstance(each, ast.Constant) else "…" for each in parts)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from texts_in(child)


def test_each_message_on_the_errors_page_is_one_of_ours():
    files = [path for path in ROOT.glob("providers/**/*.py") if "sandbox" not in path.parts]
    ours = "\n".join(text for path in files for text in texts_in(ast.parse(path.read_text())))
    rows = re.findall(r"^\| (?!Message )(.+?) \|", prose(ROOT / "docs/errors.md"), re.MULTILINE)
    quoted = [re.findall(r"`(.+?)`", row) for row in rows]

    assert quoted
    assert all(quoted)
    # One … may stand for several values in a row.
    ours = re.sub("…( …)+", "…", ours)
    assert [message for row in quoted for message in row if message not in ours] == []


@runs(policy="docs/configuration.md#the-least-iam-policy")
def test_the_iam_policy_lists_exactly_the_calls_that_we_make(policy):
    allowed = {action for each in json.loads(policy)["Statement"] for action in each["Action"]}
    allowed |= set(re.findall(r"ec2:\w+", (ROOT / "docs/command.md").read_text()))
    source = "".join(
        path.read_text() for path in (ROOT / "providers/routekeeper/ec2").rglob("*.py")
    )
    verbs = "Create|Replace|Delete|Describe|Get|Modify|Search|Associate|Disassociate|Enable|Disable"

    assert allowed == {f"ec2:{name}" for name in re.findall(rf'"((?:{verbs})[A-Z]\w+)"', source)}


def test_the_limits_page_has_each_limit_that_the_simulation_allows():
    named = re.findall(r"^\| \*\*(.+?)\*\*", (ROOT / "docs/limits.md").read_text(), re.MULTILINE)

    assert sorted(named) == sorted(Limit)


def test_the_steps_to_add_a_kind_name_each_file_that_lists_one():
    page = ROOT / "docs/contributing.md"
    named = {(page.parent / link).resolve() for link in re.findall(r"\]\((.+?)\)", prose(page))}
    wired = {
        path.resolve()
        for folder in ("providers", "tests/simulation")
        for path in (ROOT / folder).rglob("*.py")
        if re.search("(?i)endpoint_?(route_?table_?)?association", path.read_text())
    }

    assert wired - named == set()
