"""One of each resource that has a twin in the AWS provider, and the edits that move them."""

import json
import re

from tests.terraform import manual
from tests.terraform.workspace import block

ANYWHERE, OFFICE, PEER = "0.0.0.0/0", "192.168.0.0/16", "172.20.0.0/16"
_MORE = """
resource "aws_route" "appliance" {
  route_table_id              = aws_route_table.private.id
  destination_ipv6_cidr_block = "::/0"
  network_interface_id        = var.interface_id
}
resource "aws_vpn_gateway_route_propagation" "office" {
  route_table_id = aws_route_table.private.id
  vpn_gateway_id = var.vpn_gateway_id
}
resource "aws_vpc_endpoint_route_table_association" "s3" {
  route_table_id  = aws_route_table.private.id
  vpc_endpoint_id = var.endpoint_id
}

resource "aws_route_table" "blocks" {
  vpc_id           = var.vpc_id
  propagating_vgws = [var.vpn_gateway_id]
  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = var.internet_gateway_id
  }
  route {
    destination_prefix_list_id = var.prefix_list_id
    vpc_peering_connection_id  = var.peering_id
  }
}
resource "aws_main_route_table_association" "main" {
  vpc_id         = var.vpc_id
  route_table_id = aws_route_table.blocks.id
}
resource "aws_route_table" "list" {
  vpc_id = var.vpc_id
  tags   = { Team = "edge" }
  route = [{
    cidr_block = "192.168.0.0/16", ipv6_cidr_block = null, destination_prefix_list_id = ""
    vpc_peering_connection_id = var.peering_id, gateway_id = "", nat_gateway_id = ""
    carrier_gateway_id = "", core_network_arn = "", egress_only_gateway_id = ""
    local_gateway_id = null, network_interface_id = null
    transit_gateway_id = null, vpc_endpoint_id = null
  }]
}

resource "aws_ec2_transit_gateway_route_table" "hub" {
  transit_gateway_id = var.transit_gateway_id
  tags               = { Name = "hub" }
}
resource "aws_ec2_transit_gateway_route_table_association" "spoke" {
  transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.hub.id
  transit_gateway_attachment_id  = var.attachment_id
}
resource "aws_ec2_transit_gateway_route_table_propagation" "spoke" {
  transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.hub.id
  transit_gateway_attachment_id  = var.attachment_id
}
resource "aws_ec2_transit_gateway_route" "egress" {
  transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.hub.id
  destination_cidr_block         = "0.0.0.0/0"
  transit_gateway_attachment_id  = var.attachment_id
}
resource "aws_ec2_transit_gateway_prefix_list_reference" "dropped" {
  transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.hub.id
  prefix_list_id                 = var.prefix_list_id
  blackhole                      = true
}

output "twins" {
  value = {
    tables = [
      for it in [aws_route_table.private, aws_route_table.list] :
      [it.id, it.arn, it.owner_id, it.tags_all]
    ]
    routes = [
      for it in [aws_route.egress, aws_route.appliance] :
      [it.origin, it.state, it.instance_id, it.instance_owner_id]
    ]
    hub = [
      for it in [aws_ec2_transit_gateway_route_table.hub] :
      [it.arn, it.tags_all, it.default_association_route_table, it.default_propagation_route_table]
    ]
    spoke = [
      aws_ec2_transit_gateway_route_table_association.spoke.resource_id,
      aws_ec2_transit_gateway_route_table_propagation.spoke.resource_type,
    ]
    original   = aws_main_route_table_association.main.original_route_table_id
    list_owner = aws_ec2_transit_gateway_prefix_list_reference.dropped.prefix_list_owner_id
  }
}
"""
_TRANSIT_LINK = "{transit_gateway_route_table_id}_{transit_gateway_attachment_id}"
_IMPORT_IDS = {
    "route_table": "{id}",
    "route": "{route_table_id}_{destination_cidr_block}{destination_ipv6_cidr_block}",
    "route_table_association": "{subnet_id}/{route_table_id}",
    "main_route_table_association": "{vpc_id}/{route_table_id}",
    "vpn_gateway_route_propagation": "{vpn_gateway_id}_{route_table_id}",
    "vpc_endpoint_route_table_association": "{vpc_endpoint_id}/{route_table_id}",
    "transit_gateway_route_table": "{id}",
    "transit_gateway_route": "{transit_gateway_route_table_id}_{destination_cidr_block}",
    "transit_gateway_prefix_list_reference": "{transit_gateway_route_table_id}_{prefix_list_id}",
    "transit_gateway_route_table_association": _TRANSIT_LINK,
    "transit_gateway_route_table_propagation": _TRANSIT_LINK,
}


