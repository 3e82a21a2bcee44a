"""A swap from pulumi-aws that no alias covers fails in the preview, and says what mends it."""

import json

import pulumi_aws as aws
import pytest
from pulumi import ComponentResource, ResourceOptions

import pulumi_routekeeper as ours
from pulumi_routekeeper import Route, Routes, RouteTable
from pulumi_routekeeper.plugin.aws_state import OWNED_TABLE_TYPES, SLOT_TYPES
from routekeeper.model.arguments import snake
from tests.docs.aws_plugin import attached
from tests.engine.aws_state import ROUTE, TABLE, AwsState
from tests.engine.support import ANYWHERE, fails_saying

IN_VPC, IN_HUB = {"routeTableId": "rtb-1"}, {"transitGatewayRouteTableId": "tgw-rtb-1"}
ATTACHED = IN_HUB | {"transitGatewayAttachmentId": "tgw-attach-1"}
INPUTS = {
    "Route": IN_VPC | {"destinationCidrBlock": ANYWHERE, "natGatewayId": "nat-1"},
    "RouteTableAssociation": IN_VPC | {"subnetId": "subnet-1"},
    "MainRouteTableAssociation": IN_VPC | {"vpcId": "vpc-1"},
    "VpnGatewayRoutePropagation": IN_VPC | {"vpnGatewayId": "vgw-1"},
    "VpcEndpointRouteTableAssociation": IN_VPC | {"vpcEndpointId": "vpce-1"},
    "TransitGatewayRoute": ATTACHED | {"destinationCidrBlock": ANYWHERE},
    "TransitGatewayPrefixListReference": ATTACHED | {"prefixListId": "pl-1"},
    "TransitGatewayRouteTableAssociation": ATTACHED,
    "TransitGatewayRouteTablePropagation": ATTACHED,
    "RouteTable": {"vpcId": "vpc-1"},
    "TransitGatewayRouteTable": {"transitGatewayId": "tgw-1"},
}
CLASSES = {type_: each.pulumi_type for type_, each in (SLOT_TYPES | OWNED_TABLE_TYPES).items()}
LISTED = {"cidrBlock": ANYWHERE, "natGatewayId": "nat-1"}


def deployed(stack, type_, id_, inputs, outputs=None):
    """Put one resource of pulumi-aws in state as "old", and return its URN."""
    state = AwsState()
    urn = state.resource(type_, "old", id_, inputs, outputs)
    state.load_into(stack)
    return urn


def alias_line(urn):
    return f'opts=ResourceOptions(aliases=["{urn}"])'


def route(name="new", **options):
    arguments = {"route_table_id": "rtb-1", "destination": ANYWHERE, "target": "nat-1"}
    return Route(name, arguments, ResourceOptions(**options))


@pytest.mark.parametrize("type_", CLASSES)
@pytest.mark.parametrize("change", ["name", "parent"])
def test_each_kind_is_refused_with_an_alias_that_works(stack, type_, change):
    inputs = INPUTS[CLASSES[type_]]
    urn = deployed(stack, type_, "tgw-rtb-1" if "transit" in type_ else "rtb-1", inputs)

    def program(aliases):
        parent = ComponentResource("a:b:C", "c") if change == "parent" else None
        getattr(ours, CLASSES[type_])(
            "new" if change == "name" else "old",
            {snake(name): value for name, value in inputs.items()},
            ResourceOptions(parent=parent, aliases=aliases),
        )

    with fails_saying("would delete", alias_line(urn), without=["Traceback"]):
        stack.preview(lambda: program([]))

    changes = stack.preview(lambda: program([urn])).change_summary
    assert (changes["update"], changes.get("delete"), changes.get("replace")) == (1, None, None)


@pytest.mark.real_engine
def test_the_real_engine_shows_both_kinds_of_refusal(stack, sandbox):
    state = AwsState()
    table = state.resource(TABLE, "old-table", "rtb-2", {"vpcId": "vpc-1"})
    old = state.resource(ROUTE, "old", "r-1", INPUTS["Route"])
    state.load_into(stack)

    with fails_saying(alias_line(old), without=["Traceback"]):
        stack.up(route)
    with fails_saying(alias_line(table), without=["Traceback", "could not reach"]):
        stack.preview(lambda: (route(aliases=[old]), RouteTable("table", vpc_id="vpc-1")))

    assert sandbox.calls == []


