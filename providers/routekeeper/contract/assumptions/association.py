"""Which table a subnet, a gateway or a whole VPC uses."""

from routekeeper.contract import reads, sorts
from routekeeper.contract.assumption import assumes
from routekeeper.contract.calls import ACCEPTED, Json
from routekeeper.contract.lab import Lab
from routekeeper.contract.probe import Probe

TAKEN = "Resource.AlreadyAssociated"
NO_ASSOCIATION = "InvalidAssociationID.NotFound"
_ID = "RouteTableAssociationId"


@assumes(f"An identical association is accepted with the same ID, or refused with {TAKEN}.")
def identical(ec2: Probe, lab: Lab) -> None:
    pair = {"RouteTableId": lab.table, "SubnetId": lab.new_subnet()}
    first = ec2.prepare("AssociateRouteTable", **pair)["AssociationId"]
    again = ec2.expect(f"{ACCEPTED}|{TAKEN}", "AssociateRouteTable", **pair)
    if not again.code:
        ec2.require("the ID", again.reply.get("AssociationId"), first)


@assumes(f"A subnet that has a table is refused a second with {TAKEN}.")
def taken(ec2: Probe, lab: Lab) -> None:
    subnet = {"SubnetId": lab.new_subnet()}
    ec2.prepare("AssociateRouteTable", RouteTableId=lab.table, **subnet)
    ec2.expect(TAKEN, "AssociateRouteTable", RouteTableId=lab.other_table, **subnet)


@assumes(
    f"A replace moves a subnet under the ID in its reply. An ID that it superseded gives "
    f"{NO_ASSOCIATION}, as may one that was disassociated."
)
def replace(ec2: Probe, lab: Lab) -> None:
    subnet_id, other = lab.new_subnet(), {"RouteTableId": lab.other_table}
    joined = ec2.prepare("AssociateRouteTable", RouteTableId=lab.table, SubnetId=subnet_id)
    old = joined["AssociationId"]
    moved = ec2.expect(ACCEPTED, "ReplaceRouteTableAssociation", AssociationId=old, **other)
    new, wanted = moved.reply["NewAssociationId"], {"association.subnet-id": subnet_id}
    ec2.shows("the move", lambda: _find(ec2, wanted, **other, **{_ID: new}, SubnetId=subnet_id))
    if new != old:
        ec2.expect(NO_ASSOCIATION, "DisassociateRouteTable", AssociationId=old)
    ec2.expect(ACCEPTED, "DisassociateRouteTable", AssociationId=new)
    ec2.expect(f"{NO_ASSOCIATION}|{ACCEPTED}", "DisassociateRouteTable", AssociationId=new)


@assumes("A subnet that EC2 cannot see is refused with InvalidSubnetID.NotFound.")
def missing_subnet(ec2: Probe, lab: Lab) -> None:
    pair = {"RouteTableId": lab.table, "SubnetId": lab.delete(sorts.SUBNET, lab.new_subnet())}
    ec2.expect("InvalidSubnetID.NotFound", "AssociateRouteTable", **pair)


@assumes("A gateway's association can be found by the gateway.")
def gateway(ec2: Probe, lab: Lab) -> None:
    pair = {"RouteTableId": lab.new_table(), "GatewayId": lab.internet_gateway}
    joined = ec2.expect(ACCEPTED, "AssociateRouteTable", **pair).reply["AssociationId"]
    wanted = {"association.gateway-id": lab.internet_gateway}
    ec2.shows("the association", lambda: _find(ec2, wanted, **pair, **{_ID: joined}))


@assumes("A VPC's main association can be found, replaced, and put back.")
def main(ec2: Probe, lab: Lab) -> None:
    wanted = {"vpc-id": lab.vpc, "association.main": "true"}

    def main_table() -> Json:
        found = sorts.TABLE.find(ec2.calls, wanted)
        own = (table for table in found if table["VpcId"] == lab.vpc)
        return next((e for table in own for e in table["Associations"] if e.get("Main")), {})

    def make_main(table_id: str, association_id: str) -> str:
        params = {"AssociationId": association_id, "RouteTableId": table_id}
        new = ec2.expect(ACCEPTED, "ReplaceRouteTableAssociation", **params).reply
        shown = {"RouteTableId": table_id, _ID: new["NewAssociationId"], "Main": True}
        return str(ec2.shows("the new main table", lambda: _find(ec2, wanted, **shown))[_ID])

    original = ec2.first("the main table", main_table)
    table_id = lab.tag_as_own(sorts.TABLE, original["RouteTableId"])
    make_main(table_id, make_main(lab.new_table(), original[_ID]))


def _find(ec2: Probe, wanted: dict[str, str], **fields: object) -> Json:
    listed = (e for table in sorts.TABLE.find(ec2.calls, wanted) for e in table["Associations"])
    return next((each for each in listed if reads.having(each, **fields)), {})
