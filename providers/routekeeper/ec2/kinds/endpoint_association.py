"""Writes and reads a gateway endpoint's route, which only a call on the endpoint can write."""

from routekeeper.ec2.codes import Codes
from routekeeper.ec2.kind import Kind, Reading
from routekeeper.model.outcome import Outcome
from routekeeper.model.signatures import PROPAGATING, Signature
from routekeeper.model.slots import Current, Occupant, Record, Slot
from routekeeper.model.values import id_of
from routekeeper.timing.operation import Operation

ENDPOINT_ASSOCIATION = Signature(
    "endpoint_association",
    pulumi_type="VpcEndpointRouteTableAssociation",
    pulumi_aws_type="aws:ec2/vpcEndpointRouteTableAssociation:VpcEndpointRouteTableAssociation",
    terraform_type="routekeeper_vpc_endpoint_route_table_association",
    aws_type="aws_vpc_endpoint_route_table_association",
    import_id="vpce-1/rtb-1",
    places={"route_table_id": id_of("rtb")},
    keys={"vpc_endpoint_id": id_of("vpce")},
)

_MISSING = "Invalid(VpcEndpoint|RouteTable)I[Dd].NotFound"
_ADD = Codes(
    not_yet=f"{_MISSING}|InvalidParameter: .*(not exist|not found)",
    advice={
        r"(?!Unauthorized|Auth|RequestExpired|Expired|\w+\.NotFound)": (
            "Check that it is a gateway endpoint in the table's VPC. A table takes one for each "
            "service, so remove any other in a run of its own."
        )
    },
)
_REMOVE = Codes(empty=f"{_MISSING}|InvalidParameter:")


class EndpointAssociation(Kind):
    """Makes the calls that add a table to a gateway endpoint, or remove it."""

    signature = ENDPOINT_ASSOCIATION

    def create(self, slot: Slot, target: str, op: Operation) -> Outcome:
        params = {"VpcEndpointId": slot.key, "AddRouteTableIds": [slot.place]}
        return self._write("ModifyVpcEndpoint", slot, params, _ADD, op)

    def replace(self, slot: Slot, target: str, over: Current, op: Operation) -> Outcome:
        return self.create(slot, target, op)

    def delete(self, record: Record, op: Operation) -> Outcome:
        params = {"VpcEndpointId": record.slot.key, "RemoveRouteTableIds": [record.slot.place]}
        return self._write("ModifyVpcEndpoint", record.slot, params, _REMOVE, op)

    def read(self, slot: Slot, target: str, since: float, op: Operation) -> Reading:
        table, began = self._tables.vpc.read(slot.place, since, op)
        is_there = table is not None and slot.key in table.endpoints
        return Reading(Occupant(PROPAGATING, "active") if is_there else None, began)
