"""Reads a whole network into a snapshot. Nothing here writes."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from routekeeper.ec2.client import Ec2, Json
from routekeeper.ec2.kinds.prefix_list_reference import PrefixListReference
from routekeeper.ec2.kinds.route import seen_route
from routekeeper.ec2.kinds.transit_propagation import TransitPropagation
from routekeeper.ec2.kinds.transit_route import TransitRoute
from routekeeper.ec2.tables import Tables
from routekeeper.ec2.tables.base import PAGE_SIZE, tags_in
from routekeeper.ec2.tables.transit import ASSOCIATED
from routekeeper.ec2.tables.vpc import VpcTable
from routekeeper.model.secrets import shown
from routekeeper.model.snapshot import Attachment, Origin, Route, RouteTable, Snapshot, Subnet
from routekeeper.model.values import BLACKHOLE, as_sent, prefix_of
from routekeeper.timing.operation import Operation

_MOST_FILTER_VALUES = 200
_FIREWALL = "GatewayLoadBalancer"
_GONE = ("deleting", "deleted", "failed", "failing", "rejected", "rejecting")


class Observer:
    """Reads all the routing of a VPC or a transit gateway, whoever made it."""

    def __init__(self, ec2: Ec2, tables: Tables) -> None:
        self._ec2 = ec2
        self._transit_tables = tables.transit
        self._routes = TransitRoute(ec2, tables)
        self._references = PrefixListReference(ec2, tables)
        self._propagations = TransitPropagation(ec2, tables)

    def vpc(self, vpc_id: str, op: Operation) -> Snapshot:
        """Read a VPC's tables, in one paged call."""
        return Snapshot({table.id: table for table in self.tables("vpc-id", [vpc_id], op)})

    def tables(self, name: str, values: Collection[str], op: Operation) -> Iterator[RouteTable]:
        """Yield the VPC tables that match the filter `name` with any of `values`."""
        for each in self._describe("DescribeRouteTables", name, values, op):
            table = VpcTable(each)
            # A filtered route is one that EC2 lists and does not use.
            routes = [
                seen_route(route)
                for route in each.get("Routes", ())
                if route["State"] != "filtered"
            ]
            users = frozenset(table.users)
            sources = frozenset(table.propagating | table.endpoints)
            yield RouteTable(table.id, table.parent_id, routes, users, sources, table.tags)

    def gateway_of(self, table_id: str, op: Operation) -> str | None:
        """Return the transit gateway of a table, or None if the read does not show the table."""
        found = self._transit_tables.find("transit-gateway-route-table-id", table_id, op)
        return found[0].parent_id if found else None

    def gateway_outline(self, gateway_id: str, op: Operation) -> Snapshot:
        """Read a transit gateway's attachments and tables, but not the routes in the tables."""
        name = "transit-gateway-id"
        attachments: dict[str, Attachment] = {}
        users: dict[str, set[str]] = {}
        for each in self._describe("DescribeTransitGatewayAttachments", name, [gateway_id], op):
            if each["State"] in _GONE:
                continue
            attachment = _attachment(each)
            attachments[attachment.id] = attachment
            association = each.get("Association", {})
            table_id = association.get("TransitGatewayRouteTableId")
            if table_id and association.get("State") in ASSOCIATED:
                users.setdefault(table_id, set()).add(attachment.id)
        tables = {
            table.id: RouteTable(
                table.id,
                gateway_id,
                users=frozenset(users.get(table.id, ())),
                tags=table.tags,
                is_default=bool(table.flags),
            )
            for table in self._transit_tables.find(name, gateway_id, op)
        }
        return Snapshot(tables, attachments=attachments)

    def with_routes(
        self, table: RouteTable, op: Operation, expected: Collection[str] = ()
    ) -> RouteTable:
        """Return a table from `gateway_outline` with its routes and propagations read.

        If EC2 will not list all the routes, the destinations in `expected` are still read.
        """
        if (listing := self._routes.listing(table.id, expected, op)) is None:
            return table
        static = listing.routes | self._references.listing(table.id, op)
        routes = [
            Route(destination, each.target, origin, is_blackhole=each.state == BLACKHOLE)
            for origin, found in ((Origin.STATIC, static), (Origin.PROPAGATED, listing.propagated))
            for destination, each in found.items()
        ]
        sources = frozenset(self._propagations.listing(table.id, op))
        return replace(table, routes=routes, sources=sources, is_partial=listing.is_cut_off)

    def gateway(self, gateway_id: str, op: Operation) -> Snapshot:
        """Read a transit gateway's attachments and tables, with all their routes."""
        outline = self.gateway_outline(gateway_id, op)
        tables = {table.id: self.with_routes(table, op) for table in outline.tables.values()}
        return replace(outline, tables=tables)

    def subnets(self, name: str, value: str, op: Operation) -> dict[str, Subnet]:
        """Return the subnets that match the filter `name`, by ID."""
        found = self._describe("DescribeSubnets", name, [value], op)
        return {each["SubnetId"]: _subnet(each) for each in found}

    def has_interfaces(
        self, subnet_id: str, op: Operation, *, attached_before: float | None = None
    ) -> bool:
        """Tell whether a subnet has a network interface, or one that was attached by some time.

        EC2 gives no time for an interface that is not attached, or for some services' interfaces.
        """
        for each in self._describe("DescribeNetworkInterfaces", "subnet-id", [subnet_id], op):
            attached = each.get("Attachment", {}).get("AttachTime")
            if attached_before is None or (attached and attached.timestamp() < attached_before):
                return True
        return False

    def prefix_list(self, list_id: str, op: Operation) -> list[str]:
        """Return the blocks in a prefix list."""
        params = {"PrefixListId": list_id, "MaxResults": PAGE_SIZE}
        about = f"list {shown(list_id)}"
        pages = self._ec2.pages("GetManagedPrefixListEntries", params, about, op)
        return [as_sent(entry["Cidr"]) for page in pages for entry in page.get("Entries", ())]

    def subnets_of(self, target: str, vpc_id: str, op: Operation) -> list[str]:
        """Return the subnets of a NAT gateway, a firewall's endpoint or a VPC attachment.

        Their tables route whatever the target passes on. Any other target has no subnets.
        """
        match prefix_of(target):
            case "nat":
                # A regional NAT gateway is in no subnet.
                return [each["SubnetId"] for each in self._nat(target, op) if "SubnetId" in each]
            case "vpce":
                found = self._describe("DescribeVpcEndpoints", "vpc-id", [vpc_id], op)
                matching = [
                    each
                    for each in found
                    if each["VpcEndpointId"] == target and each["VpcEndpointType"] == _FIREWALL
                ]
            case "tgw-attach":
                action = "DescribeTransitGatewayVpcAttachments"
                matching = list(
                    self._describe(action, "transit-gateway-attachment-id", [target], op)
                )
            case _:
                return []
        return [subnet for each in matching for subnet in each.get("SubnetIds", ())]

    def nat_type(self, nat_id: str, op: Operation) -> str:
        """Return whether a NAT gateway is "public" or "private"."""
        return next((str(each.get("ConnectivityType")) for each in self._nat(nat_id, op)), "public")

    def peering_ends(self, peering_id: str, op: Operation) -> dict[str, str]:
        """Return the two VPCs or transit gateways of a peering, with each region that EC2 gives."""
        if prefix_of(peering_id) == "tgw-attach":
            action = "DescribeTransitGatewayPeeringAttachments"
            filter_name = "transit-gateway-attachment-id"
            peering_key, end_key = "TransitGatewayAttachmentId", "TransitGatewayId"
            sides = ("RequesterTgwInfo", "AccepterTgwInfo")
        else:
            action = "DescribeVpcPeeringConnections"
            filter_name = "vpc-peering-connection-id"
            peering_key, end_key = "VpcPeeringConnectionId", "VpcId"
            sides = ("RequesterVpcInfo", "AccepterVpcInfo")
        found = self._describe(action, filter_name, [peering_id], op)
        ends = [each[side] for each in found if each[peering_key] == peering_id for side in sides]
        return {end[end_key]: end.get("Region", "") for end in ends if end_key in end}

    def _nat(self, nat_id: str, op: Operation) -> Iterator[Json]:
        return self._describe("DescribeNatGateways", "nat-gateway-id", [nat_id], op, key="Filter")

    def _describe(
        self, action: str, name: str, values: Collection[str], op: Operation, key: str = "Filters"
    ) -> Iterator[Json]:
        """Yield all that a Describe call lists for the filter `name`, with any of `values`."""
        wanted = sorted(values)
        for start in range(0, len(wanted), _MOST_FILTER_VALUES):
            some = wanted[start : start + _MOST_FILTER_VALUES]
            params = {key: [{"Name": name, "Values": some}], "MaxResults": PAGE_SIZE}
            about = f"{name} {shown(some[0])}" + (" and others" if some[1:] else "")
            for page in self._ec2.pages(action, params, about, op):
                yield from page.get(action.removeprefix("Describe"), ())


def _attachment(described: Mapping[str, Any]) -> Attachment:
    return Attachment(
        described["TransitGatewayAttachmentId"],
        described["ResourceType"],
        described.get("ResourceId", ""),
        tags_in(described).get("Name", ""),
        described["CreationTime"].timestamp() if "CreationTime" in described else 0.0,
    )


def _subnet(described: Mapping[str, Any]) -> Subnet:
    ipv6 = [
        each["Ipv6CidrBlock"]
        for each in described.get("Ipv6CidrBlockAssociationSet", ())
        if each["Ipv6CidrBlockState"]["State"] == "associated"
    ]
    return Subnet(
        described["SubnetId"],
        described["VpcId"],
        described["AvailabilityZone"],
        list(filter(None, [described.get("CidrBlock"), *ipv6])),
        tags_in(described).get("Name", ""),
    )
