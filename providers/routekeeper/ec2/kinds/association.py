"""Which table a subnet or a gateway uses.

Every replace issues a new association ID, so "no such association" may mean "superseded".
"""

from collections.abc import Mapping
from typing import Any

from routekeeper.ec2.client import Json
from routekeeper.ec2.codes import NO_TABLE, Codes
from routekeeper.ec2.kind import Kind, Reading
from routekeeper.ec2.tables.vpc import VpcTable, association_state, failure_of
from routekeeper.errors import RoutekeeperError
from routekeeper.model.outcome import Ending, Occupancy, Outcome
from routekeeper.model.signatures import Signature
from routekeeper.model.slots import Current, Details, Occupant, Record, Slot
from routekeeper.model.values import id_of, prefix_of
from routekeeper.timing.doubt import READ_GAP_SECONDS, READS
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
    signature = ASSOCIATION

    def create(self, slot: Slot, target: str, op: Operation) -> Outcome:
        params = {f"{_noun(slot).title()}Id": slot.place, "RouteTableId": target}
        return self._write("AssociateRouteTable", slot, params, _CODES, op)

    def replace(self, slot: Slot, target: str, over: Current, op: Operation) -> Outcome:
        params = {"RouteTableId": target}
        return self._by_id("ReplaceRouteTableAssociation", slot, over.details, params, op)

    def delete(self, record: Record, op: Operation) -> Outcome:
        outcome = self._vacate(record, record.details, op)
        for number in range(READS):
            if outcome.occupancy is not Occupancy.EMPTY:
                break
            op.clock.sleep(min(READ_GAP_SECONDS, op.seconds_left) if number else 0)
            occupant = self.occupant(record.slot, op)
            if occupant and occupant.points_to(record.written):
                outcome = self._vacate(record, occupant.details, op)
        return outcome

    def occupant(self, slot: Slot, op: Operation) -> Occupant | None:
        tables = self._tables.vpc.find(self._filter(slot), slot, op)
        found = filter(None, (self._occupant_in(table, slot) for table in tables))
        return min(found, key=lambda occupant: occupant.failure, default=None)

    def read(self, slot: Slot, target: str, since: float, op: Operation) -> Reading:
        table, began = self._tables.vpc.read(target, since, op)
        occupant = self._occupant_in(table, slot) if table else None
        is_live = occupant and not occupant.failure
        return Reading(occupant if is_live else self.occupant(slot, op), began)

    def table_of(self, slot: Slot, target: str) -> str:
        return target

    def _vacate(self, record: Record, details: Details, op: Operation) -> Outcome:
        return self._by_id("DisassociateRouteTable", record.slot, details, {}, op)

    def _by_id(
        self, action: str, slot: Slot, details: Details, params: Json, op: Operation
    ) -> Outcome:
        if ASSOCIATION_ID not in details:
            return Outcome(Ending.REFUSED, occupancy=Occupancy.EMPTY)
        params = params | {"AssociationId": details[ASSOCIATION_ID]}
        return self._write(action, slot, params, _CODES, op)

    def _details(self, reply: Mapping[str, Any]) -> Details:
        if failure := failure_of(reply):
            raise RoutekeeperError(
                f"EC2 failed the association: {failure}. Correct that, and run again."
            )
        return {ASSOCIATION_ID: reply.get("AssociationId") or reply.get("NewAssociationId", "")}

    def _filter(self, slot: Slot) -> dict[str, str]:
        return {f"association.{_noun(slot)}-id": slot.place}

    def _occupant_in(self, table: VpcTable, slot: Slot) -> Occupant | None:
        if (association := table.associations.get(slot.place)) is None:
            return None
        details = {ASSOCIATION_ID: association["RouteTableAssociationId"]}
        return Occupant(
            table.id, association_state(association), details, failure=failure_of(association)
        )


def _noun(slot: Slot) -> str:
    return "subnet" if prefix_of(slot.place) == "subnet" else "gateway"
