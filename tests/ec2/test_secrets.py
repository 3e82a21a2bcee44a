"""Messages are built without secrets, and still say what is wrong."""

import json
from math import inf

import pytest

from routekeeper.ec2.aws_settings import AwsSettings
from routekeeper.ec2.codes import NO_TABLE
from routekeeper.ec2.kinds.route import ROUTE
from routekeeper.errors import BadInput, Ec2Error, RoutekeeperError
from routekeeper.model import values
from routekeeper.model.arguments import at
from routekeeper.model.secrets import hiding
from routekeeper.model.slots import Record, Slot
from routekeeper.model.tags import parse_tags
from tests.ec2.support import accepted

BLOCK = "10.77.0.0/16"


@pytest.mark.parametrize(
    ("parse", "secret", "cause"),
    [
        (values.cidr, "10.77.0.1/16", "host bits"),
        (values.cidr, " 2001:DB8:77::1/48", "host bits"),
        (values.cidr, "10.77.0.1", "no prefix length"),
        (values.cidr, "fe80::77%eth0/64", "scope"),
        (values.cidr, "10.77/16", "not a CIDR block"),
        (values.address, BLOCK, "not one IP address"),
        (values.destination, "pl-77z", "expected an ID"),
        (values.target, "TGW-ATTACH-77", "is an attachment"),
        (values.target, "sg-77", "not a route target"),
        (values.transit_target, "nat-77", "expected an ID"),
        (values.text, "x" * 2077, "too long"),
        *[
            (parse, "x77", "expected")
            for parse in (
                *(values.region, values.role_arn, values.on_conflict, values.on_loss),
                *(values.flag, values.seconds, values.duration),
            )
        ],
    ],
)
def test_a_parser_shows_nothing_of_a_secret(parse, secret, cause):
    with hiding([secret]), pytest.raises(ValueError, match=cause) as hidden:
        parse(secret)
    with pytest.raises(ValueError, match="77"):
        parse(secret)
    assert "77" not in str(hidden.value)


def test_a_signature_hides_only_the_secret_argument():
    given = {"route_table_id": "oops", "destination": BLOCK, "gateway_id": "NAT-77"}
    with hiding(["NAT-77"]), pytest.raises(BadInput) as raised:
        ROUTE.parse(given)
    assert "gateway_id: [secret] belongs in nat_gateway_id" in str(raised.value)
    assert "'oops'" in str(raised.value)


def test_a_slot_is_hidden_in_messages_and_plain_in_state():
    slot = Slot("route", "rtb-1", "2001:db8::/32")
    with hiding(["2001:0DB8::/32", "a"]):
        assert str(slot) == "route [secret] in rtb-1"
        assert slot.id == "rtb-1_2001:db8::/32"
    with hiding(["subnet-1", "a"]):
        assert str(Slot("association", "subnet-1")) == "association of [secret]"


def test_a_path_hides_a_secret_key():
    with hiding([BLOCK]):
        assert (at("routes", BLOCK), at("routes", "a")) == ("routes[[secret]]", "routes['a']")


@pytest.mark.parametrize("key", ["aws:77", "77" * 100])
def test_a_tag_error_hides_a_secret_key(key):
    with hiding([key]), pytest.raises(ValueError, match=r"\[secret\]") as raised:
        parse_tags({key: "a", "Zone": []})
    assert "77" not in str(raised.value)
    assert "'Zone' must be text" in str(raised.value)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("forbidden_account_ids", ["x77"], "12 digits"),
        ("assume_role", {"role_arn": "r", "duration": "x77"}, "expected a duration"),
        ("assume_role", {"x77": "r"}, "has no setting"),
        ("ignore_tags", {"x77": []}, "has no setting"),
    ],
)
def test_no_part_of_a_secret_setting_is_shown(name, value, cause):
    settings = AwsSettings({name: json.dumps(value)}.get)
    with hiding([json.dumps(value)]):
        settings.aws()
        settings.ignored_tags()
    [problem] = settings.problems
    assert cause in problem.message
    assert "77" not in problem.message


@pytest.mark.parametrize("code", [NO_TABLE, "InvalidParameterValue"])
@pytest.mark.parametrize("secret", [BLOCK, "nat-77", "rtb-77"])
def test_a_call_with_a_secret_keeps_the_code_and_drops_the_text(stub, secret, code):
    stub.refuse_for(inf, code, f"Bad value {secret}")
    with hiding([secret]), pytest.raises(Ec2Error, match=code) as raised:
        stub.create(Slot("route", "rtb-77", BLOCK), "nat-77")
    assert len(stub.said) == (code == NO_TABLE)
    assert secret not in " ".join([str(raised.value), raised.value.detail, *stub.said])


def test_a_call_without_a_secret_keeps_the_text(stub):
    stub.refuse_for(inf, "InvalidParameterValue", "a bad value")
    with hiding(["a"]), pytest.raises(Ec2Error, match=f"{BLOCK} in rtb-1 .*: a bad value"):
        stub.create(Slot("route", "rtb-1", BLOCK), "nat-1")


def test_a_call_by_association_id_hides_a_secret_subnet(stub):
    stub.refuse_for(inf, "OperationNotPermitted", "subnet-77 is shared")
    slot = Slot("association", "subnet-77")
    record = Record(slot, "rtb-1", "rtb-1", 0, details={"association_id": "rtbassoc-1"})
    with hiding(["subnet-77"]):
        error = stub.kinds["association"].delete(record, stub.op()).error
    assert "OperationNotPermitted" in str(error)
    assert "subnet-77" not in str(error)


def test_a_failed_association_drops_the_reason_that_may_hold_a_secret(stub):
    state = {"State": "failed", "StatusMessage": "igw-77 cannot use this table"}
    stub.answer = lambda *_: accepted(AssociationState=state)
    with hiding(["igw-77"]), pytest.raises(RoutekeeperError, match="failed the assoc") as raised:
        stub.create(Slot("association", "igw-77"), "rtb-1")
    assert "77" not in str(raised.value)


@pytest.mark.parametrize(
    ("secret", "call"),
    [
        ("rtb-77", lambda stub: stub.tables.vpc.fetch("rtb-77", stub.op())),
        ("vpc-77", lambda stub: stub.tables.vpc.create("vpc-77", {}, stub.op())),
        ("vpc-77", lambda stub: stub.tables.vpc.owned_by("x", "vpc-77", stub.op())),
        ("x77", lambda stub: stub.tables.vpc.tag("rtb-1", {"Key": "x77"}, stub.op(), 0)),
        ("tgw-77", lambda stub: stub.tables.transit.create("tgw-77", {}, stub.op())),
        ("tgw-rtb-77", lambda stub: stub.tables.transit.fetch("tgw-rtb-77", stub.op())),
        ("tgw-rtb-77", lambda stub: stub.tables.transit.delete("tgw-rtb-77", stub.op(), 0)),
    ],
)
def test_a_tables_calls_show_no_secret(stub, secret, call):
    stub.refuse_for(inf, "UnauthorizedOperation", f"Not on {secret}")
    with hiding([secret]), pytest.raises(Ec2Error, match="Allow ec2:") as raised:
        call(stub)
    assert "77" not in str(raised.value)
