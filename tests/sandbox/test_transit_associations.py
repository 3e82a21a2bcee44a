"""Test how an attachment joins and leaves a transit table."""

import pytest

from routekeeper.sandbox import Weather
from tests.sandbox.hub import (
    ASSOCIATE,
    ATTACHMENT,
    DISASSOCIATE,
    TABLE,
    changes,
    new_hub,
    pair,
    where,
)

DESCRIBE, TAKEN = "DescribeTransitGatewayAttachments", "Resource.AlreadyAssociated"


def association(call, attachment):
    [found] = call(DESCRIBE, TransitGatewayAttachmentIds=[attachment])["TransitGatewayAttachments"]
    return found.get("Association")


def test_an_attachment_has_one_table_and_the_refusal_does_not_name_it(call, hub, red, blue):
    call(ASSOCIATE, **pair(red, hub.a))
    for table in (red, blue):
        refusal = call.error(ASSOCIATE, **pair(table, hub.a))
        assert (refusal["Code"], red in refusal["Message"]) == (TAKEN, False)
    assert call.code(DISASSOCIATE, **pair(blue, hub.a)) == "InvalidAssociation.NotFound"


@pytest.mark.parametrize(("other", "code"), [(False, TAKEN), (True, "IncorrectState")])
def test_a_move_leaves_a_gap(sandbox, call, hub, red, blue, other, code):
    sandbox.weather = Weather(disassociating_seconds=34, other_answers=other)
    call(ASSOCIATE, **pair(red, hub.a))
    call(DISASSOCIATE, **pair(red, hub.a))
    sandbox.clock.sleep(33)
    assert association(call, hub.a) == {TABLE: red, "State": "disassociating"}
    assert sandbox.truth.transit_table_of(hub.a) is None
    assert call.code(ASSOCIATE, **pair(blue, hub.a)) == code
    assert call.code(DISASSOCIATE, **pair(red, hub.a)) == "IncorrectState"
    sandbox.clock.sleep(1)
    assert association(call, hub.a) is None
    call(ASSOCIATE, **pair(blue, hub.a))
    moves = [(hub.a, "", None, red), (hub.a, "", red, None), (hub.a, "", None, blue)]
    assert changes(sandbox, "transit association") == moves


def test_an_association_cannot_be_undone_while_it_is_being_made(sandbox, call, hub, red):
    sandbox.clock.sleep(5)
    sandbox.weather = Weather(pending_seconds=5)
    assert call(ASSOCIATE, **pair(red, hub.a))["Association"]["State"] == "associating"
    assert call.code(DISASSOCIATE, **pair(red, hub.a)) == "IncorrectState"
    sandbox.clock.sleep(5)
    assert call.code(DISASSOCIATE, **pair(red, hub.a)) is None


def test_both_reads_lag_over_http_and_are_logged_as_reads(sandbox, ec2, hub, red):
    def reads():
        [found] = ec2.describe_transit_gateway_attachments(
            **where("transit-gateway-attachment-id", hub.a)
        )["TransitGatewayAttachments"]
        assert (found["TransitGatewayId"], found["ResourceType"]) == (hub.gateway, "vpc")
        users = ec2.get_transit_gateway_route_table_associations(**{TABLE: red})["Associations"]
        return found.get("Association"), [each[ATTACHMENT] for each in users]

    sandbox.clock.sleep(30)
    sandbox.weather = Weather(replica_lag_seconds=(30,))
    ec2.associate_transit_gateway_route_table(**pair(red, hub.a))
    assert reads() == (None, [])
    sandbox.clock.sleep(30)
    assert reads() == ({TABLE: red, "State": "associated"}, [hub.a])
    assert (sandbox.writes, len(sandbox.calls), sandbox.faults["stale read"]) == ([ASSOCIATE], 5, 2)


def test_an_attachment_arrives_in_the_default_table_and_leaves_when_deleted(sandbox, ec2):
    hub, truth = new_hub(sandbox, default_tables=True), sandbox.truth
    default = truth.default_transit_table(hub.gateway)
    assert (truth.transit_table_of(hub.a), truth.propagating(default)) == (default, {hub.a, hub.b})
    assert truth.attachment_routes(hub.a) == {"10.1.0.0/16": hub.a, "10.2.0.0/16": hub.b}
    ec2.delete_transit_gateway_vpc_attachment(**{ATTACHMENT: hub.a})
    assert (truth.transit_table_of(hub.a), truth.propagating(default)) == (None, {hub.b})
    assert truth.attachment_routes(hub.a) == {}
    assert changes(sandbox, "transit association") == [(hub.a, "", default, None)]


def test_a_deleted_attachment_stays_listed_and_its_vpc_can_attach_again(ec2, network):
    gateway = network.new_transit_gateway()
    old = network.attach(gateway)
    ec2.delete_transit_gateway_vpc_attachment(**{ATTACHMENT: old})
    new, query = network.attach(gateway), where("transit-gateway-id", gateway)
    for rows in (
        ec2.describe_transit_gateway_vpc_attachments(**query)["TransitGatewayVpcAttachments"],
        ec2.describe_transit_gateway_attachments(**query)["TransitGatewayAttachments"],
    ):
        assert {row[ATTACHMENT]: row["State"] for row in rows} == {old: "deleted", new: "available"}


def test_a_policy_table_takes_the_place_of_a_route_table(sandbox, call, hub, red):
    sandbox.act("AssociatePolicyTable", **{ATTACHMENT: hub.a})
    assert association(call, hub.a).keys() == {"TransitGatewayPolicyTableId", "State"}
    assert call.code(ASSOCIATE, **pair(red, hub.a)) == TAKEN
    assert sandbox.truth.transit_table_of(hub.a) is None


def test_an_attachment_must_exist_on_the_tables_gateway(call, network, red):
    missing = "InvalidTransitGatewayAttachmentID.NotFound"
    assert call.code(ASSOCIATE, **pair(red, "tgw-attach-0")) == missing
    assert call.code(DESCRIBE, TransitGatewayAttachmentIds=["tgw-attach-0"]) == missing
    assert call.code(ASSOCIATE, **pair(red, network.new_attachment())) == "InvalidParameterValue"
