"""A VPC route table: its arguments, its calls, and what a read of one shows."""

from collections.abc import Collection, Mapping
from functools import cached_property
from random import Random
from typing import Any

from routekeeper.ec2.client import Ec2, Json, filters
from routekeeper.ec2.codes import NO_TABLE, Codes
from routekeeper.ec2.reads import SharedReads
from routekeeper.errors import RoutekeeperError
from routekeeper.model.arguments import Arguments
from routekeeper.model.outcome import Found, Outcome
from routekeeper.model.tags import OWNER_TAG, PROBE_TAG, Tags, parse_tags
from routekeeper.model.values import as_sent, id_of
from routekeeper.timing.operation import Operation

DESTINATION_FIELDS = ("DestinationCidrBlock", "DestinationIpv6CidrBlock", "DestinationPrefixListId")
# Some accounts refuse a describe that is not paginated. This is the largest page.
PAGE_SIZE = 100
_LIVE = ("associating", "associated")
_CODES = Codes(taken="DependencyViolation", empty=NO_TABLE, not_yet=NO_TABLE)


def read_table_arguments(arguments: Arguments) -> tuple[str | None, Tags, str | None]:
    """The VPC, the tags and the table to adopt, as far as they are known."""
    return (
        arguments.one_of({"vpc_id": id_of("vpc")})[1],
        arguments.optional("tags", parse_tags) or {},
        arguments.optional("adopt_id", id_of("rtb")),
    )


class TableMissing(RoutekeeperError):
    """A write found no such table."""


class Table:
    def __init__(self, described: Json) -> None:
        self.id: str = described["RouteTableId"]
        self.vpc_id: str = described["VpcId"]
        self.account_id: str = described.get("OwnerId", "")
        self.tags: Tags = {tag["Key"]: tag.get("Value", "") for tag in described.get("Tags", ())}
        self.propagating = {vgw["GatewayId"] for vgw in described.get("PropagatingVgws", ())}
        self._described = described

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
    def users(self) -> set[str]:
        return {user for user, each in self.associations.items() if not failure_of(each)}

    @property
    def is_unused(self) -> bool:
        static = any(route["Origin"] == "CreateRoute" for route in self.routes.values())
        return not static and not self.users

    def _user(self, association: Json) -> str:
        if association.get("Main"):
            return self.vpc_id
        fields = ("SubnetId", "GatewayId", "PublicIpv4Pool", "RouteTableAssociationId")
        return next(str(association[field]) for field in fields if association.get(field))


def association_state(association: Mapping[str, Any]) -> str:
    return str(association.get("AssociationState", {}).get("State", "associated"))


def failure_of(association: Mapping[str, Any]) -> str:
    if association_state(association) != "failed":
        return ""
    return str(association["AssociationState"].get("StatusMessage") or "EC2 gave no reason")


class TableCalls:
    def __init__(self, ec2: Ec2, random: Random) -> None:
        self._ec2 = ec2
        self._random = random
        self._reads = SharedReads(self.fetch)

    def find(self, wanted: dict[str, str], about: object, op: Operation) -> list[Table]:
        # By filter, because a miss by ID is an error and a miss by filter is an empty list.
        params = {"Filters": filters(wanted), "MaxResults": PAGE_SIZE}
        pages = self._ec2.pages("DescribeRouteTables", params, about, op)
        return [Table(table) for page in pages for table in page["RouteTables"]]

    def look(self, table_id: str, since: float, op: Operation) -> tuple[Table | None, float]:
        return self._reads.after(table_id, since, op)

    def sighting(self, table_id: str, op: Operation) -> Table | None:
        return self._reads.sighting(table_id, op)

    def wait_for(self, table_id: str, op: Operation) -> Table:
        if table := op.waits_for(table_id, lambda: self.sighting(table_id, op)):
            return table
        raise TableMissing(
            f"No read showed {table_id} in {self._ec2.region} within {op.timeout_seconds:g} s. "
            "Check the ID, the region and the account."
        )

    def owned_by(self, owner_tag: str, vpc_id: str, op: Operation) -> list[Table]:
        wanted = {"vpc-id": vpc_id, f"tag:{OWNER_TAG}": owner_tag}
        return self.find(wanted, f"route tables of {vpc_id}", op)

    def read_for_certain(self, table_id: str, op: Operation) -> Table:
        """The table as it is now: a read that shows a tag just written cannot be stale."""
        probe = self._random.randbytes(8).hex()
        self.tag(table_id, {PROBE_TAG: probe}, op, patient_until=0)
        for _ in op.rounds():
            table = self.fetch(table_id, op)
            if table and table.tags.get(PROBE_TAG) == probe:
                self.untag(table_id, [PROBE_TAG], op)
                return table
        raise RoutekeeperError(
            f"No read of {table_id} within {op.timeout_seconds:g} s was recent enough to tell "
            f"whether it is in use. Run again once EC2's reads have caught up, or raise "
            f"{op.words.timeout}."
        )

    def create(self, vpc_id: str, tags: Tags, op: Operation) -> Table:
        params = {
            "VpcId": vpc_id,
            "TagSpecifications": [{"ResourceType": "route-table", "Tags": _tag_list(tags)}],
            # One token for every attempt, or a lost reply makes a second table.
            "ClientToken": self._random.randbytes(16).hex(),
        }
        codes, about = Codes(not_yet="InvalidVpcID.NotFound"), f"new route table in {vpc_id}"
        outcome = self._ec2.call("CreateRouteTable", params, codes, about, op)
        return Table(outcome.unless().reply["RouteTable"])

    def tag(self, table_id: str, tags: Tags, op: Operation, patient_until: float) -> None:
        params = {"Resources": [table_id], "Tags": _tag_list(tags)}
        self._write("CreateTags", table_id, params, op, patient_until).unless()

    def untag(
        self, table_id: str, keys: Collection[str], op: Operation, patient_until: float = 0
    ) -> None:
        # With no keys at all, DeleteTags would remove every tag.
        if keys:
            params = {"Resources": [table_id], "Tags": [{"Key": key} for key in sorted(keys)]}
            self._write("DeleteTags", table_id, params, op, patient_until).unless()

    def delete(self, table_id: str, op: Operation, patient_until: float) -> bool:
        """Tell whether it is gone. If not, it is in use."""
        params = {"RouteTableId": table_id}
        try:
            outcome = self._write("DeleteRouteTable", table_id, params, op, patient_until)
        except TableMissing:
            return True
        return not outcome.unless(Found.TAKEN).found

    def _write(
        self, action: str, table_id: str, params: Json, op: Operation, patient_until: float
    ) -> Outcome:
        about = f"route table {table_id}"
        outcome = self._ec2.call(action, params, _CODES, about, op, patient_until)
        # If the timeout cut the wait short, the table may only be new.
        if outcome.found is Found.EMPTY and op.clock.now() >= patient_until:
            raise TableMissing(str(outcome.error))
        return outcome

    def fetch(self, table_id: str, op: Operation) -> Table | None:
        found = self.find({"route-table-id": table_id}, f"route table {table_id}", op)
        return found[0] if found else None


def _tag_list(tags: Tags) -> list[Json]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]
