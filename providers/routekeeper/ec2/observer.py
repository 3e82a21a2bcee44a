"""Reading a whole network into a snapshot. Nothing here writes."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from routekeeper.ec2.client import Ec2, Json
from routekeeper.ec2.kinds.route import seen_route
from routekeeper.ec2.kinds.transit_route import TransitRoute
from routekeeper.ec2.tables import PAGE_SIZE, Table
from routekeeper.model.snapshot import Route, RouteTable, Snapshot, Subnet
from routekeeper.model.values import BLACKHOLE, as_sent, prefix_of
from routekeeper.timing.operation import Operation

_MOST_FILTER_VALUES = 200
_FIREWALL = "GatewayLoadBalancer"


class Observer:
    def __init__(self, ec2: Ec2, transit_routes: TransitRoute) -> None:
        self._ec2, self._transit_routes = ec2, transit_routes

    def vpc(self, vpc_id: str, op: Operation) -> Snapshot:
        """Its tables, in one paged read."""
        return Snapshot({table.id: table for table in self.tables("vpc-id", [vpc_id], op)})

    def tables(self, name: str, values: Collection[str], op: Operation) -> Iterator[RouteTable]:
        """Those that match the filter `name` with any of `values`."""
        for each in self._describe("DescribeRouteTables", "RouteTables", name, values, op):
            table = Table(each)
            # A filtered route is one that EC2 lists and does not use.
            routes = [seen_route(r) for r in each.get("Routes", ()) if r["State"] != "filtered"]
            users, gateways = frozenset(table.users), frozenset(table.propagating)
            yield RouteTable(table.id, table.vpc_id, routes, users, gateways, table.tags)

    def transit_table(
        self, table_id: str, expected: Collection[str], op: Operation
    ) -> RouteTable | None:
        """Its static routes. If EC2 will not list them all, at least those to `expected`."""
        if (listing := self._transit_routes.listing(table_id, expected, op)) is None:
            return None
        routes = [
            Route(destination, each.target, is_blackhole=each.state == BLACKHOLE)
            for destination, each in listing.routes.items()
        ]
        return RouteTable(table_id, routes=routes, is_partial=listing.is_cut_off)

    def subnets(self, name: str, value: str, op: Operation) -> dict[str, Subnet]:
        found = self._describe("DescribeSubnets", "Subnets", name, [value], op)
        return {each["SubnetId"]: _subnet(each) for each in found}

    def prefix_list(self, list_id: str, op: Operation) -> list[str]:
        params = {"PrefixListId": list_id, "MaxResults": PAGE_SIZE}
        pages = self._ec2.pages("GetManagedPrefixListEntries", params, f"list {list_id}", op)
        return [as_sent(entry["Cidr"]) for page in pages for entry in page.get("Entries", ())]

    def homes(self, vpc_id: str, like: str, op: Operation) -> dict[str, str]:
        """The subnet whose table routes what a target passes on, for all of that target's kind."""
        if prefix_of(like) == "nat":
            found = self._describe(
                "DescribeNatGateways", "NatGateways", "vpc-id", [vpc_id], op, key="Filter"
            )
            # A regional NAT gateway is in no subnet.
            return {each["NatGatewayId"]: each["SubnetId"] for each in found if "SubnetId" in each}
        if prefix_of(like) == "vpce":
            found = self._describe("DescribeVpcEndpoints", "VpcEndpoints", "vpc-id", [vpc_id], op)
            firewalls = (each for each in found if each["VpcEndpointType"] == _FIREWALL)
            return {f["VpcEndpointId"]: home for f in firewalls for home in f.get("SubnetIds", ())}
        return {}

    def _describe(
        self,
        action: str,
        listed: str,
        name: str,
        values: Collection[str],
        op: Operation,
        key: str = "Filters",
    ) -> Iterator[Json]:
        wanted = sorted(values)
        for start in range(0, len(wanted), _MOST_FILTER_VALUES):
            some = wanted[start : start + _MOST_FILTER_VALUES]
            params = {key: [{"Name": name, "Values": some}], "MaxResults": PAGE_SIZE}
            about = f"{name} {some[0]}" + (" and others" if some[1:] else "")
            for page in self._ec2.pages(action, params, about, op):
                yield from page.get(listed, ())


def _subnet(described: Mapping[str, Any]) -> Subnet:
    ipv6 = [
        each["Ipv6CidrBlock"]
        for each in described.get("Ipv6CidrBlockAssociationSet", ())
        if each["Ipv6CidrBlockState"]["State"] == "associated"
    ]
    names = (tag.get("Value", "") for tag in described.get("Tags", ()) if tag["Key"] == "Name")
    return Subnet(
        described["SubnetId"],
        described["VpcId"],
        described["AvailabilityZone"],
        list(filter(None, [described.get("CidrBlock"), *ipv6])),
        next(names, ""),
    )