def retyped(text):
    return re.sub(r"\baws_(ec2_)?", "routekeeper_", text)


def addresses(text):
    return [".".join(each) for each in re.findall(r'resource "(\w+)" "(\w+)"', text)]


def moves(text):
    return [block("moved", f"from = {each}\nto = {retyped(each)}") for each in addresses(text)]


def removals(text):
    keep = "lifecycle { destroy = false }"
    return [block("removed", f"from = {each}\n{keep}") for each in addresses(text)]


def import_id(address, our_state):
    short = retyped(address).removeprefix("routekeeper_")
    attributes = {name: value or "" for name, value in our_state[short].items()}
    return _IMPORT_IDS[short.partition(".")[0]].format(**attributes)


def imported(address, identifier):
    return block("import", f"to = {address}", id=identifier)


def declare_variables(tofu, **values):
    declared = (block(f'variable "{name}"', default=value) for name, value in values.items())
    (tofu.folder / "variables.tf").write_text("".join(declared))


def outputs(tofu):
    return json.loads((tofu.folder / "terraform.tfstate").read_text())["outputs"]


THEIRS = manual.AWS_ROUTING + _MORE
METADATA = retyped(THEIRS)
# The manual's own text for its part.
MOVED = "\n".join([manual.MOVED_ROUTING, retyped(_MORE), *moves(_MORE)])


class Site:
    """What those resources refer to."""

    def __init__(self, tofu, sandbox, network):
        self._truth, self._network = sandbox.truth, network
        self._on_main = network.new_subnet()
        self.first_main_table = sandbox.truth.main_table(network.vpc_id)
        gateway = network.new_transit_gateway(default_tables=False)
        given = ["vpc", "subnet", "nat_gateway", "internet_gateway", "vpn_gateway", "peering"]
        self.ids = {f"{name}_id": getattr(network, f"{name}_id") for name in given} | {
            "interface_id": network.new_interface(),
            "endpoint_id": network.new_gateway_endpoint(),
            "prefix_list_id": network.new_prefix_list("172.30.0.0/16"),
            "transit_gateway_id": gateway,
            "attachment_id": network.attach(gateway),
        }
        declare_variables(tofu, **self.ids)

    def assert_routed(self):
        truth, network, ids = self._truth, self._network, self.ids
        private = truth.subnet_routes(network.subnet_id)
        [service] = private.keys() - {ANYWHERE, "::/0"}
        assert private == {
            ANYWHERE: network.nat_gateway_id,
            "::/0": ids["interface_id"],
            service: ids["endpoint_id"],
        }
        assert truth.subnet_routes(self._on_main) == {
            ANYWHERE: network.internet_gateway_id,
            ids["prefix_list_id"]: network.peering_id,
        }
        assert {OFFICE: network.peering_id} in map(truth.routes, truth.tables(network.vpc_id))
        own_table = truth.associations(network.vpc_id)[network.subnet_id]
        for table in (own_table, truth.main_table(network.vpc_id)):
            assert truth.propagating(table) == {network.vpn_gateway_id}
        assert truth.attachment_routes(ids["attachment_id"]) == {
            ANYWHERE: ids["attachment_id"],
            network.cidr: ids["attachment_id"],
            ids["prefix_list_id"]: "blackhole",
        }
