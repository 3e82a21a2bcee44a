"""Each example runs as it is printed, and leaves the routes that its page says."""

import shlex
import subprocess
import sys
from io import BytesIO, TextIOWrapper
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from pulumi_routekeeper import Route, Tier, VpcRouting
from pulumi_routekeeper.plugin.pack_state import declared_routes
from pulumi_routekeeper.testing import LocalStack
from tests.cli.support import ANYWHERE, OFFICE, HandMade, Hub, by_hand, export
from tests.components.mocked import Deployed, generated
from tests.docs.pages import ROOT, runs
from tests.docs.support import filled, program, site
from tests.engine import aws_state
from tests.engine.support import fails_saying, without_idle_commands


def arguments(command):
    """Those of `routekeeper`, which ends the command."""
    words = shlex.split(command, comments=True)
    return words[words.index("routekeeper") + 1 :]


@runs(
    readme="README.md#use-it",
    resources="docs/reference.md#pulumi-resources",
    sets="docs/components.md#routes",
    segments="docs/hub.md#declare-the-segments",
)
@pytest.mark.real_engine
def test_routes_sets_and_a_hub(stack, sandbox, network, readme, resources, sets, segments):
    truth, it = sandbox.truth, site(sandbox, network)
    other = SimpleNamespace(
        table_id=sandbox.new_table(it.vpc_id),
        peering_id=it.peering_id,
        transit_gateway_id=network.transit_gateway_id,
        prefix_list_id=network.new_prefix_list(),
        transit_table_id=network.new_transit_table(),
        attachment_id=network.new_attachment(),
    )
    hub = Hub(sandbox, network, "apps", "tests", "egress")
    spokes = SimpleNamespace(transit_gateway_id=hub.id, **hub.attachments)

    stack.up(program((readme, it), (resources, it), (sets, other), (segments, spokes)))

    offices = {f"172.20.{number}.0/24": it.peering_id for number in range(40)}
    assert truth.routes(it.table_id) == {ANYWHERE: it.nat_a, **offices}
    assert truth.subnet_routes(it.private_a) == {ANYWHERE: it.nat_a, "10.9.0.0/16": it.peering_id}
    assert truth.routes(other.table_id) == {
        "172.20.0.0/16": it.peering_id,
        other.prefix_list_id: other.transit_gateway_id,
    }
    assert truth.routes(other.transit_table_id) == {
        "10.1.0.0/16": other.attachment_id,
        "10.0.0.0/8": "blackhole",
    }
    apps, tests, egress = ({hub.vpcs[name].cidr: to} for name, to in hub.attachments.items())
    assert hub.routes() == {
        "apps": apps | egress | {ANYWHERE: spokes.egress, "10.0.0.0/8": "blackhole"},
        "tests": egress,
        "egress": apps | tests,
    }


@pytest.mark.both_answers
@runs(
    tiers="docs/new-network.md#in-your-own-program",
    firewalls="docs/components.md#vpcrouting",
    adopting="docs/existing-vpc.md#or-go-straight-to-tiers",
)
def test_three_vpcs(stack, sandbox, tiers, firewalls, adopting):
    truth, networks = sandbox.truth, [sandbox.network() for _ in range(3)]
    new, edge, old = (site(sandbox, each) for each in networks)
    edge.firewall_a, edge.firewall_b = networks[1].new_endpoint(), networks[1].new_endpoint()
    by_hand(sandbox, truth.main_table(edge.vpc_id), OFFICE, edge.peering_id)
    # The NAT gateways' subnet is in use and in no tier, so it must not be on the main table.
    sandbox.act("AssociateRouteTable", SubnetId=networks[1].subnet_id, RouteTableId=edge.table_id)
    by_hand(sandbox, old.table_id, OFFICE, old.peering_id)
    for subnet in (old.private_a, old.private_b):
        sandbox.act("AssociateRouteTable", SubnetId=subnet, RouteTableId=old.table_id)

    outputs = stack.up(program((tiers, new), (firewalls, edge), (adopting, old))).outputs

    def routes(it, tier):
        return [truth.subnet_routes(getattr(it, f"{tier}_{zone}")) for zone in "ab"]

    peer = {"172.20.0.0/16": new.peering_id}
    assert routes(new, "public") == [{ANYWHERE: new.internet_gateway_id}] * 2
    assert routes(new, "private") == [{ANYWHERE: new.nat_a} | peer, {ANYWHERE: new.nat_b} | peer]
    assert routes(new, "data") == [{}, {}]
    assert outputs["private_subnets"].value == [new.private_a, new.private_b]

    tables = truth.associations(edge.vpc_id)
    internet = dict.fromkeys([ANYWHERE, "::/0"], edge.internet_gateway_id)
    assert routes(edge, "public") == [internet] * 2
    assert routes(edge, "private") == [{ANYWHERE: edge.firewall_a}, {ANYWHERE: edge.firewall_b}]
    assert routes(edge, "data") == [{}, {}]
    assert truth.propagating(tables[edge.private_a]) == {edge.vpn_gateway_id}
    assert truth.routes(tables[edge.internet_gateway_id]) == {
        "10.0.3.0/24": edge.firewall_a,
        "10.0.4.0/24": edge.firewall_b,
    }

    assert routes(old, "private") == [{ANYWHERE: old.nat_a, OFFICE: old.peering_id}] * 2
    assert set(truth.associations(old.vpc_id).values()) == {old.table_id}


