"""F2: a VPC made by hand is adopted, edited, audited and backed out, on each real engine."""

import re

import pytest
from pulumi import Output

from pulumi_routekeeper import Route, RouteTable
from tests.cli.support import ANYWHERE, AWKWARD_TAGS, OFFICE, HandMade, by_hand, export
from tests.engine.support import fails_saying

LAB, DROPPED = "172.30.0.0/16", "172.16.0.0/24"


@pytest.fixture
def vpc(sandbox, network):
    return HandMade(sandbox, network)


def with_lab(vpc, routes):
    return [each | {LAB: vpc.peering} if vpc.nat in each.values() else each for each in routes]


def edited(code, vpc):
    """With a route to the lab beside the one to the NAT gateway."""
    [line] = re.findall(rf'.*"{ANYWHERE}".*"{vpc.nat}".*\n', code)
    return code.replace(line, line + line.replace(ANYWHERE, LAB).replace(vpc.nat, vpc.peering))


def without(destination, code):
    return re.sub(rf'.*"{destination}".*\n', "", code)


def enlarge(table, vpc, more):
    for number in range(more):
        by_hand(vpc.sandbox, table, f"172.16.{number}.0/24", vpc.peering)


@pytest.mark.both_answers
def test_on_pulumi(routekeeper, stack, sandbox, vpc, tmp_path):
    enlarge(vpc.app, vpc, 19)
    before, since, state = vpc.routes(), len(sandbox.history), tmp_path / "state.json"
    code = routekeeper("adopt", "--vpc", vpc.vpc).out

    sandbox.obstruct("AssociateRouteTable", "UnauthorizedOperation")
    with fails_saying("UnauthorizedOperation"):
        stack.up(lambda: exec(code, {}))
    stack.up(lambda: None)
    assert (vpc.routes(), vpc.changes(since)) == (before, [])

    sandbox.obstruct("AssociateRouteTable", "", seconds=0)
    stack.up(lambda: exec(code, {}))
    assert (vpc.routes(), vpc.changes(since)) == (before, [])
    assert sandbox.truth.tags(vpc.app).items() >= AWKWARD_TAGS.items()

    stack.up(lambda: exec(without(DROPPED, edited(code, vpc)), {}))
    assert vpc.routes() == with_lab(vpc, before)
    said = routekeeper("audit", export(stack, state), "--accept", f"*,{DROPPED},*").out
    assert said == (
        "No findings, and 1 accepted. Checked 3 tables, 24 routes, 4 associations, 1 propagation.\n"
    )
    assert state.read_text().count('"type": "pulumi-python:dynamic/routekeeper:PackedRoutes"') == 1

    stack.destroy()
    assert (vpc.routes(), vpc.changes(since)) == (before, [("route", LAB)] * 2)


@pytest.mark.both_answers
@pytest.mark.both_engines
def test_on_terraform(routekeeper, tofu, sandbox, vpc):
    before, since, file = vpc.routes(), len(sandbox.history), tofu.folder / "routing.tf"
    routekeeper("adopt", "--vpc", vpc.vpc, "--out", file)
    tofu.run("fmt", "-check", "-diff", file.name)

    tofu.apply()
    assert (vpc.routes(), vpc.changes(since)) == (before, [])
    tofu.plan(status=0)

    file.write_text(edited(file.read_text(), vpc))
    tofu.apply()
    assert vpc.routes() == with_lab(vpc, before)
    said = routekeeper("audit", tofu.folder / "terraform.tfstate").out
    assert said == "No findings. Checked 3 tables, 6 routes, 4 associations, 1 propagation.\n"

    file.unlink()
    tofu.apply()
    assert tofu.state == {}
    assert (vpc.routes(), vpc.changes(since)) == (before, [("route", LAB)] * 2)


def test_a_table_of_more_than_20_routes_is_packed(routekeeper, vpc):
    enlarge(vpc.public, vpc, 18)
    assert "packed" not in routekeeper("adopt", "--vpc", vpc.vpc).out

    enlarge(vpc.app, vpc, 19)
    assert routekeeper("adopt", "--vpc", vpc.vpc).out.count("packed=True") == 1


@pytest.mark.slow
@pytest.mark.both_answers
def test_a_packed_route_is_deleted_with_delete_adopted(routekeeper, stack, sandbox, network, vpc):
    enlarge(vpc.app, vpc, 19)
    by_hand(
        sandbox, vpc.app, network.cidr, network.new_interface(), "ReplaceRoute"
    )  # the local one
    since, code = len(sandbox.history), routekeeper("adopt", "--vpc", vpc.vpc).out
    released = code.replace("packed=True", "packed=True, delete_adopted=True")

    for step in (code, released, without(DROPPED, released)):
        stack.up(lambda step=step: exec(step, {}))

    assert vpc.changes(since) == [("route", DROPPED)]


def test_what_cannot_be_declared_is_left_out_with_a_warning(routekeeper, sandbox, vpc):
    sandbox.ec2.delete_nat_gateway(NatGatewayId=vpc.nat)
    tags = [{"Key": f"tag {number}", "Value": ""} for number in range(49)]
    sandbox.act("CreateTags", Resources=[vpc.public], Tags=tags)

    written = routekeeper("adopt", "--vpc", vpc.vpc, "--format", "Terraform", "--json").json()

    too_many_tags, blackhole = written["warnings"]
    assert f"{vpc.public} is used by its ID" in too_many_tags
    assert f"{ANYWHERE} -> {vpc.nat} in {vpc.app} is a blackhole" in blackhole
    assert f'"{vpc.nat}"' not in written["code"]
    assert f'route_table_id = "{vpc.public}"' in written["code"]
    assert f"Used so by {vpc.subnets[3]}" in written["code"]


def test_a_file_is_never_overwritten(routekeeper, vpc, tmp_path):
    (mine := tmp_path / "__main__.py").write_text("mine")

    assert "exists" in routekeeper("adopt", "--vpc", vpc.vpc, "--out", mine, status=2).err
    assert mine.read_text() == "mine"


def test_a_real_export_is_audited_without_its_secrets(
    routekeeper, stack, sandbox, network, tmp_path
):
    peering, nat, state = network.peering_id, network.nat_gateway_id, tmp_path / "state.json"

    def program():
        table = RouteTable("t", vpc_id=network.vpc_id)
        Route("a", route_table_id=table.id, destination=OFFICE, target=Output.secret(peering))
        Route("b", route_table_id=table.id, destination=Output.secret(LAB), target=nat)

    stack.up(program)
    table = stack.resources["t"]["id"]
    by_hand(sandbox, table, OFFICE, nat, "ReplaceRoute")

    encrypted = routekeeper("audit", export(stack, state, show_secrets=False)).out
    assert "2 resources with encrypted values" in encrypted
    by_hand(sandbox, table, ANYWHERE, nat)
    assert f"unchecked,{table}" in routekeeper("audit", state, status=1).out
    by_hand(sandbox, table, LAB, action="DeleteRoute")
    shown = routekeeper("audit", export(stack, state), status=1).out
    assert f"leads to {nat}, not (secret)" in shown
    assert f"The route (secret) in {table} is missing" in shown
    assert [each for each in (peering, LAB) if each in encrypted + shown] == []
