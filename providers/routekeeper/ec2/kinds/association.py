"""Writes and reads the association that says which table a subnet or a gateway uses.

Every replace issues a new association ID, so "no such association" may mean "superseded".
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from routekeeper.ec2.client import TEXT_LEFT_OUT, Json
from routekeeper.ec2.codes import NO_TABLE, Codes
from routekeeper.ec2.kind import Kind, Reading
from routekeeper.ec2.tables.vpc import VpcTable, association_state, failure_of
from routekeeper.errors import RoutekeeperError
from routekeeper.model.outcome import Ending, Occupancy, Outcome
from routekeeper.model.secrets import is_secret
from routekeeper.model.signatures import Signature
from routekeeper.model.slots import Current, Details, Occupant, Record, Slot
from routekeeper.model.values import id_of, prefix_of
from routekeeper.timing.doubt import ANY_READ
from routekeeper.timing.operation import Operation

ASSOCIATION_ID = "association_id"
ASSOCIATION = Signature(
    "association",
    pulumi_type="RouteTableAssociation",
    pulumi_aws_type="aws:ec2/routeTableAssociation:RouteTableAssociation",
    terraform_type="routekeeper_route_table_association",
    aws_type="aws_route_table_association",
    import_id="subnet-1/rtb-1",
    places={"subnet_id": id_of("subnet"), "gateway_id": id_of("igw", "vgw")},
    targets={"route_table_id": id_of("rtb")},
    outputs=(ASSOCIATION_ID,),
    working_state="associated",
)

_CODES = Codes(
    taken="Resource.AlreadyAssociated",
    empty="InvalidAssociationID.NotFound",
    not_yet=f"{NO_TABLE}|Invalid(Subnet|Gateway)ID.NotFound",
)


class Association(Kind):
    """Makes the calls for a subnet's or a gateway's association."""

    signature = ASSOCIATION

    def create(self, slot: Slot, target: str, op: Operation) -> Outcome:
        params = {f"{_place_type(slot).title()}Id": slot.place, "RouteTableId": target}
        return self._write("AssociateRouteTable", slot, params, _CODES, op)

    def replace(self, slot: Slot, target: str, over: Current, op: Operation) -> Outcome:
        params = {"RouteTableId": target}
        return self._write_by_id("ReplaceRouteTableAssociation", slot, over.details, params, op)

    def delete(self, record: Record, op: Operation) -> Outcome:
        outcome = self._vacate(record, record.details, op)
        if outcome.occupancy is not Occupancy.EMPTY:
            return outcome

        # The recorded ID may have been superseded, so look for the present one.
        def vacate_by_present_id() -> Outcome:
            nonlocal outcome
            occupant = self.occupant(record.slot, op)
            if occupant and occupant.points_to(record.written):
                outcome = self._vacate(record, occupant.details, op)
            return outcome

        op.raise_if_cancelled()
        return op.retry_a_few_times(
            vacate_by_present_id, until=lambda latest: latest.occupancy is not Occupancy.EMPTY
        )

    def occupant(self, slot: Slot, op: Operation) -> Occupant | None:
        tables = self._tables.vpc.find(self._filter(slot), slot, op)
        found = filter(None, (self._occupant_in(table, slot) for table in tables))
        # A live association has no failure, so it sorts before a failed one.
        return min(found, key=lambda occupant: occupant.failure, default=None)

    def read(self, slot: Slot, target: str, since: float, op: Operation) -> Reading:
        table, began = self._tables.vpc.read(target, since, op)
        occupant = self._occupant_in(table, slot) if table else None
        if occupant is None or occupant.failure:
            # The shared read covers one table, and the subnet may be in another.
            occupant = self.occupant(slot, op)
        return Reading(occupant, began)

    def entry_in_table(self, slot: Slot, target: str, op: Operation) -> Occupant | None:
        table, _ = self._tables.vpc.read(target, ANY_READ, op)
        return self._occupant_in(table, slot) if table else None

    def table_of(self, slot: Slot, target: str) -> str:
        return target

    def _vacate(self, record: Record, details: Details, op: Operation) -> Outcome:
        """Undo the association whose ID is in `details`."""
        if record.returns_to and self.is_visible(record.returns_to, op):
            return self.replace(
                record.slot, record.returns_to, Current(record.written, details), op
            )
        return self._write_by_id("DisassociateRouteTable", record.slot, details, {}, op)

    def _write_by_id(
        self, action: str, slot: Slot, details: Details, params: Json, op: Operation
    ) -> Outcome:
        if ASSOCIATION_ID not in details:
            return Outcome(Ending.REFUSED, occupancy=Occupancy.EMPTY)
        params = params | {"AssociationId": details[ASSOCIATION_ID]}
        return self._write(action, slot, params, _CODES, op)

    def _write(self, action: str, slot: Slot, params: Json, codes: Codes, op: Operation) -> Outcome:
        outcome = self._ec2.call(action, params, codes, slot, op)
        # EC2 can accept the call, and say in its reply that the association failed.
        if failure := _shown_failure(outcome.reply, (slot, params)):
            raise RoutekeeperError(
                f"EC2 failed the association: {failure}. Correct that, and run again."
            )
        return replace(outcome, reply=self._details(outcome.reply))

    def _details(self, reply: Mapping[str, Any]) -> Details:
        return {ASSOCIATION_ID: reply.get("AssociationId") or reply.get("NewAssociationId", "")}

    def _filter(self, slot: Slot) -> dict[str, str]:
        return {f"association.{_place_type(slot)}-id": slot.place}

    def _occupant_in(self, table: VpcTable, slot: Slot) -> Occupant | None:
        if (association := table.associations.get(slot.place)) is None:
            return None
        details = {ASSOCIATION_ID: association["RouteTableAssociationId"]}
        failure = _shown_failure(association, (slot, table.id))
        return Occupant(table.id, association_state(association), details, failure=failure)


def _shown_failure(association: Mapping[str, Any], involved: object) -> str:
    """Return why the association failed, without EC2's text if that may repeat a secret."""
    failure = failure_of(association)
    return TEXT_LEFT_OUT if failure and is_secret(involved) else failure


def _place_type(slot: Slot) -> str:
    return "subnet" if prefix_of(slot.place) == "subnet" else "gateway"