@runs(error="docs/new-network.md#what-a-move-loses")
def test_the_error_of_a_loss(stack, sandbox, network, error):
    main, vpn = sandbox.truth.main_table(network.vpc_id), network.vpn_gateway_id
    subnet, nat = network.subnet_id, network.nat_gateway_id
    sandbox.act("EnableVgwRoutePropagation", RouteTableId=main, GatewayId=vpn)
    by_hand(sandbox, main, OFFICE, vpn, "LearnRoute")
    tiers = {"app": Tier(subnets={"a": subnet}, egress="nat")}
    ids = {"subnet-0a": subnet, "rtb-0m": main, "vgw-01": vpn, "nat-01": nat}

    with fails_saying(*filled(error, ids).splitlines()):
        stack.preview(
            lambda: VpcRouting("net", vpc_id=network.vpc_id, nat_gateway_ids=nat, tiers=tiers)
        )


@runs(examples="docs/new-network.md#from-config-alone")
@pytest.mark.real_engine
def test_the_root_stack(sandbox, network, tmp_path, examples):
    it, (config, diagram) = site(sandbox, network), examples
    ids = {"vpc-01": it.vpc_id, "igw-01": it.internet_gateway_id, "nat-01": it.nat_a}
    ids |= {"subnet-0p": it.public_a, "subnet-0a": it.private_a, "pcx-01": it.peering_id}
    root = without_idle_commands(LocalStack(sandbox, tmp_path, project=ROOT))
    root.configure(yaml.safe_load(filled(config, ids))["config"])

    outputs = root.up().outputs

    routes = sandbox.truth.subnet_routes
    assert routes(it.public_a) == {ANYWHERE: it.internet_gateway_id}
    assert routes(it.private_a) == {ANYWHERE: it.nat_a, "172.20.0.0/16": it.peering_id}
    assert outputs["diagram"].value == filled(diagram, ids).strip()


@runs(config="templates/transit-hub/README.md#configure-it")
def test_the_hub_template_under_mocks(tmp_path, config):
    given = {k.removeprefix("network:"): v for k, v in yaml.safe_load(config)["config"].items()}

    stack = Deployed(generated(ROOT / "templates/transit-hub", tmp_path), **given)

    packs, attachments = stack.all(":PackedRoutes"), stack.all(":VpcAttachment")
    for segment in ("production", "development", "shared"):
        assert {
            way.destination: way.target for way in declared_routes(packs[f"hub[{segment}]-routes"])
        } == {
            ANYWHERE: attachments["egress"]["id"],
            "10.0.0.0/8": "blackhole",
        }


@runs(session="docs/existing-vpc.md#1-see-where-traffic-goes")
def test_the_trace(routekeeper, sandbox, network, table, session):
    ids = {"subnet-0a": network.new_subnet(), "rtb-0a": table, "nat-01": network.nat_gateway_id}
    ids |= {"subnet-0p": network.subnet_id, "igw-01": network.internet_gateway_id}
    ids["rtb-0m"] = sandbox.truth.main_table(network.vpc_id)
    by_hand(sandbox, table, ANYWHERE, ids["nat-01"])
    by_hand(sandbox, ids["rtb-0m"], ANYWHERE, ids["igw-01"])
    sandbox.act("AssociateRouteTable", SubnetId=ids["subnet-0a"], RouteTableId=table)
    command, printed = filled(session, ids).split("\n", 1)

    assert routekeeper(*arguments(command)).out == printed


