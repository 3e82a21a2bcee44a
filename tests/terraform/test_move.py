"""From state that the real AWS provider wrote, and back to it."""

import re
import shlex
import subprocess
import sys

import pytest

from terraform_routekeeper.resources import RESOURCES
from tests.cli.support import by_hand
from tests.terraform import manual, twins
from tests.terraform.twins import ANYWHERE, OFFICE, PEER
from tests.terraform.workspace import block, provider, resource

TRANSIT = "aws_ec2_transit_gateway"
PROVIDERS = manual.AWS_PROVIDER + manual.OUR_PROVIDER
MAIN, VPN = "aws_main_route_table_association.main", "aws_vpn_gateway_route_propagation.office"


@pytest.fixture
def tofu(empty_workspace):
    empty_workspace.init(with_aws=True)
    return empty_workspace


def updated(said):
    return set(re.findall(r"# (\S+) will be updated in-place", said))


def routing_changes(sandbox, since):
    return [(c.kind, c.before, c.after) for c in sandbox.history[since:] if c.kind != "tag"]


@pytest.mark.both_engines
def test_every_twin_moves_with_no_write(tofu, sandbox, network):
    site = twins.Site(tofu, sandbox, network)
    tofu.apply(manual.AWS_PROVIDER, twins.THEIRS)
    table, outputs = tofu.state["aws_route_table.private"]["id"], twins.outputs(tofu)
    sandbox.act("CreateTags", Resources=[table], Tags=[{"Key": "kubernetes.io/a", "Value": "b"}])

    said = tofu.apply(PROVIDERS, twins.MOVED)

    assert sandbox.writes == []
    assert "0 added, 2 changed, 0 destroyed" in said
    assert updated(said) == {"routekeeper_route_table.blocks", "routekeeper_route_table.list"}
    assert twins.outputs(tofu) == outputs
    moved = {f"routekeeper_{address.partition('.')[0]}" for address in tofu.state}
    assert moved == RESOURCES.keys() - {"routekeeper_routes"}
    site.assert_routed()

    tofu.write(manual.OUR_PROVIDER, twins.METADATA)
    tofu.init()  # without the AWS provider, which is slow to start
    tofu.plan(status=0)
    tofu.destroy()
    assert sandbox.truth.tables(network.vpc_id) == [site.first_main_table]
    assert sandbox.truth.transit_tables(site.ids["transit_gateway_id"]) == []


@pytest.mark.slow
@pytest.mark.both_engines
def test_a_saved_move_with_no_refresh_takes_only_what_is_declared(tofu, sandbox, network):
    site = twins.Site(tofu, sandbox, network)
    tofu.apply(manual.AWS_PROVIDER, twins.THEIRS)
    tofu.apply(options=["-refresh-only"])
    # Other resources manage these.
    assert tofu.state["aws_route_table.private"]["route"]
    assert tofu.state["aws_route_table.private"]["propagating_vgws"]
    tofu.write(PROVIDERS, twins.MOVED)

    tofu.run("plan", "-refresh=false", "-out=saved")
    tofu.run("apply", "saved")

    assert sandbox.writes == []
    assert tofu.state["route_table.private"]["states"] == {}
    site.assert_routed()
    tofu.plan(status=0)


@pytest.mark.slow
@pytest.mark.both_engines
def test_every_twin_moves_back(tofu, sandbox, network):
    site, truth = twins.Site(tofu, sandbox, network), sandbox.truth
    tofu.apply(PROVIDERS, twins.METADATA)
    since, ours, outputs = len(sandbox.history), tofu.state, twins.outputs(tofu)["twins"]["value"]
    tables = [each["id"] for each in ours.values() if "table_record" in each]
    tags = {table: truth.tags(table) for table in tables}
    imports = [
        twins.imported(address, twins.import_id(address, ours))
        for address in twins.addresses(twins.THEIRS)
        if address not in (MAIN, VPN)
    ]

    said = tofu.apply(PROVIDERS, twins.THEIRS, *imports, *twins.removals(twins.METADATA))

    main = truth.main_table(network.vpc_id)
    assert f"{len(imports)} imported, 2 added, {len(tables)} changed, 0 destroyed" in said
    assert sorted(sandbox.writes) == [
        *["DeleteTags"] * len(tables),
        "EnableVgwRoutePropagation",
        "ReplaceRouteTableAssociation",
    ]
    assert routing_changes(sandbox, since) == [("main association", main, main)]
    site.assert_routed()
    for table, before in tags.items():
        assert "routekeeper:owner" in before
        assert truth.tags(table) == {k: v for k, v in before.items() if "routekeeper:" not in k}
    assert twins.outputs(tofu)["twins"]["value"] == outputs | {"original": main}
    assert tofu.state.keys() == set(twins.addresses(twins.THEIRS))
    tofu.plan(manual.AWS_PROVIDER, twins.THEIRS, status=0)


