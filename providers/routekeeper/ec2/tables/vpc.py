"""Creates, reads and deletes the route tables of a VPC."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from routekeeper.ec2.client import Json, filters
from routekeeper.ec2.codes import Codes
from routekeeper.ec2.tables.base import PAGE_SIZE, Table, TableCalls, tag_list, tags_in
from routekeeper.model.secrets import shown
from routekeeper.model.tables import TABLE, TableSignature
from routekeeper.model.tags import OWNER_TAG, Tags
from routekeeper.model.values import as_sent, prefix_of
from routekeeper.timing.operation import Operation

VPC_TABLE = TableSignature(
    TABLE,
    pulumi_type="RouteTable",
    pulumi_aws_type="aws:ec2/routeTable:RouteTable",
    terraform_type="routekeeper_route_table",
    aws_type="aws_route_table",
    import_id="rtb-1",
    parent="vpc_id",
    parent_prefix="vpc",
    prefix="rtb",
    other_aws_types=("aws_default_route_table", "aws:ec2/defaultRouteTable:DefaultRouteTable"),
)
DESTINATION_FIELDS = ("DestinationCidrBlock", "DestinationIpv6CidrBlock", "DestinationPrefixListId")
_LIVE = ("associating", "associated")


class VpcTable(Table):
    """Describes a VPC's table as one read showed it."""

    def __init__(self, described: Json) -> None:
        super().__init__(
            id=described["RouteTableId"],
            parent_id=described["VpcId"],
            account_id=described.get("OwnerId", ""),
            tags=tags_in(described),
            users=set(),
        )
        self._described = described
        self.users = {user for user, each in self.associations.items() if not failure_of(each)}
        self.propagating = {vgw["GatewayId"] for vgw in described.get("PropagatingVgws", ())}

    @cached_property
    def endpoints(self) -> set[str]:
        """Return the gateway endpoints that have written their routes here."""
        routes = self._described.get("Routes", ())
        targets = (
            each.get("GatewayId", "") for each in routes if "DestinationPrefixListId" in each
        )
        return {target for target in targets if prefix_of(target) == "vpce"}

    @cached_property
    def routes(self) -> dict[str, Json]:
        """Return the static and local routes by destination, which a learned route may share."""
        return {
            as_sent(route[field]): route
            for route in self._described.get("Routes", ())
            for field in DESTINATION_FIELDS
            if field in route and route["Origin"] in ("CreateRoute", "CreateRouteTable")
        }

    @cached_property
    def associations(self) -> dict[str, Json]:
        """Return the associations by subnet, gateway or pool, and the main one by its VPC."""
        listed = self._described.get("Associations", ())
        failed = {self._user(each): each for each in listed if failure_of(each)}
        live = {self._user(each): each for each in listed if association_state(each) in _LIVE}
        return failed | live

    @property
    def is_unused(self) -> bool:
        has_routes = any(route["Origin"] == "CreateRoute" for route in self.routes.values())
        return not has_routes and not self.users

    def _user(self, association: Json) -> str:
        if association.get("Main"):
            return self.parent_id
        fields = ("SubnetId", "GatewayId", "PublicIpv4Pool", "RouteTableAssociationId")
        return next(str(association[field]) for field in fields if association.get(field))


def association_state(association: Mapping[str, Any]) -> str:
    return str(association.get("AssociationState", {}).get("State", "associated"))


def failure_of(association: Mapping[str, Any]) -> str:
    """Return why EC2 failed the association. The text is empty if it did not."""
    if association_state(association) != "failed":
        return ""
    return str(association["AssociationState"].get("StatusMessage") or "EC2 gave no reason")


class VpcTables(TableCalls[VpcTable]):
    """Makes the calls for a VPC's tables."""

    signature = VPC_TABLE
    delete_action = "DeleteRouteTable"
    in_use = "DependencyViolation"
    linger_seconds = 15.0

    def find(self, wanted: dict[str, str], about: object, op: Operation) -> list[VpcTable]:
        """Return the tables that match the filters `wanted`."""
        # A miss by ID would be an error, while a miss by filter is an empty list.
        params = {"Filters": filters(wanted), "MaxResults": PAGE_SIZE}
        pages = self._ec2.pages("DescribeRouteTables", params, about, op)
        return [VpcTable(table) for page in pages for table in page["RouteTables"]]

    def fetch(self, table_id: str, op: Operation) -> VpcTable | None:
        found = self.find({"route-table-id": table_id}, f"route table {shown(table_id)}", op)
        return found[0] if found else None

    def owned_by(self, owner_tag: str, parent_id: str, op: Operation) -> list[VpcTable]:
        wanted = {"vpc-id": parent_id, f"tag:{OWNER_TAG}": owner_tag}
        return self.find(wanted, f"route tables of {shown(parent_id)}", op)

    def create(self, parent_id: str, tags: Tags, op: Operation) -> VpcTable:
        params = {
            "VpcId": parent_id,
            "TagSpecifications": [{"ResourceType": "route-table", "Tags": tag_list(tags)}],
            # Every attempt sends the same token, or a lost reply makes a second table.
            "ClientToken": self._random.randbytes(16).hex(),
        }
        codes = Codes(not_yet="InvalidVpcID.NotFound")
        about = f"new route table in {shown(parent_id)}"
        outcome = self._ec2.call("CreateRouteTable", params, codes, about, op)
        return VpcTable(outcome.raise_unless().reply["RouteTable"])

    def delete(self, table_id: str, op: Operation, patient_until: float) -> bool:
        return self._delete(table_id, {"RouteTableId": table_id}, op, patient_until)
