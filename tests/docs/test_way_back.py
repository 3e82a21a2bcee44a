"""From Routekeeper back to pulumi-aws: the real engine and classes, and a stand-in plugin."""

import inspect
import re
from operator import attrgetter

import pulumi_aws as aws
import pytest
from pulumi import ResourceOptions

import pulumi_routekeeper as ours
from tests.cli.support import ANYWHERE, OFFICE, Hub, by_hand
from tests.docs import aws_plugin
from tests.docs.pages import ROOT, runs
from tests.docs.support import program, site
from tests.engine import aws_state
from tests.test_parity import PAIRS

pytestmark = pytest.mark.real_engine

PAGE = "docs/move-from-pulumi-aws.md"
RETAINED = "ResourceOptions(retain_on_delete=True)"
the_two_steps = runs(retaining=f"{PAGE}#1-retain", importing=f"{PAGE}#2-import")


@pytest.fixture
def stack(stack, sandbox):
    with aws_plugin.attached(stack, sandbox):
        yield stack


def deploy_unretained(stack, sandbox, network, code):
    it = site(sandbox, network)
    assert RETAINED in code
    stack.up(program((code.replace(RETAINED, "None"), it)))
    it.table_id = sandbox.truth.associations(it.vpc_id)[it.private_a]
    return it


def changes(sandbox, since):
    return {(change.kind, change.key) for change in sandbox.history[since:]}


@the_two_steps
def test_a_packed_vpc_goes_back_and_only_our_tag_changes(
    stack, sandbox, network, retaining, importing
):
    it = deploy_unretained(stack, sandbox, network, retaining)
    since = len(sandbox.history)
    sandbox.calls.clear()

    stack.up(program((retaining, it)), refresh=True)
    done = stack.up(program((importing, it)))

    assert sandbox.writes == []
    assert changes(sandbox, since) == {("tag", "routekeeper:owner")}
    assert sandbox.truth.subnet_routes(it.private_a) == {ANYWHERE: it.nat_a}
    assert done.summary.resource_changes["import"] == 3
    assert stack.resources == {}


@the_two_steps
@pytest.mark.slow
def test_without_the_first_step_the_routing_is_deleted(
    stack, sandbox, network, retaining, importing
):
    it = deploy_unretained(stack, sandbox, network, retaining)

    stack.up(program((importing, it)))

    assert sandbox.truth.subnet_routes(it.private_a) == {}


@pytest.mark.slow
def test_a_route_goes_there_changes_and_goes_back_under_one_name(stack, sandbox, network):
    it, deployed = site(sandbox, network), aws_state.AwsState()
    slot = {"route_table_id": it.table_id, "destination_cidr_block": ANYWHERE}
    by_hand(sandbox, it.table_id, ANYWHERE, it.nat_a)
    inputs = {"routeTableId": it.table_id, "destinationCidrBlock": ANYWHERE}
    deployed.resource(aws_state.ROUTE, "nat", "r-1", inputs | {"natGatewayId": it.nat_a})
    deployed.load_into(stack)

    def route(cls, target, **opts):
        return lambda: cls("nat", ResourceOptions(**opts), nat_gateway_id=target, **slot)

    stack.up(route(ours.Route, it.nat_a))
    stack.up(route(ours.Route, it.nat_b, retain_on_delete=True), refresh=True)
    done = stack.up(route(aws.ec2.Route, it.nat_b, import_=f"{it.table_id}_{ANYWHERE}"))

    assert sandbox.writes == ["ReplaceRoute"]
    assert sandbox.truth.routes(it.table_id) == {ANYWHERE: it.nat_b}
    assert done.summary.resource_changes == {"same": 1, "import": 1, "delete": 1}