@pytest.mark.slow
def test_what_has_no_import_can_go_back_with_no_write(tofu, sandbox, network):
    vpn, in_table = network.vpn_gateway_id, {"route_table_id": "${routekeeper_route_table.it.id}"}
    ours = (
        resource("route_table", vpc_id=network.vpc_id)
        + resource("route", destination=ANYWHERE, target=network.nat_gateway_id, **in_table)
        + resource("vpn_gateway_route_propagation", vpn_gateway_id=vpn, **in_table)
        + resource("main_route_table_association", vpc_id=network.vpc_id, **in_table)
    )
    tofu.apply(ours)
    table, since = tofu.state["route_table.it"]["id"], len(sandbox.history)
    theirs = resource("aws_route_table", vpc_id=network.vpc_id, propagating_vgws=[vpn])
    moved = block("moved", "from = routekeeper_route_table.it\nto = aws_route_table.it")
    assert "not support" in tofu.plan(theirs, moved, status=1)

    tofu.apply(theirs, twins.imported("aws_route_table.it", table), *twins.removals(ours))

    assert (sandbox.writes, routing_changes(sandbox, since)) == (["DeleteTags"], [])
    assert sandbox.truth.subnet_routes(network.subnet_id) == {ANYWHERE: network.nat_gateway_id}
    assert sandbox.truth.propagating(table) == {vpn}
    tofu.plan(status=0)


@pytest.mark.slow
@pytest.mark.both_engines
def test_the_manual_moves_changes_audits_and_moves_back(tofu, sandbox, network):
    names = ("vpc_id", "subnet_id", "nat_gateway_id", "peering_id")
    twins.declare_variables(tofu, **{name: getattr(network, name) for name in names})
    truth, subnet, egress = sandbox.truth, network.subnet_id, {ANYWHERE: network.nat_gateway_id}
    tofu.apply(manual.AWS_PROVIDER, manual.AWS_ROUTING)
    table = truth.associations(network.vpc_id)[subnet]

    def audit():
        pull, command = map(shlex.split, manual.AUDIT.split("|"))
        return subprocess.run(
            [sys.executable, "-m", "routekeeper", *command[1:]],
            input=tofu.run(" ".join(pull[1:])),
            env=sandbox.environment,
            capture_output=True,
            text=True,
        )

    assert "0 to add, 0 to change, 0 to destroy" in tofu.apply(PROVIDERS, manual.MOVED_ROUTING)
    assert (sandbox.writes, truth.subnet_routes(subnet)) == ([], egress)

    tofu.apply(PROVIDERS, manual.MOVED_ROUTING, manual.CHANGE)
    changed = egress | {PEER: network.peering_id}
    assert (sandbox.writes, truth.subnet_routes(subnet)) == (["CreateRoute"], changed)

    assert audit().returncode == 0
    by_hand(sandbox, table, OFFICE, network.peering_id)
    found = audit()
    assert (found.returncode, OFFICE in found.stdout) == (1, True)

    way_back = manual.WAY_BACK.replace("rtb-0a", table).replace("subnet-0a", subnet)
    said = tofu.apply(PROVIDERS, manual.AWS_ROUTING, way_back)
    assert "4 imported, 0 added, 0 changed, 0 destroyed" in said
    assert sandbox.writes == []
    assert truth.subnet_routes(subnet) == changed | {OFFICE: network.peering_id}
    tofu.plan(status=0)


@pytest.mark.slow
@pytest.mark.real_engine
def test_a_region_that_was_not_copied_matters_only_to_what_is_new(tofu, sandbox, network, table):
    route = {"route_table_id": table, "destination_cidr_block": PEER}
    theirs = resource("aws_route", vpc_peering_connection_id=network.peering_id, **route)
    aws = block('provider "aws"', region="us-east-1")
    tofu.environment |= {"AWS_REGION": "eu-west-1", "AWS_DEFAULT_REGION": "eu-west-1"}
    tofu.apply(aws, theirs)
    moved = [aws, provider(timeout_seconds=1), twins.retyped(theirs), *twins.moves(theirs)]

    tofu.apply(*moved)
    assert (sandbox.writes, tofu.state["route.it"]["actual_region"]) == ([], "us-east-1")

    new = resource("route", "new", route_table_id=table, destination="::/0", target="pcx-1")
    said = tofu.apply(*moved, new, status=1)
    assert f"in {table} (eu-west-1) failed" in said
    assert sandbox.truth.routes(table) == {PEER: network.peering_id}


