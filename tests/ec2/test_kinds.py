"""What every kind must supply, and what a kind makes of a refused read."""

import pytest

from routekeeper.ec2.kinds import RESOURCE_SIGNATURES
from routekeeper.ec2.kinds.propagation import PROPAGATION
from routekeeper.ec2.tables import TABLE_SIGNATURES
from routekeeper.errors import Ec2Error
from routekeeper.model.slots import Slot
from tests.ec2.support import accepted, refusal


@pytest.mark.parametrize("field", ["pulumi_type", "pulumi_aws_type", "terraform_type", "aws_type"])
def test_each_resource_has_type_names_of_its_own(field):
    signatures = [*RESOURCE_SIGNATURES, *TABLE_SIGNATURES.values()]
    names = [getattr(each, field) for each in signatures if each is not PROPAGATION]
    assert all(names)
    assert len(set(names)) == len(names)


@pytest.mark.parametrize(
    ("kind", "key"), [("transit_gateway_route", "10.9.0.0/16"), ("prefix_list_reference", "pl-1")]
)
def test_a_blackhole_whose_attachment_cannot_be_read_is_an_error(stub, kind, key):
    route = {"DestinationCidrBlock": key, "Type": "static", "State": "blackhole"}
    reference = {"PrefixListId": key, "Blackhole": True, "State": "available"}

    def answer(action, _):
        if action == "DescribeTransitGatewayAttachments":
            return refusal("UnauthorizedOperation")
        return accepted(Routes=[route], TransitGatewayPrefixListReferences=[reference])

    stub.answer = answer
    with pytest.raises(Ec2Error, match="Allow ec2:DescribeTransitGatewayAttachments"):
        stub.kinds[kind].read(Slot(kind, "tgw-rtb-1", key), "tgw-attach-1", 0, stub.op())
