"""A VPC route table: its arguments, its calls, and what a read of one shows."""

from collections.abc import Collection
from functools import cached_property, partial
from random import Random

from routekeeper.ec2.client import Ec2, Json, filters
from routekeeper.ec2.codes import NO_TABLE, Codes, matches
from routekeeper.ec2.reads import SharedReads
from routekeeper.errors import Conflict, Ec2Error, RoutekeeperError
from routekeeper.model.arguments import Arguments
from routekeeper.model.outcome import Found
from routekeeper.model.tags import OWNER_TAG, PROBE_TAG, Tags, parse_tags
from routekeeper.model.values import id_of
from routekeeper.timing.operation import Operation

DESTINATION_FIELDS = ("DestinationCidrBlock", "DestinationIpv6CidrBlock", "DestinationPrefixListId")
# EC2 may refuse to delete a table for a moment after its last association goes.
_DISASSOCIATION_SECONDS = 15.0
# Some accounts refuse a describe that is not paginated. This is the largest page.
_PAGE_SIZE = 100
_IN_USE = "DependencyViolation"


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
            route[field]: route
            for route in self._described.get("Routes", ())
            for field in DESTINATION_FIELDS
            if field in route and route["Origin"] in ("CreateRoute", "CreateRouteTable")
        }

    @cached_property
    def associations(self) -> dict[str, Json]:
        """The live ones, by subnet or gateway; the main one, by VPC."""
        return {
            each.get("SubnetId") or each.get("GatewayId") or self.vpc_id: each
            for each in self._described.get("Associations", ())
            if association_state(each) in ("associating", "associated")
        }

    @property
    def is_unused(self) -> bool:
        static = any(route["Origin"] == "CreateRoute" for route in self.routes.values())
        return not static and not self.associations


def association_state(association: Json) -> str:
    return str(association.get("AssociationState", {}).get("State", "associated"))


class TableCalls:
    def __init__(self, ec2: Ec2, random: Random) -> None:
        self._ec2 = ec2
        self._random = random
        self._reads = SharedReads(self._fetch)

    def find(self, wanted: dict[str, str], about: object, op: Operation) -> list[Table]:
        # By filter, because a miss by ID is an error and a miss by filter is an empty list.
        params = {"Filters": filters(wanted), "MaxResults": _PAGE_SIZE}
        pages = self._ec2.pages("DescribeRouteTables", params, about, op)
        return [Table(table) for page in pages for table in page["RouteTables"]]

    def look(self, table_id: str, since: float, op: Operation) -> tuple[Table | None, float]:
        return self._reads.after(table_id, since, op)

    def is_visible(self, table_id: str, op: Operation) -> bool:
        return self._reads.sighting(table_id, op) is not None

    def wait_for(self, table_id: str, op: Operation) -> Table:
        for _ in op.rounds():
            if table := self._reads.sighting(table_id, op):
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
            table = self._fetch(table_id, op)
            if table and table.tags.get(PROBE_TAG) == probe:
                self.untag(table_id, [PROBE_TAG], op)
                return table
        raise RoutekeeperError(
            f"{table_id} may be left from an interrupted run, but no read within "
            f"{op.timeout_seconds:g} s was recent enough to tell. Run again once EC2's reads have "
            "caught up, or raise the timeout."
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
        self._write("CreateTags", table_id, params, op, patient_until)

    def untag(
        self, table_id: str, keys: Collection[str], op: Operation, patient_until: float = 0
    ) -> None:
        # With no keys at all, DeleteTags would remove every tag.
        if keys:
            params = {"Resources": [table_id], "Tags": [{"Key": key} for key in sorted(keys)]}
            self._write("DeleteTags", table_id, params, op, patient_until)

    def delete(self, table_id: str, op: Operation, patient_until: float) -> None:
        params = {"RouteTableId": table_id}
        try:
            op.retry(
                lambda: self._write("DeleteRouteTable", table_id, params, op, patient_until),
                partial(matches, _IN_USE),
                until=op.clock.now() + _DISASSOCIATION_SECONDS,
            )
        except TableMissing:
            return
        except Ec2Error as error:
            if error.code != _IN_USE:
                raise
            raise Conflict(
                f"DeleteRouteTable for {table_id} failed with {error.code}: "
                f"{self._blockers(table_id, op)}. Move what uses it to another table, or "
                "declare it again. To replace it under Terraform, set create_before_destroy = true."
            ) from None

    def _blockers(self, table_id: str, op: Operation) -> str:
        table = self._fetch(table_id, op)
        if table is None or not table.associations:
            return "it has an association that reads do not show yet"
        return "; ".join(
            f"it is the main table of {user}" if user == table.vpc_id else f"{user} uses it"
            for user in table.associations
        )

    def _write(
        self, action: str, table_id: str, params: Json, op: Operation, patient_until: float
    ) -> None:
        codes, about = Codes(empty=NO_TABLE, not_yet=NO_TABLE), f"route table {table_id}"
        outcome = self._ec2.call(action, params, codes, about, op, patient_until)
        # If the timeout cut the wait short, the table may only be new.
        if outcome.found is Found.EMPTY and op.clock.now() >= patient_until:
            raise TableMissing(str(outcome.error))
        outcome.unless()

    def _fetch(self, table_id: str, op: Operation) -> Table | None:
        found = self.find({"route-table-id": table_id}, f"route table {table_id}", op)
        return found[0] if found else None


def _tag_list(tags: Tags) -> list[Json]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]
