"""A subnet keeps its way out at every moment, though Terraform deletes before it moves."""

import json
from functools import partial

import pytest

from tests.terraform.workspace import block, provider, resource

ANYWHERE = "0.0.0.0/0"
LATE = "${terraform_data.it.output}"
pytestmark = pytest.mark.both_engines


class Module:
    """Tables with a default route each, and two subnets spread over them."""

    def __init__(self, sandbox, network):
        self._sandbox, self._network, self.nat = sandbox, network, network.nat_gateway_id
        self.subnets = [network.new_subnet(), network.new_subnet()]
        self.gaps = []

    def blocks(self, count, name="it", style="route"):
        table, inline = f"${{routekeeper_route_table.{name}[count.index].id}}", ""
        in_each = {"count": count, "route_table_id": table}
        routing = {
            "route": resource("route", name, destination=ANYWHERE, target=self.nat, **in_each),
            "routes": resource("routes", name, routes={ANYWHERE: self.nat}, **in_each),
        }.get(style, "")
        if style == "inline":
            inline = f'route {{\ncidr_block = "{ANYWHERE}"\ntarget = "{self.nat}"\n}}'
        association = f"""subnet_id = {json.dumps(self.subnets)}[count.index]
            route_table_id = element(routekeeper_route_table.{name}[*].id, count.index)
            depends_on = [{f"routekeeper_{style}.{name}" if routing else ""}]"""
        return (
            resource("route_table", name, inline, count=count, vpc_id=self._network.vpc_id),
            routing,
            resource("route_table_association", body=association, count=2),
        )

    def watch(self):
        self._sandbox.after_call = lambda call: self.is_routed or self.gaps.append(call.action)

    @property
    def is_routed(self):
        routes = map(self._sandbox.truth.subnet_routes, self.subnets)
        return all(each == {ANYWHERE: self.nat} for each in routes)

    @property
    def tables(self):
        return len(self._sandbox.truth.tables(self._network.vpc_id)) - 1


@pytest.fixture
def module(sandbox, network):
    return Module(sandbox, network)


@pytest.mark.parametrize("style", ["route", "routes", "inline"])
def test_tables_are_dropped_renamed_and_replaced_under_their_subnets(tofu, module, style):
    tofu.apply(*module.blocks(2, style=style))
    module.watch()

    tofu.apply(*module.blocks(1, style=style))
    assert (module.gaps, module.tables) == ([], 1)
    tofu.apply(*module.blocks(1, "new", style))
    assert (module.gaps, module.tables) == ([], 1)
    tofu.apply(options=["-replace=routekeeper_route_table.new[0]"])
    assert (module.gaps, module.tables) == ([], 1)
    tofu.plan(status=0)


def test_a_tainted_table_is_replaced_under_its_subnets(tofu, module):
    tofu.apply(*module.blocks(1))
    module.watch()
    tofu.run("taint", "routekeeper_route_table.it[0]")

    tofu.apply()

    assert (module.gaps, module.tables) == ([], 1)


def test_an_apply_without_its_plans_notes_keeps_the_table_until_the_next(tofu, module):
    tofu.apply(*module.blocks(2))
    module.watch()

    assert "lacks the notes" in tofu.apply_elsewhere(*module.blocks(1), status=1)
    assert (module.gaps, module.tables) == ([], 2)

    tofu.apply()
    assert (module.gaps, module.tables) == ([], 1)


def test_the_apply_after_a_failed_move_deletes_the_table(tofu, sandbox, module):
    tofu.apply(*module.blocks(2))
    module.watch()
    sandbox.obstruct("ReplaceRouteTableAssociation", "UnauthorizedOperation")
    tofu.apply(*module.blocks(1), status=1)
    sandbox.obstruct("ReplaceRouteTableAssociation", "", seconds=0)

    tofu.apply()

    assert (module.gaps, module.tables) == ([], 1)


def test_a_strangers_subnet_keeps_its_routes_through_a_destroy(tofu, sandbox, network, module):
    tofu.apply(provider(timeout_seconds=1), *module.blocks(1))
    table, stranger = tofu.state["route_table.it[0]"]["id"], network.new_subnet()
    made = sandbox.act("AssociateRouteTable", RouteTableId=table, SubnetId=stranger)

    assert f"{stranger} uses it" in tofu.destroy(status=1)
    assert "DeleteRoute" not in sandbox.writes
    assert list(tofu.state["route_table.it[0]"]["records"]) == [f"{table}_{ANYWHERE}"]

    sandbox.act("DisassociateRouteTable", AssociationId=made["AssociationId"])
    tofu.destroy()
    assert module.tables == 0


