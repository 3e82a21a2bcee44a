"""Let a test read what is really in the sandbox, whatever its replicas show."""

from collections.abc import Callable

from routekeeper.sandbox.formats import Json, without_host_bits
from routekeeper.sandbox.transit.table import BLACKHOLE
from routekeeper.sandbox.vpc.table import DESTINATIONS, LOCAL, LOCAL_ORIGIN, target_of

_MAX_RESULTS = 1_000_000


class Truth:
    """Truth reads the sandbox's routing with no lag, and without adding to its `calls`."""

    def __init__(self, act: Callable[..., Json], vpc_of: Callable[[str], str]) -> None:
        # `act` reads in clear weather, so a removed entry is never still listed as deleting.
        self._act, self._vpc_of = act, vpc_of

    def tables(self, vpc_id: str) -> list[str]:
        """Return the VPC's tables, including its main table."""
        return [table["RouteTableId"] for table in self._tables_of(vpc_id)]

    def routes(self, table_id: str) -> dict[str, str]:
        """Return the target of each static route in a VPC table or a transit table.

        A gateway endpoint's route is included, and so is a local route while it is retargeted.
        """
        if table_id.startswith("tgw-"):
            static = self._search(table_id, "static").items()
            return {block: target for block, target in static if not block.startswith("pl-")}
        return {
            route[name]: target_of(route)
            for route in self._table(table_id)["Routes"]
            for name in DESTINATIONS
            if name in route and _is_static(route)
        }

    def subnet_routes(self, subnet_id: str) -> dict[str, str]:
        """Return the static routes of a subnet's own table, or else of the main table.

        A route whose target has been deleted carries no traffic, so its target is "blackhole".
        """
        vpc_id = self._vpc_of(subnet_id)
        table = self._table(self.associations(vpc_id).get(subnet_id) or self.main_table(vpc_id))
        return {
            route[name]: BLACKHOLE if route["State"] == BLACKHOLE else target_of(route)
            for route in table["Routes"]
            for name in DESTINATIONS
            if name in route and _is_static(route)
        }

    def associations(self, vpc_id: str) -> dict[str, str]:
        """Return the table of each explicitly associated subnet and gateway."""
        return {
            each[name]: each["RouteTableId"]
            for each in self._associations(vpc_id)
            for name in ("SubnetId", "GatewayId")
            if name in each and each["AssociationState"]["State"] != "failed"
        }

    def main_table(self, vpc_id: str) -> str:
        return str(
            next(each["RouteTableId"] for each in self._associations(vpc_id) if each["Main"])
        )

    def tags(self, table_id: str) -> dict[str, str]:
        return {tag["Key"]: tag["Value"] for tag in self._table(table_id)["Tags"]}

    def propagating(self, table_id: str) -> set[str]:
        """Return the VPN gateways or the attachments that propagate to a table."""
        if not table_id.startswith("tgw-"):
            return {each["GatewayId"] for each in self._table(table_id)["PropagatingVgws"]}
        found = self._act(
            "GetTransitGatewayRouteTablePropagations",
            TransitGatewayRouteTableId=table_id,
            MaxResults=_MAX_RESULTS,
        )
        rows = found["TransitGatewayRouteTablePropagations"]
        return {each["TransitGatewayAttachmentId"] for each in rows}

    def endpoint_tables(self, endpoint_id: str) -> set[str]:
        """Return the tables that route to a gateway endpoint."""
        found = self._act("DescribeVpcEndpoints", VpcEndpointIds=[endpoint_id])
        return set(found["VpcEndpoints"][0]["RouteTableIds"])

    def transit_tables(self, gateway_id: str) -> list[str]:
        """Return the gateway's tables, including its default table."""
        return [each["TransitGatewayRouteTableId"] for each in self._transit_tables(gateway_id)]

    def default_transit_table(self, gateway_id: str) -> str | None:
        """Return the table that new attachments join, or else the one they propagate to."""
        tables = self._transit_tables(gateway_id)
        flags = ("DefaultAssociationRouteTable", "DefaultPropagationRouteTable")
        defaults = (each for flag in flags for each in tables if each[flag])
        return next((each["TransitGatewayRouteTableId"] for each in defaults), None)

    def transit_table_of(self, attachment_id: str) -> str | None:
        """Return the attachment's route table, or None once a disassociation has begun."""
        named = _filter("transit-gateway-attachment-id", attachment_id)
        found = self._act("DescribeTransitGatewayAttachments", Filters=named)
        for attachment in found["TransitGatewayAttachments"]:
            association: dict[str, str] = attachment.get("Association", {})
            if association.get("State") == "associated":
                return association.get("TransitGatewayRouteTableId")
        return None

    def references(self, table_id: str) -> dict[str, str]:
        """Return the target of each prefix list in a transit table."""
        static = self._search(table_id, "static").items()
        return {list_id: target for list_id, target in static if list_id.startswith("pl-")}

    def attachment_routes(self, attachment_id: str) -> dict[str, str]:
        """Return the static routes, references and propagated routes of an attachment's table."""
        table_id = self.transit_table_of(attachment_id)
        return self._search(table_id, "static", "propagated") if table_id else {}

    def _table(self, table_id: str) -> Json:
        kind = "TransitGatewayRouteTable" if table_id.startswith("tgw-") else "RouteTable"
        return dict(self._act(f"Describe{kind}s", **{f"{kind}Ids": [table_id]})[f"{kind}s"][0])

    def _tables_of(self, vpc_id: str) -> list[Json]:
        in_vpc = _filter("vpc-id", vpc_id)
        return list(self._act("DescribeRouteTables", Filters=in_vpc)["RouteTables"])

    def _associations(self, vpc_id: str) -> list[Json]:
        return [each for table in self._tables_of(vpc_id) for each in table["Associations"]]

    def _transit_tables(self, gateway_id: str) -> list[Json]:
        live = _filter("transit-gateway-id", gateway_id) + _filter("state", "available")
        found = self._act("DescribeTransitGatewayRouteTables", Filters=live)
        return list(found["TransitGatewayRouteTables"])

    def _search(self, table_id: str, *types: str) -> dict[str, str]:
        found = self._act(
            "SearchTransitGatewayRoutes",
            TransitGatewayRouteTableId=table_id,
            Filters=_filter("type", *types),
            MaxResults=_MAX_RESULTS,
        )
        return {
            route.get("PrefixListId")
            or without_host_bits(route["DestinationCidrBlock"]): _transit_target(route)
            for route in found["Routes"]
        }


def _filter(name: str, *values: str) -> list[Json]:
    return [{"Name": name, "Values": list(values)}]


def _is_static(route: Json) -> bool:
    return route["Origin"] in ("CreateRoute", LOCAL_ORIGIN) and target_of(route) != LOCAL


def _transit_target(route: Json) -> str:
    attachments = route.get("TransitGatewayAttachments")
    return attachments[0]["TransitGatewayAttachmentId"] if attachments else BLACKHOLE
