"""Creates, reads and deletes the route tables of a transit gateway.

The create takes no client token, so a request that is sent again may make a second table.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

from routekeeper.ec2.client import MAY_BE_LIVE, Json, filters
from routekeeper.ec2.codes import NO_TABLE, Codes
from routekeeper.ec2.tables.base import PAGE_SIZE, Table, TableCalls, tag_list, tags_in
from routekeeper.errors import Ec2Error, RoutekeeperError
from routekeeper.model.outcome import Ending, Occupancy, Outcome
from routekeeper.model.secrets import shown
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
# This is long enough for most lag, so that a second table is seldom made at all.
_LOOK_SECONDS = 60.0


@dataclass
class TransitTable(Table):
    """Describes a transit gateway's table as one read showed it."""

    associations: dict[str, Json] = field(default_factory=dict)  # the live ones, by attachment


class TransitTables(TableCalls[TransitTable]):
    """Makes the calls for a transit gateway's tables."""

    signature = TRANSIT_TABLE
    delete_action = "DeleteTransitGatewayRouteTable"
    in_use = "IncorrectState"
    linger_seconds = inf  # a disassociation has been reported to take over half a minute

    def find(self, name: str, value: str, op: Operation) -> list[TransitTable]:
        """Return the live tables that match a filter, without reading their associations."""
        return [_table(each) for each in self._described(name, value, op) if _is_live(each)]

    def fetch(self, table_id: str, op: Operation) -> TransitTable | None:
        found = self.find("transit-gateway-route-table-id", table_id, op)
        return self._with_associations(found[0], op) if found else None

    def listed(self, action: str, key: str, table_id: str, op: Operation) -> list[Json] | None:
        """Return what a Get call lists under `key`, or None if there is no such table."""
        params = {"TransitGatewayRouteTableId": table_id, "MaxResults": 1000}
        try:
            pages = self._ec2.pages(action, params, about_table(table_id), op)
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
        # This stands in for a client token. The owner tag would not do, as a table that this one
        # replaces has the same.
        token = self._random.randbytes(8).hex()
        tagged = tag_list({**tags, PROBE_TAG: token})
        specification = {"ResourceType": "transit-gateway-route-table", "Tags": tagged}
        params = {"TransitGatewayId": parent_id, "TagSpecifications": [specification]}
        about = f"new route table in {shown(parent_id)}"
        unanswered: list[Outcome] = []

        def create_or_find() -> TransitTable | None:
            outcome = self._ec2.call("CreateTransitGatewayRouteTable", params, _CREATE, about, op)
            if outcome.ending is Ending.UNKNOWN:
                unanswered.append(outcome)
            if outcome.ending is Ending.DONE or not unanswered:
                table = _table(outcome.raise_unless().reply["TransitGatewayRouteTable"])
                may_have_spares = bool(unanswered)
            elif found := self._find_after_lost_reply(token, parent_id, outcome, op):
                table = found
                may_have_spares = len(unanswered) > 1
            else:
                return None
            if may_have_spares:
                self._delete_spares(table, token, op.with_timeout(op.timeout_seconds))
            return table

        try:
            table = op.retry(create_or_find, until=bool)
        except RoutekeeperError as error:
            if unanswered and MAY_BE_LIVE not in str(error):
                raise RoutekeeperError(f"{error} {MAY_BE_LIVE}") from None
            raise
        if table is None:
            raise RoutekeeperError(str(unanswered[-1].error))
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
        about = about_table(table_id)
        codes = Codes(empty=NO_TABLE)
        outcome = self._ec2.call("SearchTransitGatewayRoutes", params, codes, about, op)
        return bool(outcome.raise_unless(Occupancy.EMPTY).reply.get("Routes"))

    def _find_after_lost_reply(
        self, token: str, parent_id: str, latest: Outcome, op: Operation
    ) -> TransitTable | None:
        """Look for a table that an unanswered create made. Return None to have it sent again."""
        # A refusal now may be of a quota that the unanswered attempt has filled.
        is_last_look = latest.ending is Ending.REFUSED or op.seconds_left < 2 * _LOOK_SECONDS
        looking = op.with_timeout(op.seconds_left if is_last_look else _LOOK_SECONDS)
        table = looking.retry(lambda: self._find_by_token(token, parent_id, op), until=bool)
        if table is None and is_last_look:
            raise RoutekeeperError(str(latest.error))
        return table

    def _find_by_token(self, token: str, parent_id: str, op: Operation) -> TransitTable | None:
        tables = self.find("transit-gateway-id", parent_id, op)
        return next((each for each in tables if each.tags.get(PROBE_TAG) == token), None)

    def _delete_spares(self, kept: TransitTable, token: str, op: Operation) -> None:
        """Delete the other tables that have the token. Never raise, as `kept` must reach state."""
        mark = f"{token}-kept"

        def tables_if_fresh() -> list[TransitTable]:
            # A read that shows the mark shows every table that was made before it.
            tables = self.find("transit-gateway-id", kept.parent_id, op)
            return tables if any(each.tags.get(PROBE_TAG) == mark for each in tables) else []

        def delete_spare(table_id: str) -> bool:
            return op.retry(lambda: self.delete(table_id, op, patient_until=0), until=bool)

        with suppress(RoutekeeperError):
            self.tag(kept.id, {PROBE_TAG: mark}, op, patient_until=inf)
            if tables := op.retry(tables_if_fresh, until=bool):
                spares = [each.id for each in tables if each.tags.get(PROBE_TAG) == token]
                if all(delete_spare(table_id) for table_id in spares):
                    return
        op.say(
            f"A reply was lost, so {shown(kept.parent_id)} may have a spare table beside "
            f"{shown(kept.id)}, with the same owner tag. If `routekeeper audit` finds one, delete "
            "it."
        )

    def _with_associations(self, table: TransitTable, op: Operation) -> TransitTable | None:
        listed = self.listed(
            "GetTransitGatewayRouteTableAssociations", "Associations", table.id, op
        )
        if listed is None:
            return None
        live = {
            each["TransitGatewayAttachmentId"]: each
            for each in listed
            if each["State"] in ASSOCIATED
        }
        return replace(table, users=table.users | live.keys(), associations=live)

    def _described(self, name: str, value: str, op: Operation) -> list[Json]:
        params = {"Filters": filters({name: value}), "MaxResults": PAGE_SIZE}
        about = f"{name} {shown(value)}"
        pages = self._ec2.pages("DescribeTransitGatewayRouteTables", params, about, op)
        return [each for page in pages for each in page["TransitGatewayRouteTables"]]


def about_table(table_id: str) -> str:
    """Name the table for a message."""
    return f"transit gateway route table {shown(table_id)}"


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
    """Return the VPC or other resource behind an attachment, an association or a propagation."""
    fields = {"resource_id": "ResourceId", "resource_type": "ResourceType"}
    return {name: described[key] for name, key in fields.items() if key in described}
