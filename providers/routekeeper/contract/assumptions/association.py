"""Check how EC2 associates a table with a subnet, a gateway or a whole VPC."""

from routekeeper.contract.assumption import assumes
from routekeeper.contract.checker import Checker
from routekeeper.contract.client import ACCEPTED, Json
from routekeeper.contract.resource_types import SUBNET, TABLE
from routekeeper.contract.rows import if_matching
from routekeeper.contract.scratch_network import ScratchNetwork

TAKEN = "Resource.AlreadyAssociated"
NO_ASSOCIATION = "InvalidAssociationID.NotFound"
_ID = "RouteTableAssociationId"


@assumes(f"An identical association is accepted with the same ID, or refused with {TAKEN}.")
def identical(ec2: Checker, network: ScratchNetwork) -> None:
    pair = {"RouteTableId": network.table, "SubnetId": network.new_subnet()}
    first = ec2.prepare("AssociateRouteTable", **pair)["AssociationId"]
    again = ec2.expect(f"{ACCEPTED}|{TAKEN}", "AssociateRouteTable", **pair)
    if not again.code:
        ec2.require("the ID", again.reply.get("AssociationId"), first)


@assumes(f"A subnet that has a table is refused a second with {TAKEN}.")
def taken(ec2: Checker, network: ScratchNetwork) -> None:
    subnet = {"SubnetId": network.new_subnet()}
    ec2.prepare("AssociateRouteTable", RouteTableId=network.table, **subnet)
    ec2.expect(TAKEN, "AssociateRouteTable", RouteTableId=network.other_table, **subnet)


@assumes(
    f"A replace moves a subnet under the ID in its reply. An ID that it superseded gives "
    f"{NO_ASSOCIATION}, as may one that was disassociated."
)
def replace(ec2: Checker, network: ScratchNetwork) -> None:
    subnet_id, other = network.new_subnet(), {"RouteTableId": network.other_table}
    joined = ec2.prepare("AssociateRouteTable", RouteTableId=network.table, SubnetId=subnet_id)
    old = joined["AssociationId"]
    moved = ec2.expect(ACCEPTED, "ReplaceRouteTableAssociation", AssociationId=old, **other)
    new, wanted = moved.reply["NewAssociationId"], {"association.subnet-id": subnet_id}
    ec2.wait_until_steady(
        "the move", lambda: _find(ec2, wanted, **other, **{_ID: new}, SubnetId=subnet_id)
    )
    if new != old:
        ec2.expect(NO_ASSOCIATION, "DisassociateRouteTable", AssociationId=old)
    ec2.expect(ACCEPTED, "DisassociateRouteTable", AssociationId=new)
    ec2.expect(f"{NO_ASSOCIATION}|{ACCEPTED}", "DisassociateRouteTable", AssociationId=new)


@assumes("A subnet that EC2 cannot see is refused with InvalidSubnetID.NotFound.")
def missing_subnet(ec2: Checker, network: ScratchNetwork) -> None:
    pair = {"RouteTableId": network.table, "SubnetId": network.delete(SUBNET, network.new_subnet())}
    ec2.expect("InvalidSubnetID.NotFound", "AssociateRouteTable", **pair)


@assumes("A gateway's association can be found by the gateway.")
def gateway(ec2: Checker, network: ScratchNetwork) -> None:
    pair = {"RouteTableId": network.new_table(), "GatewayId": network.internet_gateway}
    joined = ec2.expect(ACCEPTED, "AssociateRouteTable", **pair).reply["AssociationId"]
    wanted = {"association.gateway-id": network.internet_gateway}
    ec2.wait_until_steady("the association", lambda: _find(ec2, wanted, **pair, **{_ID: joined}))


@assumes("A VPC's main association can be found, replaced, and put back.")
def main(ec2: Checker, network: ScratchNetwork) -> None:
    wanted = {"vpc-id": network.vpc, "association.main": "true"}

    def main_table() -> Json:
        for table in TABLE.find(ec2.client, wanted):
            for association in table["Associations"]:
                if table["VpcId"] == network.vpc and association.get("Main"):
                    return dict(association)
        return {}

    def make_main(table_id: str, association_id: str) -> str:
        params = {"AssociationId": association_id, "RouteTableId": table_id}
        new = ec2.expect(ACCEPTED, "ReplaceRouteTableAssociation", **params).reply
        shown = {"RouteTableId": table_id, _ID: new["NewAssociationId"], "Main": True}
        return str(
            ec2.wait_until_steady("the new main table", lambda: _find(ec2, wanted, **shown))[_ID]
        )

    original = ec2.wait_for("the main table", main_table)
    table_id = network.tag_as_own(TABLE, original["RouteTableId"])
    replaced_id = make_main(network.new_table(), original[_ID])
    make_main(table_id, replaced_id)


def _find(ec2: Checker, wanted: dict[str, str], **fields: object) -> Json:
    """Return an association that has `fields` from the tables that match `wanted`, if any."""
    listed = (e for table in TABLE.find(ec2.client, wanted) for e in table["Associations"])
    return next((each for each in listed if if_matching(each, **fields)), {})
