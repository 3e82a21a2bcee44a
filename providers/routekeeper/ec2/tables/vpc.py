"""A VPC's route table."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from routekeeper.ec2.client import Json, filters
from routekeeper.ec2.codes import Codes
from routekeeper.ec2.tables.base import PAGE_SIZE, Table, TableCalls, tag_list, tags_in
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
    def __init__(self, described: Json) -> None:
        identity = described["RouteTableId"], described["VpcId"], described.get("OwnerId", "")
        super().__init__(*identity, tags_in(described), users=set())
        self._described = described
        self.users = {user for user, each in self.associations.items() if not failure_of(each)}
        self.propagating = {vgw["GatewayId"] for vgw in described.get("PropagatingVgws", ())}

    @cached_property
    def endpoints(self) -> set[str]:
        """The gateway endpoints that have written their routes here."""
        routes = self._described.get("Routes", ())
        targets = (
            each.get("GatewayId", "") for each in routes if "DestinationPrefixListId" in each
        )
        return {target for target in targets if prefix_of(target) == "vpce"}

    @cached_property
    def routes(self) -> dict[str, Json]:
        """By destination. A learned route can share one with a static route, so is left out."""
        return {
            as_sent(route[field]): route
            for route in self._described.get("Routes", ())
            for field in DESTINATION_FIELDS
            if field in route and route["Origin"] in ("CreateRoute", "CreateRouteTable")
        }

    @cached_property
    def associations(self) -> dict[str, Json]:
        """By subnet, gateway or pool; the main one, by VPC. A live one hides a failed one."""
        return {
            self._user(each): each
            for states in (("failed",), _LIVE)
            for each in self._described.get("Associations", ())
            if association_state(each) in states
        }

    @property
    def is_unused(self) -> bool:
        static = any(route["Origin"] == "CreateRoute" for route in self.routes.values())
        return not static and not self.users

    def _user(self, association: Json) -> str:
        if association.get("Main"):
            return self.parent_id
        fields = ("SubnetId", "GatewayId", "PublicIpv4Pool", "RouteTableAssociationId")
        return next(str(association[field]) for field in fields if association.get(field))


def association_state(association: Mapping[str, Any]) -> str:
    return str(association.get("AssociationState", {}).get("State", "associated"))


def failure_of(association: Mapping[str, Any]) -> str:
    if association_state(association) != "failed":
        return ""
    return str(association["AssociationState"].get("StatusMessage") or "EC2 gave no reason")


class VpcTables(TableCalls[VpcTable]):
    signature = VPC_TABLE
    delete_action, in_use = "DeleteRouteTable", "DependencyViolation"
    linger_seconds = 15.0

    def find(self, wanted: dict[str, str], about: object, op: Operation) -> list[VpcTable]:
        # By filter, because a miss by ID is an error and a miss by filter is an empty list.
        params = {"Filters": filters(wanted), "MaxResults": PAGE_SIZE}
        pages = self._ec2.pages("DescribeRouteTables", params, about, op)
        return [VpcTable(table) for page in pages for table in page["RouteTables"]]

    def fetch(self, table_id: str, op: Operation) -> VpcTable | None:
        found = self.find({"route-table-id": table_id}, f"route table {table_id}", op)
        return found[0] if found else None

    def owned_by(self, owner_tag: str, parent_id: str, op: Operation) -> list[VpcTable]:
        wanted = {"vpc-id": parent_id, f"tag:{OWNER_TAG}": owner_tag}
        return self.find(wanted, f"route tables of {parent_id}", op)

    def create(self, parent_id: str, tags: Tags, op: Operation) -> VpcTable:
        params = {
            "VpcId": parent_id,
            "TagSpecifications": [{"ResourceType": "route-table", "Tags": tag_list(tags)}],
            # One token for every attempt, or a lost reply makes a second table.
            "ClientToken": self._random.randbytes(16).hex(),
        }
        codes, about = Codes(not_yet="InvalidVpcID.NotFound"), f"new route table in {parent_id}"
        outcome = self._ec2.call("CreateRouteTable", params, codes, about, op)
        return VpcTable(outcome.unless().reply["RouteTable"])

    def delete(self, table_id: str, op: Operation, patient_until: float) -> bool:
        return self._delete(table_id, {"RouteTableId": table_id}, op, patient_until)
