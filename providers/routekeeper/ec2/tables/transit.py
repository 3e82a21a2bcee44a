"""A transit gateway's route table.

Its create takes no client token, so a request that is sent again may make a second table.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf
from typing import Any

from routekeeper.ec2.client import MAY_BE_LIVE, Json, filters
from routekeeper.ec2.codes import NO_TABLE, Codes
from routekeeper.ec2.tables.base import PAGE_SIZE, Table, TableCalls, tag_list, tags_in
from routekeeper.errors import Ec2Error, RoutekeeperError
from routekeeper.model.outcome import Ending, Occupancy
from routekeeper.model.tables import TableSignature
from routekeeper.model.tags import OWNER_TAG, PROBE_TAG, Tags
from routekeeper.timing.operation import Operation

TRANSIT_TABLE = TableSignature(
    "transit_gateway_route_table",
    pulumi_type="TransitGatewayRouteTable",
    pulumi_aws_type="aws:ec2transitgateway/routeTable:RouteTable",
    terraform_type="routekeeper_transit_gateway_route_table",
    aws_type="aws_ec2_transit_gateway_route_table",
    import_id="tgw-rtb-1",
    parent="transit_gateway_id",
    parent_prefix="tgw",
    prefix="tgw-rtb",
)
DEFAULT_ASSOCIATION = "default_association_route_table"
FLAGS = {
    DEFAULT_ASSOCIATION: "DefaultAssociationRouteTable",
    "default_propagation_route_table": "DefaultPropagationRouteTable",
}
ASSOCIATED = ("associating", "associated")

_CREATE = Codes(not_yet="InvalidTransitGatewayID.NotFound|IncorrectState", is_repeatable=False)
_GONE = ("deleting", "deleted")
# Long enough for most lag, so that a second table is seldom made at all.
_LOOK_SECONDS = 60.0


@dataclass
class TransitTable(Table):
    associations: dict[str, Json] = field(default_factory=dict)  # the live ones, by attachment


class TransitTables(TableCalls[TransitTable]):
    signature = TRANSIT_TABLE
    delete_action, in_use = "DeleteTransitGatewayRouteTable", "IncorrectState"
    linger_seconds = inf  # a disassociation has been reported to take over half a minute

    def find(self, name: str, value: str, op: Operation) -> list[TransitTable]:
        """The live tables that match a filter, as yet without their associations."""
        return [_table(each) for each in self._described(name, value, op) if _is_live(each)]

    def fetch(self, table_id: str, op: Operation) -> TransitTable | None:
        found = self.find("transit-gateway-route-table-id", table_id, op)
        return self._with_associations(found[0], op) if found else None

    def listed(self, action: str, key: str, table_id: str, op: Operation) -> list[Json] | None:
        """All that one of the Get calls lists for a table, or None if there is no such table."""
        params = {"TransitGatewayRouteTableId": table_id, "MaxResults": 1000}
        try:
            pages = self._ec2.pages(action, params, f"transit gateway route table {table_id}", op)
            return [each for page in pages for each in page.get(key, ())]
        except Ec2Error as error:
            if error.code == NO_TABLE:
                return None
            raise

    def owned_by(self, owner_tag: str, parent_id: str, op: Operation) -> list[TransitTable]:
        # EC2 documents no tag filter for this call.
        tables = self.find("transit-gateway-id", parent_id, op)
        owned = (table for table in tables if table.tags.get(OWNER_TAG) == owner_tag)
        return [table for table in owned if not self._has_routes(table.id, op)]

    def create(self, parent_id: str, tags: Tags, op: Operation) -> TransitTable:
        # In place of a client token. The owner tag would not do: a predecessor has that too.
        token = self._random.randbytes(8).hex()
        listed = tag_list({**tags, PROBE_TAG: token})
        specification = {"ResourceType": "transit-gateway-route-table", "Tags": listed}
        params = {"TransitGatewayId": parent_id, "TagSpecifications": [specification]}
        about, tries = f"new route table in {parent_id}", 0
        table: TransitTable | None = None
        while not table:
            outcome = self._ec2.call("CreateTransitGatewayRouteTable", params, _CREATE, about, op)
            tries += outcome.ending is not Ending.REFUSED
            if outcome.ending is Ending.DONE or not tries:
                table = _table(outcome.unless().reply["TransitGatewayRouteTable"])
                break
            # A refusal now may be of a quota that the unanswered attempt has filled.
            is_last = outcome.ending is Ending.REFUSED or op.seconds_left < 2 * _LOOK_SECONDS
            looking = replace(op, timeout_seconds=op.seconds_left if is_last else _LOOK_SECONDS)
            try:
                table = looking.waits_for(None, lambda: self._first_with(token, parent_id, op))
                if not table and is_last:
                    outcome.unless()
            except RoutekeeperError as error:
                doubt = "" if MAY_BE_LIVE in str(error) else f" {MAY_BE_LIVE}"
                raise RoutekeeperError(f"{error}{doubt}") from None
        if tries > 1:
            self._delete_spares(table, token, replace(op))
        return table

    def delete(self, table_id: str, op: Operation, patient_until: float) -> bool:
        if self._delete(table_id, {"TransitGatewayRouteTableId": table_id}, op, patient_until):
            return True
        # A table that is already going is refused under the same code as one in use.
        described = self._described("transit-gateway-route-table-id", table_id, op)
        return not all(map(_is_live, described))

    def _has_routes(self, table_id: str, op: Operation) -> bool:
        any_type = {"Name": "type", "Values": ["static", "propagated"]}
        params = {"TransitGatewayRouteTableId": table_id, "Filters": [any_type]}
        about, codes = f"transit gateway route table {table_id}", Codes(empty=NO_TABLE)
        outcome = self._ec2.call("SearchTransitGatewayRoutes", params, codes, about, op)
        return bool(outcome.unless(Occupancy.EMPTY).reply.get("Routes"))

    def _first_with(self, token: str, parent_id: str, op: Operation) -> TransitTable | None:
        tables = self.find("transit-gateway-id", parent_id, op)
        return next((each for each in tables if each.tags.get(PROBE_TAG) == token), None)

    def _delete_spares(self, kept: TransitTable, token: str, op: Operation) -> None:
        """Never raises, as state must have `kept`."""
        mark = f"{token}-kept"

        def all_tables() -> list[TransitTable]:
            """A read that shows the mark shows every table that was made before it."""
            tables = self.find("transit-gateway-id", kept.parent_id, op)
            return tables if any(each.tags.get(PROBE_TAG) == mark for each in tables) else []

        with suppress(RoutekeeperError):
            self.tag(kept.id, {PROBE_TAG: mark}, op, inf)
            if tables := op.waits_for(None, all_tables):
                spares = [each.id for each in tables if each.tags.get(PROBE_TAG) == token]
                if all(op.waits_for(None, partial(self.delete, s, op, 0)) for s in spares):
                    return
        op.say(
            f"A reply was lost, so {kept.parent_id} may have a spare table beside {kept.id}, with "
            "the same owner tag. If `routekeeper audit` finds one, delete it."
        )

    def _with_associations(self, table: TransitTable, op: Operation) -> TransitTable | None:
        listed = self.listed(
            "GetTransitGatewayRouteTableAssociations", "Associations", table.id, op
        )
        if listed is None:
            return None
        live = {e["TransitGatewayAttachmentId"]: e for e in listed if e["State"] in ASSOCIATED}
        return replace(table, users=table.users | live.keys(), associations=live)

    def _described(self, name: str, value: str, op: Operation) -> list[Json]:
        params = {"Filters": filters({name: value}), "MaxResults": PAGE_SIZE}
        pages = self._ec2.pages("DescribeTransitGatewayRouteTables", params, f"{name} {value}", op)
        return [each for page in pages for each in page["TransitGatewayRouteTables"]]


def _is_live(described: Json) -> bool:
    return described["State"] not in _GONE


def _table(described: Json) -> TransitTable:
    flags = {name: True for name, key in FLAGS.items() if described.get(key)}
    gateway_id = described["TransitGatewayId"]
    # Only the gateway's own account can see its tables, so EC2 names no owner.
    return TransitTable(
        described["TransitGatewayRouteTableId"],
        gateway_id,
        account_id="",
        tags=tags_in(described),
        users={gateway_id} if flags else set(),
        flags=flags,
    )


def attached_resource(described: Mapping[str, Any]) -> dict[str, str]:
    """What an attachment is of, from an association, a propagation or the attachment itself."""
    fields = {"resource_id": "ResourceId", "resource_type": "ResourceType"}
    return {name: described[key] for name, key in fields.items() if key in described}