@pytest.mark.parametrize("packed", [True, False], ids=["packed", "unpacked"])
@pytest.mark.slow
def test_every_kind_goes_back(stack, sandbox, network, packed):
    truth, it, hub = sandbox.truth, site(sandbox, network), Hub(sandbox, network, "apps")
    apps, s3 = hub.attachments["apps"], network.new_gateway_endpoint()
    offices = network.new_prefix_list(OFFICE)

    def with_routekeeper(opts):
        inline = [{"cidr_block": ANYWHERE, "nat_gateway_id": it.nat_a}]
        table = ours.RouteTable(
            "main", opts, vpc_id=it.vpc_id, routes=inline, propagating_vgws=[it.vpn_gateway_id]
        )
        in_table = {"route_table_id": table.id}
        ours.MainRouteTableAssociation("main", opts, vpc_id=it.vpc_id, **in_table)
        ours.RouteTableAssociation("a", opts, subnet_id=it.private_a, **in_table)
        ours.VpcEndpointRouteTableAssociation("s3", opts, vpc_endpoint_id=s3, **in_table)
        ours.Route("lab", opts, destination="10.9.0.0/16", target=it.peering_id, **in_table)
        ours.Routes("peers", opts, routes={OFFICE: it.peering_id}, packed=packed, **in_table)
        routes = {ANYWHERE: apps, offices: apps}
        prod = ours.Segment(attachments={"apps": apps}, propagate_from=["prod"], routes=routes)
        ours.TransitGatewayRouting(
            "hub", opts, transit_gateway_id=hub.id, segments={"prod": prod}, packed=packed
        )

    def with_pulumi_aws(*, importing):
        def declare(cls, name, import_id, **arguments):
            cls(name, ResourceOptions(import_=import_id if importing else None), **arguments)

        ec2, transit = aws.ec2, aws.ec2transitgateway
        vpc = {"vpc_id": it.vpc_id, "propagating_vgws": [it.vpn_gateway_id], "tags": {}}
        declare(ec2.RouteTable, "main", main, **vpc)
        for name, block, way in [
            ("nat", ANYWHERE, {"nat_gateway_id": it.nat_a}),
            ("lab", "10.9.0.0/16", {"vpc_peering_connection_id": it.peering_id}),
            ("office", OFFICE, {"vpc_peering_connection_id": it.peering_id}),
        ]:
            way |= {"route_table_id": main, "destination_cidr_block": block}
            declare(ec2.Route, name, f"{main}_{block}", **way)
        for cls, name, argument, user in [
            (ec2.RouteTableAssociation, "a", "subnet_id", it.private_a),
            (ec2.VpcEndpointRouteTableAssociation, "s3", "vpc_endpoint_id", s3),
        ]:
            declare(cls, name, f"{user}/{main}", route_table_id=main, **{argument: user})
        gateway = {"transit_gateway_id": hub.id, "tags": {"Name": "hub-prod"}}
        declare(transit.RouteTable, "prod", prod, **gateway)
        link = {"transit_gateway_route_table_id": prod, "transit_gateway_attachment_id": apps}
        for cls, key, more in [
            (transit.Route, ANYWHERE, {"destination_cidr_block": ANYWHERE}),
            (transit.PrefixListReference, offices, {"prefix_list_id": offices}),
            (transit.RouteTableAssociation, apps, {}),
            (transit.RouteTablePropagation, apps, {}),
        ]:
            declare(cls, "prod", f"{prod}_{key}", **link, **more)

    stack.up(lambda: with_routekeeper(None))
    main, prod = truth.main_table(it.vpc_id), truth.transit_table_of(apps)
    before, since = (truth.routes(main), hub.routes()), len(sandbox.history)
    sandbox.calls.clear()

    stack.up(lambda: with_routekeeper(ResourceOptions(retain_on_delete=True)), refresh=True)
    preview = stack.preview(lambda: with_pulumi_aws(importing=True)).stdout
    stack.up()
    stack.up(lambda: with_pulumi_aws(importing=False), expect_no_changes=True)

    unmarked = re.findall(r"routekeeper:\w+ (\S+) delete\b(?!\[retain\])", preview)
    markers = ["hub[prod]-routes-written", "peers-routes-written"] * packed
    assert set(unmarked) == {f"main-{ANYWHERE}", f"main-{it.vpn_gateway_id}", *markers}
    assert sandbox.writes == []
    assert changes(sandbox, since) == {
        ("tag", f"routekeeper:{name}") for name in ("owner", "probe", "original-main-table")
    }
    assert (truth.routes(truth.main_table(it.vpc_id)), hub.routes()) == before
    assert stack.resources == {}


def test_the_import_ids_are_those_that_pulumi_aws_documents():
    rows = re.findall(r"^\| `(ec2\w*\.\w+)` \| (?:`(.+?)`|None)", (ROOT / PAGE).read_text(), re.M)
    listed = {attrgetter(name)(aws): import_id for name, import_id in rows}

    def shape(import_id):
        return re.sub(r"-[0-9a-fA-F]+(?=$|[_/])|[\d.]+/\d+", "*", import_id)

    assert listed.keys() == {theirs for theirs, _ in PAIRS}
    for cls, import_id in listed.items():
        documented = re.findall(r"pulumi import \S+ \S+ (\S+)", inspect.getsource(cls))
        assert shape(import_id) in ([*map(shape, documented)] or [""]), cls