@pytest.mark.slow
def test_a_move_from_state_with_no_region_says_where_it_looked(tofu, sandbox, network, table):
    route = {"route_table_id": table, "destination_cidr_block": PEER}
    theirs = resource("aws_route", vpc_peering_connection_id=network.peering_id, **route)
    tofu.apply(theirs)
    # As before version 6 of the AWS provider.
    state = tofu.folder / "terraform.tfstate"
    state.write_text(re.sub(r'"region": ?"us-east-1"', '"region": null', state.read_text()))
    moved = [twins.retyped(theirs), *twins.moves(theirs)]

    said = tofu.apply(provider(region="eu-west-1", timeout_seconds=1), *moved, status=1)

    assert re.search(f"{table} is not visible in [^.]*eu-west-1", said)
    assert "Copy the region and the credentials of the aws provider block" in said
    assert sandbox.writes == []
    assert "0 added, 0 changed, 0 destroyed" in tofu.apply(provider(region="us-east-1"), *moved)


@pytest.mark.slow
def test_rarer_arguments_move_with_no_write(tofu, sandbox, network, table):
    gateway = network.new_transit_gateway(default_tables=False)
    hub = {"transit_gateway_route_table_id": f"${{{TRANSIT}_route_table.it.id}}"}
    spoke = hub | {"transit_gateway_attachment_id": network.attach(gateway)}
    edge = {"gateway_id": network.internet_gateway_id, "route_table_id": table}

    def route(name, destination, body=""):
        way = {"route_table_id": table, "vpc_peering_connection_id": network.peering_id}
        return resource("aws_route", name, body, destination_cidr_block=destination, **way)

    def transit_route(name, destination, **way):
        return resource(f"{TRANSIT}_route", name, destination_cidr_block=destination, **way)

    theirs = (
        route("many", "10.${count.index + 8}.0.0/16", "count = 2")
        + route("patient", OFFICE, block("timeouts", create="5m"))
        + route("placed", PEER, 'region = "us-east-1"')
        + resource("aws_route_table_association", **edge)
        + resource(f"{TRANSIT}_route_table", transit_gateway_id=gateway)
        + resource(f"{TRANSIT}_route_table_association", replace_existing_association=True, **spoke)
        + transit_route("dropped", "2001:db8::/56", blackhole=True, **hub)
        # The AWS provider's state does not say whether these defaults were spelt out.
        + resource("aws_route_table", "spelt", vpc_id=network.vpc_id, route=[], tags={})
        + transit_route("spelt", PEER, blackhole=False, **spoke)
    )
    tofu.apply(theirs)

    said = tofu.apply(twins.retyped(theirs), *twins.moves(theirs))

    assert sandbox.writes == []
    assert "0 added, 2 changed, 0 destroyed" in said
    assert {address.partition(".")[2] for address in updated(said)} == {"spelt"}
    assert sandbox.truth.routes(table).keys() == {"10.8.0.0/16", "10.9.0.0/16", OFFICE, PEER}
    tofu.plan(status=0)


@pytest.mark.slow
def test_a_table_that_lists_the_local_route_moves_without_it(tofu, sandbox, network):
    local = block("route", cidr_block=network.cidr, gateway_id="local")
    egress = block("route", cidr_block=ANYWHERE, nat_gateway_id=network.nat_gateway_id)
    theirs = resource("aws_route_table", body=local + egress, vpc_id=network.vpc_id)
    tofu.apply(theirs)
    ours, moves = twins.retyped(theirs), twins.moves(theirs)
    assert "local is what the VPC's own block has" in tofu.plan(ours, *moves, status=1)

    tofu.apply(ours.replace(local, ""), *moves)

    assert sandbox.writes == []
    table = tofu.state["route_table.it"]["id"]
    assert sandbox.truth.routes(table) == {ANYWHERE: network.nat_gateway_id}


@pytest.mark.slow
def test_moved_keeps_a_failover(tofu, sandbox, network, table):
    first, second = network.new_interface(), network.new_interface()
    body = "lifecycle { ignore_changes = [network_interface_id] }"
    route = {"route_table_id": table, "destination_cidr_block": ANYWHERE}
    theirs = resource("aws_route", "it", body, network_interface_id=first, **route)
    tofu.apply(theirs)
    by_hand(sandbox, table, ANYWHERE, second, "ReplaceRoute")

    tofu.apply(twins.retyped(theirs), *twins.moves(theirs))

    assert sandbox.writes == []
    assert tofu.state["route.it"]["network_interface_id"] == second