def test_a_plan_warns_of_each_blackhole(tofu, sandbox, network, table):
    nat, blocks = network.nat_gateway_id, [ANYWHERE, "10.8.0.0/16", "10.9.0.0/16"]
    tofu.apply(
        resource("route", route_table_id=table, destination=blocks[0], target=nat),
        resource("routes", route_table_id=table, routes=dict.fromkeys(blocks[1:], nat)),
    )
    sandbox.ec2.delete_nat_gateway(NatGatewayId=nat)

    planned = tofu.plan(status=0)

    assert all(f"The route {each} in {table} is a blackhole" in planned for each in blocks)


def late(run, value):
    """A value that is the same in each run, though no plan knows it."""
    return resource("terraform_data", input=value, triggers_replace=run)


def test_a_main_table_stays_while_its_vpc_is_unknown(tofu, sandbox, network, table):
    main = resource(
        "main_route_table_association", vpc_id="${terraform_data.it.output}", route_table_id=table
    )
    tofu.apply(late(1, network.vpc_id), main)

    tofu.apply(late(2, network.vpc_id), main)

    assert sandbox.writes == []


def test_a_plan_warns_of_a_replacement_that_it_cannot_see_through(tofu, network, table):
    offices, to_nat = network.new_prefix_list("192.168.0.0/16"), {"target": network.nat_gateway_id}
    route = resource("route", destination=LATE, route_table_id=table, **to_nat)
    assert "has a gap" not in tofu.apply(late(1, offices), route)

    assert "has a gap" in tofu.plan(late(2, offices), route, status=2)


def test_ids_that_the_plan_does_not_know_cost_a_write_only_if_they_change(tofu, sandbox, network):
    gateway = network.new_transit_gateway(default_tables=False)
    made = sandbox.act("CreateTransitGatewayRouteTable", TransitGatewayId=gateway)
    hub_table = made["TransitGatewayRouteTable"]["TransitGatewayRouteTableId"]
    first, second = (
        {
            "table": sandbox.new_table(network.vpc_id),
            "subnet": network.new_subnet(),
            "hub_table": hub_table,
            "attachment": sandbox.network(block).attach(gateway),
        }
        for block in ("10.1", "10.2")
    )
    ids = {name: f"${{terraform_data.it.output.{name}}}" for name in first}
    pair = {
        "transit_gateway_route_table_id": ids["hub_table"],
        "transit_gateway_attachment_id": ids["attachment"],
    }
    in_table, nat = {"route_table_id": ids["table"]}, network.nat_gateway_id
    after_the_subnet = "depends_on = [routekeeper_route_table_association.it]"
    routing = [
        resource("route", body=after_the_subnet, destination=ANYWHERE, target=nat, **in_table),
        resource("route_table_association", subnet_id=ids["subnet"], **in_table),
        resource("transit_gateway_route", destination_cidr_block=ANYWHERE, **pair),
        resource("transit_gateway_route_table_association", **pair),
        resource("transit_gateway_route_table_propagation", **pair),
    ]
    tofu.apply(late(1, first), *routing)

    tofu.apply(late(2, first), *routing)
    assert sandbox.writes == []

    tofu.apply(late(3, second), *routing)
    truth = sandbox.truth
    assert truth.associations(network.vpc_id) == {second["subnet"]: second["table"]}
    assert [truth.routes(each["table"]) for each in (first, second)] == [{}, {ANYWHERE: nat}]
    assert [truth.transit_table_of(each["attachment"]) for each in (first, second)] == [
        None,
        hub_table,
    ]
    assert truth.propagating(hub_table) == {second["attachment"]}
    tofu.plan(status=0)


@pytest.mark.parametrize("style", ["route", "routes"])
def test_subnets_with_no_depends_on_stay_off_a_table_whose_route_fails(
    tofu, sandbox, module, style
):
    tofu.apply(*module.blocks(1, style=style))
    module.watch()
    *routing, association = module.blocks(1, "new", style)
    association = association.replace(f"[routekeeper_{style}.new]", "[]")
    sandbox.obstruct("CreateRoute", "UnauthorizedOperation")

    assert "stays where it is" in tofu.apply(*routing, association, status=1)
    assert module.gaps == []

    sandbox.obstruct("CreateRoute", "", seconds=0)
    tofu.apply()
    assert (module.gaps, module.tables) == ([], 1)


