"""What is really in the sandbox, whatever its replicas say."""

from collections.abc import Callable

from routekeeper.sandbox.request import Json, masked
from routekeeper.sandbox.table import DESTINATIONS, target_of
from routekeeper.sandbox.transit_routing import BLACKHOLE


class Truth:
    def __init__(self, act: Callable[..., Json], vpc_of: Callable[[str], str]) -> None:
        # `act` reads in clear weather, where nothing lingers after its removal.
        self._act, self._vpc_of = act, vpc_of

    def tables(self, vpc_id: str) -> list[str]:
        """The VPC's tables, its main one included."""
        return [table["RouteTableId"] for table in self._tables_of(vpc_id)]

    def routes(self, table_id: str) -> dict[str, str]:
        """The target of each static route in a VPC or transit gateway table."""
        if table_id.startswith("tgw-"):
            return self._transit_routes(table_id)
        return {
            route[name]: target_of(route)
            for route in self._table(table_id)["Routes"]
            for name in DESTINATIONS
            if name in route and route["Origin"] == "CreateRoute"
        }

    def subnet_routes(self, subnet_id: str) -> dict[str, str]:
        """The static routes that a subnet uses: its own table's, or else the main table's."""
        vpc_id = self._vpc_of(subnet_id)
        return self.routes(self.associations(vpc_id).get(subnet_id) or self.main_table(vpc_id))

    def associations(self, vpc_id: str) -> dict[str, str]:
        """The table of each explicitly associated subnet and gateway."""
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
        return {each["GatewayId"] for each in self._table(table_id)["PropagatingVgws"]}

    def _table(self, table_id: str) -> Json:
        return dict(self._act("DescribeRouteTables", RouteTableIds=[table_id])["RouteTables"][0])

    def _tables_of(self, vpc_id: str) -> list[Json]:
        in_vpc = [{"Name": "vpc-id", "Values": [vpc_id]}]
        return list(self._act("DescribeRouteTables", Filters=in_vpc)["RouteTables"])

    def _associations(self, vpc_id: str) -> list[Json]:
        return [each for table in self._tables_of(vpc_id) for each in table["Associations"]]

    def _transit_routes(self, table_id: str) -> dict[str, str]:
        found = self._act(
            "SearchTransitGatewayRoutes",
            TransitGatewayRouteTableId=table_id,
            Filters=[{"Name": "type", "Values": ["static"]}],
            MaxResults=1_000_000,
        )
        return {
            masked(route["DestinationCidrBlock"]): next(
                (
                    a["TransitGatewayAttachmentId"]
                    for a in route.get("TransitGatewayAttachments", ())
                ),
                BLACKHOLE,
            )
            for route in found["Routes"]
        }
