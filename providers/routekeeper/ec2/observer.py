"""Reading a whole network into a snapshot. Nothing here writes."""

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
from routekeeper.model.snapshot import Attachment, Origin, Route, RouteTable, Snapshot, Subnet
from routekeeper.model.values import BLACKHOLE, as_sent, prefix_of
from routekeeper.timing.operation import Operation

_MOST_FILTER_VALUES = 200
_FIREWALL = "GatewayLoadBalancer"
_GONE = ("deleting", "deleted", "failed", "failing", "rejected", "rejecting")


class Observer:
    def __init__(self, ec2: Ec2, tables: Tables) -> None:
        self._ec2, self._transit_tables = ec2, tables.transit
        self._routes, self._references = TransitRoute(ec2, tables), PrefixListReference(ec2, tables)
        self._propagations = TransitPropagation(ec2, tables)

    def vpc(self, vpc_id: str, op: Operation) -> Snapshot:
        """Its tables, in one paged read."""
        return Snapshot({table.id: table for table in self.tables("vpc-id", [vpc_id], op)})

    def tables(self, name: str, values: Collection[str], op: Operation) -> Iterator[RouteTable]:
        """The VPC tables that match the filter `name` with any of `values`."""
        for each in self._describe("DescribeRouteTables", name, values, op):
            table = VpcTable(each)
            # A filtered route is one that EC2 lists and does not use.
            routes = [seen_route(r) for r in each.get("Routes", ()) if r["State"] != "filtered"]
            users, sources = frozenset(table.users), frozenset(table.propagating | table.endpoints)
            yield RouteTable(table.id, table.parent_id, routes, users, sources, table.tags)

    def gateway_of(self, table_id: str, op: Operation) -> str | None:
        found = self._transit_tables.find("transit-gateway-route-table-id", table_id, op)
        return found[0].parent_id if found else None

    def gateway_outline(self, gateway_id: str, op: Operation) -> Snapshot:
        """A transit gateway's attachments and tables, as yet with nothing in the tables."""
        action, name = "DescribeTransitGatewayAttachments", "transit-gateway-id"
        live = [
            a for a in self._describe(action, name, [gateway_id], op) if a["State"] not in _GONE
        ]
        attachments = {each["TransitGatewayAttachmentId"]: each for each in live}
        joined = {
            attachment_id: association.get("TransitGatewayRouteTableId")
            for attachment_id, each in attachments.items()
            if (association := each.get("Association", {})).get("State") in ASSOCIATED
        }
        tables = {
            table.id: RouteTable(
                table.id,
                gateway_id,
                users=frozenset(user for user in joined if joined[user] == table.id),
                tags=table.tags,
                is_default=bool(table.flags),
            )
            for table in self._transit_tables.find(name, gateway_id, op)
        }
        return Snapshot(tables, attachments={k: _attachment(v) for k, v in attachments.items()})

    def filled(
        self, table: RouteTable, op: Operation, expected: Collection[str] = ()
    ) -> RouteTable:
        """A table of an outline. If EC2 will not list all its routes, at least `expected`."""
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
        outline = self.gateway_outline(gateway_id, op)
        return replace(outline, tables={k: self.filled(t, op) for k, t in outline.tables.items()})

    def subnets(self, name: str, value: str, op: Operation) -> dict[str, Subnet]:
        found = self._describe("DescribeSubnets", name, [value], op)
        return {each["SubnetId"]: _subnet(each) for each in found}

    def prefix_list(self, list_id: str, op: Operation) -> list[str]:
        params = {"PrefixListId": list_id, "MaxResults": PAGE_SIZE}
        pages = self._ec2.pages("GetManagedPrefixListEntries", params, f"list {list_id}", op)
        return [as_sent(entry["Cidr"]) for page in pages for entry in page.get("Entries", ())]

    def homes(self, target: str, vpc_id: str, op: Operation) -> list[str]:
        """The subnets whose tables route what `target` passes on, if it is such a target."""
        match prefix_of(target):
            case "nat":
                # A regional NAT gateway is in no subnet.
                return [each["SubnetId"] for each in self._nat(target, op) if "SubnetId" in each]
            case "vpce":
                found = self._describe("DescribeVpcEndpoints", "vpc-id", [vpc_id], op)
                wanted = (target, _FIREWALL)
                own = [e for e in found if (e["VpcEndpointId"], e["VpcEndpointType"]) == wanted]
            case "tgw-attach":
                action = "DescribeTransitGatewayVpcAttachments"
                own = list(self._describe(action, "transit-gateway-attachment-id", [target], op))
            case _:
                return []
        return [subnet for each in own for subnet in each.get("SubnetIds", ())]

    def nat_type(self, nat_id: str, op: Operation) -> str:
        return next((str(e.get("ConnectivityType")) for e in self._nat(nat_id, op)), "public")

    def ends(self, peering_id: str, op: Operation) -> dict[str, str]:
        """The two VPCs or transit gateways of a peering, each with its region if EC2 says."""
        action, name, key = "DescribeVpcPeeringConnections", "vpc-peering-connection-id", "VpcId"
        own, sides = "VpcPeeringConnectionId", ("RequesterVpcInfo", "AccepterVpcInfo")
        if prefix_of(peering_id) == "tgw-attach":
            action = "DescribeTransitGatewayPeeringAttachments"
            name, key = "transit-gateway-attachment-id", "TransitGatewayId"
            own, sides = "TransitGatewayAttachmentId", ("RequesterTgwInfo", "AccepterTgwInfo")
        found = (e for e in self._describe(action, name, [peering_id], op) if e[own] == peering_id)
        ends = (each[side] for each in found for side in sides)
        return {end[key]: end.get("Region", "") for end in ends if key in end}

    def _nat(self, nat_id: str, op: Operation) -> Iterator[Json]:
        return self._describe("DescribeNatGateways", "nat-gateway-id", [nat_id], op, key="Filter")

    def _describe(
        self, action: str, name: str, values: Collection[str], op: Operation, key: str = "Filters"
    ) -> Iterator[Json]:
        wanted = sorted(values)
        for start in range(0, len(wanted), _MOST_FILTER_VALUES):
            some = wanted[start : start + _MOST_FILTER_VALUES]
            params = {key: [{"Name": name, "Values": some}], "MaxResults": PAGE_SIZE}
            about = f"{name} {some[0]}" + (" and others" if some[1:] else "")
            for page in self._ec2.pages(action, params, about, op):
                yield from page.get(action.removeprefix("Describe"), ())


def _attachment(described: Mapping[str, Any]) -> Attachment:
    return Attachment(
        described["TransitGatewayAttachmentId"],
        described["ResourceType"],
        described.get("ResourceId", ""),
        tags_in(described).get("Name", ""),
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