def test_routes_that_trade_names_are_refused(stack):
    state = AwsState()
    state.resource(ROUTE, "a", "r-1", INPUTS["Route"] | {"destinationCidrBlock": "10.9.0.0/16"})
    other = state.resource(ROUTE, "b", "r-2", INPUTS["Route"])
    state.load_into(stack)

    with fails_saying(alias_line(other)):
        stack.preview(lambda: route("a"))


def test_a_components_child_gets_its_child_alias(stack):
    urn = deployed(stack, ROUTE, "r-1", INPUTS["Route"])
    aliases, routes = {f"out-{ANYWHERE}": urn}, {ANYWHERE: "nat-1"}

    with fails_saying(f"child_aliases={json.dumps(aliases)}"):
        stack.preview(lambda: Routes("out", route_table_id="rtb-1", routes=routes))

    result = stack.preview(
        lambda: Routes("out", route_table_id="rtb-1", routes=routes, child_aliases=aliases)
    )
    assert "delete" not in result.change_summary


@pytest.mark.parametrize("into", ["a pack", "an inline route"])
def test_what_can_take_no_alias_gets_a_command(stack, into):
    state = AwsState()
    state.resource(TABLE, "t", "rtb-1", {"vpcId": "vpc-1"})
    urn = state.resource(ROUTE, "old", "r-1", INPUTS["Route"])
    state.load_into(stack)

    def program():
        if into == "a pack":
            Routes("out", route_table_id="rtb-1", routes={ANYWHERE: "nat-1"}, packed=True)
        RouteTable("t", vpc_id="vpc-1", routes=[] if into == "a pack" else [LISTED])

    with fails_saying(f"pulumi state delete {urn}"):
        stack.preview(program)


def test_an_adopted_table_is_refused_and_never_deleted(stack, sandbox, network, table):
    urn = deployed(stack, TABLE, table, {"vpcId": network.vpc_id})

    with fails_saying("which 'new' adopts", alias_line(urn)):
        stack.preview(lambda: RouteTable("new", vpc_id=network.vpc_id, adopt_id=table))
    # Once an update without a preview has stored the new table, no alias is followed.
    for _ in range(2):
        with fails_saying("which 'new' adopts", f"pulumi state delete {urn}"):
            stack.up()


def test_an_update_without_a_preview_stops_before_the_old_table_is_deleted(stack, network, table):
    deployed(stack, TABLE, table, {"vpcId": network.vpc_id})

    with fails_saying("has made 'new' in its place", "adopt_id"):
        stack.up(lambda: RouteTable("new", vpc_id=network.vpc_id))


def test_of_several_new_tables_the_one_with_the_same_tags_is_named(stack):
    urn = deployed(stack, TABLE, "rtb-1", {"vpcId": "vpc-1", "tags": {"Name": "b"}})

    with fails_saying(f"add to 'b': {alias_line(urn)}"):
        stack.preview(lambda: [RouteTable(n, vpc_id="vpc-1", tags={"Name": n}) for n in "abc"])


def test_a_table_may_go_while_another_vpc_gets_one(stack):
    deployed(stack, TABLE, "rtb-1", {"vpcId": "vpc-1"})

    assert stack.preview(lambda: RouteTable("new", vpc_id="vpc-2")).change_summary["delete"] == 1


def test_an_inline_route_does_not_go_with_its_table(stack):
    urn = deployed(stack, TABLE, "rtb-1", {"vpcId": "vpc-1", "routes": [LISTED]})

    with fails_saying(f"and with it the route {ANYWHERE} in rtb-1", alias_line(urn)):
        stack.preview(route)


@pytest.mark.real_engine
def test_an_inline_route_does_not_leave_a_table_that_stays(stack, sandbox):
    urn = deployed(stack, TABLE, "rtb-1", {"vpcId": "vpc-1", "routes": [LISTED]})

    def program(ignored):
        aws.ec2.RouteTable(
            "old", ResourceOptions(ignore_changes=ignored), vpc_id="vpc-1", routes=[]
        )
        route()
        RouteTable("another", vpc_id="vpc-1")

    with attached(stack, sandbox):
        with fails_saying('ignore_changes=["routes"]', without=[alias_line(urn)]):
            stack.preview(lambda: program([]))
        stack.preview(lambda: program(["routes"]))


def test_a_secret_of_the_old_resource_is_not_shown(stack):
    secret = {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270"}
    hidden = {"destinationCidrBlock": secret | {"plaintext": json.dumps(ANYWHERE)}}
    deployed(stack, ROUTE, "r-1", INPUTS["Route"], hidden)

    with fails_saying("the route [secret] in rtb-1", without=[ANYWHERE]):
        stack.preview(route)