def test_an_apply_that_stops_after_an_early_move_is_finished_by_the_next(
    tofu, sandbox, network, module
):
    settled = provider(settle_seconds=0)
    tofu.apply(settled, *module.blocks(2))
    module.watch()
    sandbox.obstruct("DeleteRouteTable", "UnauthorizedOperation")
    tofu.apply(settled, *module.blocks(1), status=1)
    assert "ReplaceRouteTableAssociation" in sandbox.writes
    sandbox.obstruct("DeleteRouteTable", "", seconds=0)

    tofu.apply()
    assert (module.gaps, module.tables) == ([], 1)

    tofu.destroy()
    assert (sandbox.truth.associations(network.vpc_id), module.tables) == ({}, 0)


def test_a_plan_warns_that_a_default_tables_resource_follows_the_main_table(tofu, network, table):
    main = resource("main_route_table_association", vpc_id=network.vpc_id, route_table_id=table)

    assert "aws_default_route_table" in tofu.plan(main, status=2)
    tofu.apply()
    assert "aws_default_route_table" not in tofu.plan(status=0)


def test_an_unknown_subnet_changes_table_under_create_before_destroy(tofu, sandbox, network, table):
    def blocks(run, table_id):
        return late(run, network.subnet_id), resource(
            "route_table_association",
            body="lifecycle { create_before_destroy = true }",
            subnet_id="${terraform_data.it.output}",
            route_table_id=table_id,
        )

    tofu.apply(*blocks(1, sandbox.new_table(network.vpc_id)))

    tofu.apply(*blocks(2, table))

    assert sandbox.writes == ["ReplaceRouteTableAssociation"]
    assert sandbox.truth.associations(network.vpc_id)[network.subnet_id] == table


def test_a_deposed_table_that_its_replacement_adopted_stays(tofu, sandbox, network):
    body = "lifecycle { create_before_destroy = true }"
    own = resource("route_table", body=body, vpc_id=network.vpc_id, owner="it")
    tofu.apply(own)
    table = tofu.state["route_table.it"]["id"]
    in_table = {"route_table_id": "${routekeeper_route_table.it.id}"}
    failing = resource("routes", routes={ANYWHERE: network.nat_gateway_id}, **in_table)
    sandbox.obstruct("CreateRoute", "UnauthorizedOperation")
    tofu.apply(own, failing, options=["-replace=routekeeper_route_table.it"], status=1)

    assert "1 destroyed" in tofu.apply(own)

    assert tofu.state["route_table.it"]["id"] == table
    assert table in sandbox.truth.tables(network.vpc_id)


def test_a_move_does_not_look_at_an_old_table_that_is_still_declared(tofu, sandbox, network, table):
    def blocks(table_id):
        association = {"subnet_id": network.subnet_id, "route_table_id": table_id}
        own = resource("route_table", vpc_id=network.vpc_id)
        return own, resource("route_table_association", **association)

    tofu.apply(*blocks("${routekeeper_route_table.it.id}"))
    tofu.write(*blocks(table))
    tofu.run("plan", "-out=saved")

    tofu.run("apply", "saved")

    assert [call.action for call in sandbox.calls] == ["ReplaceRouteTableAssociation"]


def test_a_table_awaits_a_subnet_that_only_the_refresh_found_on_it(tofu, sandbox, network, table):
    subnet, settled = network.subnet_id, provider(settle_seconds=0)
    association = partial(
        resource, "route_table_association", subnet_id=subnet, route_table_id=table
    )
    own = resource("route_table", vpc_id=network.vpc_id)
    tofu.apply(settled, own, association(body="depends_on = [routekeeper_route_table.it]"))
    leaving = tofu.state["route_table.it"]["id"]
    made = tofu.state["route_table_association.it"]["association_id"]
    sandbox.act("ReplaceRouteTableAssociation", AssociationId=made, RouteTableId=leaving)

    assert f"{subnet} still uses {leaving}" in tofu.apply(settled, association())

    assert sandbox.truth.associations(network.vpc_id)[subnet] == table
    assert leaving not in sandbox.truth.tables(network.vpc_id)


def test_a_forgotten_association_still_uses_its_table(tofu, sandbox, module):
    tofu.apply(*module.blocks(1))
    forget = "from = routekeeper_route_table_association.it\nlifecycle { destroy = false }"

    tofu.apply(block("removed", forget), status=1)

    assert "DeleteRoute" not in sandbox.writes
    assert module.is_routed
