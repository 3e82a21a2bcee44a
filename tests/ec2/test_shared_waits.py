"""Calls share a timeout only if they wait for the same thing."""

from math import inf

import pytest

from routekeeper.ec2.codes import NO_TABLE
from routekeeper.ec2.tables.base import TableMissing
from routekeeper.errors import Ec2Error
from routekeeper.model.slots import Slot
from tests.ec2.support import TIMEOUT_SECONDS, accepted

BLOCK = "10.9.0.0/16"


def tag(stub, table):
    stub.tables.vpc.tag(table, {"Name": "a"}, stub.op(), inf)


def untag(stub, table):
    stub.tables.vpc.untag(table, ["Name"], stub.op(), inf)


def add_endpoint(stub, table):
    stub.create(Slot("endpoint_association", table, "vpce-1"), "propagating")


def propagate(stub, table):
    stub.create(Slot("propagation", table, "vgw-1"), "propagating")


def route_to(target):
    return lambda stub, table: stub.create(Slot("route", table, BLOCK), target)


def time_out(stub, call, table, code, message):
    stub.refuse_for(inf, code, message.format(table=table))
    with pytest.raises(Ec2Error, match="at the 300 s timeout"):
        call(stub, table)


ERRORS = [
    (tag, NO_TABLE, "The ID '{table}' does not exist"),
    (tag, NO_TABLE, "No."),
    (untag, NO_TABLE, "The ID '{table}' does not exist"),
    (add_endpoint, NO_TABLE, "The ID '{table}' does not exist"),
    (route_to("nat-1"), NO_TABLE, "The ID {table} does not exist."),
    (route_to("tgw-1"), "InvalidTransitGatewayID.NotFound", "The ID 'tgw-1' does not exist"),
    (route_to("vgw-1"), "Gateway.NotAttached", "resource vgw-1 is not attached"),
    (propagate, "Gateway.NotAttached", "resource vgw-1 is not attached"),
]


@pytest.mark.parametrize(("call", "code", "message"), ERRORS)
def test_another_table_gets_a_wait_of_its_own(stub, call, code, message):
    time_out(stub, call, "rtb-1", code, message)
    began = stub.clock.now()
    stub.refuse_for(20, code, message.format(table="rtb-2"))

    call(stub, "rtb-2")

    assert stub.clock.now() - began >= 20


@pytest.mark.parametrize(("call", "code", "message"), ERRORS)
def test_the_same_table_is_waited_for_once(stub, call, code, message):
    began = stub.clock.now()
    for _ in range(3):
        time_out(stub, call, "rtb-1", code, message)
    assert stub.clock.now() - began == pytest.approx(TIMEOUT_SECONDS)


def test_a_mistyped_target_is_waited_for_once_across_tables(stub):
    began = stub.clock.now()
    for table in ("rtb-1", "rtb-2"):
        time_out(stub, route_to("nat-1"), table, "InvalidNatGatewayID.NotFound", "No 'nat-1'")
    assert stub.clock.now() - began == pytest.approx(TIMEOUT_SECONDS)


def test_a_write_in_another_region_gets_a_wait_of_its_own(stub):
    time_out(stub, route_to("nat-1"), "rtb-1", NO_TABLE, "No {table}")
    stub.connect("us-east-1")
    stub.refuse_for(20, NO_TABLE, "No rtb-1")

    assert route_to("nat-1")(stub, "rtb-1").error is None


def test_a_read_in_another_region_gets_a_wait_of_its_own(stub):
    stub.answer = lambda *_: accepted(RouteTables=[])
    with pytest.raises(TableMissing):
        stub.tables.vpc.wait_for("rtb-1", stub.op())
    stub.connect("us-east-1")
    reads = iter([[]] * 5 + [[{"RouteTableId": "rtb-1", "VpcId": "vpc-1"}]])
    stub.answer = lambda *_: accepted(RouteTables=next(reads))

    assert stub.tables.vpc.wait_for("rtb-1", stub.op()).id == "rtb-1"