@pytest.mark.both_answers
@runs(commands="docs/existing-vpc.md#2-adopt-it")
def test_adopting_on_pulumi(routekeeper, stack, sandbox, network, tmp_path, monkeypatch, commands):
    vpc = HandMade(sandbox, network)
    before, since = vpc.routes(), len(sandbox.history)
    command, _ = filled(commands, {"vpc-01": vpc.vpc}).splitlines()
    monkeypatch.chdir(tmp_path)

    routekeeper(*arguments(command))
    stack.up(lambda: exec(Path("__main__.py").read_text(), {}))

    assert (vpc.routes(), vpc.changes(since)) == (before, [])
    assert "routekeeper:owner" in sandbox.truth.tags(vpc.app)


@pytest.mark.both_answers
@runs(commands="docs/existing-vpc.md#2-adopt-it")
def test_adopting_on_terraform(routekeeper, tofu, sandbox, network, monkeypatch, commands):
    vpc = HandMade(sandbox, network)
    before, since = vpc.routes(), len(sandbox.history)
    _, command = filled(commands, {"vpc-01": vpc.vpc}).splitlines()
    monkeypatch.chdir(tofu.folder)

    routekeeper(*arguments(command))
    tofu.apply()

    assert (vpc.routes(), vpc.changes(since)) == (before, [])
    assert vpc.app in [each["id"] for each in tofu.state.values()]


@runs(session="docs/audit.md#run-it", workflow="docs/audit.md#on-a-schedule")
def test_the_audit(
    routekeeper, stack, sandbox, network, table, tmp_path, monkeypatch, session, workflow
):
    ids = {"rtb-0a": table, "pcx-01": network.peering_id, "vgw-01": network.vpn_gateway_id}
    stack.up(
        lambda: Route("office", route_table_id=table, destination=OFFICE, target=ids["vgw-01"])
    )
    by_hand(sandbox, table, "192.168.7.0/24", ids["pcx-01"])
    state = export(stack, tmp_path / "state.json").read_bytes()
    command, printed = filled(session, ids).split("\n", 1)
    monkeypatch.chdir(tmp_path)

    def piped_to(command, status):
        monkeypatch.setattr(sys, "stdin", TextIOWrapper(BytesIO(state)))
        return routekeeper(*arguments(command), status=status).out

    # The route is young, which adds a note.
    assert set(printed.splitlines()) <= set(piped_to(command, status=1).splitlines())

    step = yaml.safe_load(workflow)["jobs"]["audit"]["steps"][-1]["run"]
    Path("accepted.txt").write_text(printed.split("accept ")[1].split()[0])
    assert piped_to(step, status=0).startswith("No findings, and 1 accepted.")


@runs(
    swap="docs/move-from-pulumi-aws.md#swap-the-class",
    component="docs/move-from-pulumi-aws.md#into-a-component",
)
def test_moving_from_pulumi_aws(stack, sandbox, swap, component):
    single, tier = (site(sandbox, sandbox.network()) for _ in range(2))
    deployed = aws_state.AwsState()
    for name, it in {"nat": single, "private-egress": tier}.items():
        by_hand(sandbox, it.table_id, ANYWHERE, it.nat_a)
        way = {"destinationCidrBlock": ANYWHERE, "natGatewayId": it.nat_a}
        deployed.resource(aws_state.ROUTE, name, f"r-{name}", {"routeTableId": it.table_id, **way})
    deployed.resource(aws_state.TABLE, "private-table", tier.table_id, {"vpcId": tier.vpc_id})
    made = sandbox.act("AssociateRouteTable", SubnetId=tier.private_a, RouteTableId=tier.table_id)
    inputs = {"routeTableId": tier.table_id, "subnetId": tier.private_a}
    deployed.resource(aws_state.ASSOCIATION, "private-a", made["AssociationId"], inputs)
    deployed.load_into(stack)

    changes = stack.up(program((swap, single), (component, tier))).summary.resource_changes

    assert (changes["update"], changes.keys()) == (4, {"same", "update", "create"})
    assert sandbox.writes == ["CreateTags"]
    assert sandbox.truth.routes(single.table_id) == {ANYWHERE: single.nat_a}
    assert sandbox.truth.subnet_routes(tier.private_a) == {ANYWHERE: tier.nat_a}


@runs(deploying="docs/testing.md#deploy-it-under-lag", tracing="docs/testing.md#trace-a-layout")
def test_a_modules_tests_pass(tmp_path, deploying, tracing):
    conftest, test = deploying
    for name, text in {"conftest": conftest, "test_deploy": test, "test_trace": tracing}.items():
        (tmp_path / f"{name}.py").write_text(text)

    done = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True
    )

    assert " 2 passed" in done.stdout, done.stdout


@runs(replay="docs/simulation.md#replaying-a-failure")
def test_a_history_replays(capsys, replay):
    exec(replay, {})

    assert "Call(action=" in capsys.readouterr().out
