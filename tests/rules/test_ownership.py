"""A delete puts back what the create found."""

from dataclasses import replace

import pytest

from routekeeper.errors import Ec2Error
from routekeeper.model.signatures import PROPAGATING
from routekeeper.model.slots import Slot
from routekeeper.model.tables import DesiredTable
from routekeeper.model.tags import OWNER_TAG
from routekeeper.rules import records
from routekeeper.rules.plan import Stored
from tests.rules.conftest import Bench, alone, many, someone, whole
from tests.rules.test_tables import someone_tags

both_answers = pytest.mark.parametrize("answer", ["refused", "accepted"])


@pytest.fixture
def bench(network):
    return Bench(network, created_every_table=False)


@pytest.fixture
def entries(bench, network, hub):
    """One entry of each kind, none of which EC2 has yet."""
    table, transit, attachment = bench.table, hub.tables[0], hub.attachments[0]
    return {
        Slot("route", table, "10.9.0.0/16"): network.nat_gateway_id,
        Slot("association", network.subnet_id): table,
        Slot("main_association", network.vpc_id): table,
        Slot("propagation", table, network.vpn_gateway_id): PROPAGATING,
        Slot("endpoint_association", table, network.new_gateway_endpoint()): PROPAGATING,
        Slot("transit_gateway_route", transit, "10.9.0.0/16"): attachment,
        Slot("prefix_list_reference", transit, network.new_prefix_list("10.7.0.0/16")): attachment,
        Slot("transit_gateway_propagation", transit, attachment): PROPAGATING,
        Slot("transit_gateway_association", attachment): transit,
    }


def delete(bench, stored, **options):
    bench.next_run()
    whole(bench.driver.delete(stored, bench.intent, bench.op(), **options))


def is_there(bench, slot, target):
    bench.next_run(after_seconds=60)
    occupant = bench.slots.kinds[slot.kind].occupant(slot, bench.op())
    return bool(occupant and occupant.points_to(target))


@both_answers
def test_a_copy_of_a_stack_leaves_every_kind_of_entry_to_the_first(bench, entries, answer):
    bench.weather(identical_create=answer)
    first = whole(bench.apply(entries)).stored
    bench.settle()
    copy = whole(bench.apply(entries)).stored

    delete(bench, copy)
    assert bench.sandbox.writes == []
    assert all(str(slot) in bench.said[-1] for slot in entries)

    delete(bench, first)
    assert not any(is_there(bench, *each) for each in entries.items())


@both_answers
def test_delete_adopted_deletes_every_kind_of_entry(bench, entries, answer):
    bench.weather(identical_create=answer)
    bench.apply(entries)
    bench.settle()

    delete(bench, whole(bench.apply(entries)).stored, delete_adopted=True)

    assert not any(is_there(bench, *each) for each in entries.items())


@pytest.mark.parametrize("delete_adopted", [False, True])
def test_a_set_that_drops_an_adopted_route_goes_by_delete_adopted(bench, slot, nat, delete_adopted):
    someone(bench, "CreateRoute", NatGatewayId=nat)
    stored = whole(bench.apply({slot: nat}, place=bench.table)).stored
    bench.next_run()

    result = whole(bench.apply({}, stored, place=bench.table, delete_adopted=delete_adopted))

    assert result.records == {}
    assert is_there(bench, slot, nat) != delete_adopted


def test_an_adopted_route_becomes_ours_when_we_retarget_it(bench, slot, nat, igw):
    someone(bench, "CreateRoute", NatGatewayId=nat)
    record = bench.update(bench.create(slot, nat), igw)
    delete(bench, alone(record))
    assert bench.truth.routes(bench.table) == {}


def test_an_adopted_route_stays_theirs_when_we_write_it_again(bench, slot, nat):
    someone(bench, "CreateRoute", NatGatewayId=nat)
    record = bench.update(replace(bench.create(slot, nat), state="unconfirmed"), nat)
    delete(bench, alone(record))
    assert is_there(bench, slot, nat)


@pytest.mark.parametrize("deletes_last", [False, True])
@pytest.mark.parametrize("is_hand_made", [False, True])
def test_a_rename_does_not_change_whose_a_route_is(bench, slot, nat, is_hand_made, deletes_last):
    if is_hand_made:
        someone(bench, "CreateRoute", NatGatewayId=nat)
    old = bench.create(slot, nat)
    bench.settle()
    bench.intent.will_write(slot)
    if deletes_last:
        bench.intent.stored[slot] = old
    else:
        bench.delete(old)

    delete(bench, alone(bench.create(slot, nat)))

    assert is_there(bench, slot, nat) == is_hand_made


def test_our_own_write_whose_reply_was_lost_is_ours(bench, slot, nat):
    bench.lose_replies("CreateRoute")
    delete(bench, alone(bench.create(slot, nat)))
    assert bench.truth.routes(bench.table) == {}


@both_answers
def test_a_crashed_runs_route_in_our_own_table_is_ours(bench, nat, answer):
    bench.weather(identical_create=answer)
    table = bench.create_table()
    slot = Slot("route", table.id, "10.9.0.0/16")
    bench.create(slot, nat)
    bench.next_run()
    bench.intent.stored[table.id] = table

    delete(bench, alone(bench.create(slot, nat)))

    assert bench.truth.routes(table.id) == {}


def test_a_run_reads_someone_elses_table_once_and_its_own_never(bench, nat):
    own = bench.create_table()
    bench.next_run()
    bench.intent.stored[own.id] = own

    for slot in many(bench, 5):
        bench.create(slot, nat)
        bench.create(slot._replace(place=own.id), nat)

    assert bench.sandbox.count("DescribeRouteTables") == 1


@pytest.mark.parametrize("code", ["UnauthorizedOperation", "RequestLimitExceeded"])
def test_a_failed_read_neither_stops_a_create_nor_passes_for_an_empty_table(bench, nat, code):
    bench.weather(identical_create="accepted")
    bench.sandbox.obstruct("DescribeRouteTables", code)

    stored = whole(bench.apply(dict.fromkeys(many(bench, 5), nat))).stored
    assert bench.seconds < 25
    assert sum(f"Could not read {bench.table}" in each for each in bench.said) == 1

    delete(bench, stored)
    assert len(bench.truth.routes(bench.table)) == 5


@pytest.mark.parametrize("moves", [0, 1])
def test_an_attachment_returns_to_the_default_table(bench, hub, moves):
    attachment = hub.attachments[0]
    default = bench.truth.transit_table_of(attachment)
    record = bench.create(Slot("transit_gateway_association", attachment), hub.tables[0])
    if moves:
        record = bench.update(record, hub.tables[1])

    delete(bench, alone(records.from_text(records.to_text(record))))

    assert bench.truth.transit_table_of(attachment) == default is not None


def test_an_attachment_that_someone_has_moved_does_not_return(bench, hub):
    slot = Slot("transit_gateway_association", hub.attachments[0])
    record = bench.create(slot, hub.tables[0])
    bench.create(slot, hub.tables[1], take_over=True)

    delete(bench, alone(record))

    assert bench.truth.transit_table_of(slot.place) == hub.tables[1]


def adopt(bench, tags, stored=None, default_keys=()):
    table = DesiredTable(bench.vpc, tags, "ours", bench.table, default_keys)
    return whole(bench.apply({}, stored, table=table)).stored


def test_an_adopted_table_gets_its_old_tags_back(bench):
    someone_tags(bench, bench.table, Name="theirs", Cost="7", **{OWNER_TAG: "another stack"})
    before = bench.truth.tags(bench.table)

    stored = adopt(bench, {"Name": "ours", "Team": "net"})
    assert bench.truth.tags(bench.table) == before | {
        "Name": "ours",
        "Team": "net",
        OWNER_TAG: "ours",
    }

    delete(bench, Stored(table=records.table_from_text(records.to_text(stored.table))))
    assert bench.truth.tags(bench.table) == before


def test_a_default_tag_overwrites_nothing_and_is_no_drift(bench):
    someone_tags(bench, bench.table, Name="theirs")
    tags = {"Name": "made up", "Team": "net"}
    stored = adopt(bench, tags, default_keys=tags)
    bench.settle()

    adopt(bench, tags, bench.driver.refresh(stored, bench.op()), default_keys=tags)

    assert bench.sandbox.writes == []
    assert bench.truth.tags(bench.table) == {"Name": "theirs", "Team": "net", OWNER_TAG: "ours"}


def test_only_tags_that_we_wrote_are_removed_from_our_own_table(bench):
    record = bench.create_table(tags={"old": "1"})
    someone_tags(bench, record.id, controller="k8s")
    bench.settle()

    bench.update_table(bench.tables.read(record, bench.op()), tags={"new": "1"})

    assert bench.truth.tags(record.id).keys() == {"new", "controller", OWNER_TAG}


def test_an_adopted_table_loses_only_the_entries_that_we_added(bench, slot, nat):
    someone(bench, "CreateRoute", NatGatewayId=nat)
    table = DesiredTable(bench.vpc, {}, "ours", bench.table)
    stored = whole(bench.apply(dict.fromkeys([slot, *many(bench, 2)], nat), table=table)).stored

    delete(bench, stored)
    assert bench.truth.routes(bench.table) == {slot.key: nat}

    delete(bench, stored, delete_adopted=True)
    assert bench.table not in bench.truth.tables(bench.vpc)


def test_a_table_that_is_renamed_by_adoption_stays_ours(bench):
    old = bench.create_table("a", tags={"old": "1"})
    bench.next_run()
    bench.intent.stored[old.id] = old

    new = bench.create_table("b", adopt_id=old.id)
    assert bench.truth.tags(old.id).keys() == {OWNER_TAG}

    delete(bench, Stored(table=new))
    assert old.id not in bench.truth.tables(bench.vpc)


def test_a_return_to_the_default_table_that_was_cut_short_is_finished(bench, hub):
    attachment = hub.attachments[0]
    default = bench.truth.transit_table_of(attachment)
    record = bench.create(Slot("transit_gateway_association", attachment), hub.tables[0])
    bench.weather(disassociating_seconds=12)
    pair = {"TransitGatewayAttachmentId": attachment, "TransitGatewayRouteTableId": hub.tables[0]}
    bench.sandbox.act("DisassociateTransitGatewayRouteTable", **pair)

    delete(bench, alone(record))

    assert bench.truth.transit_table_of(attachment) == default


def test_an_attachment_keeps_its_table_if_we_may_not_return_it(bench, hub):
    slot = Slot("transit_gateway_association", hub.attachments[0])
    record = bench.create(slot, hub.tables[0])
    bench.sandbox.obstruct("AssociateTransitGatewayRouteTable", "UnauthorizedOperation")

    with pytest.raises(Ec2Error, match="UnauthorizedOperation"):
        delete(bench, alone(record))

    assert bench.truth.transit_table_of(slot.place) == hub.tables[0]


@pytest.mark.parametrize("is_moved_back", [False, True])
def test_a_hand_made_association_that_we_moved_returns(bench, network, is_moved_back):
    slot = Slot("association", network.subnet_id)
    bench.sandbox.act("AssociateRouteTable", RouteTableId=bench.table, SubnetId=slot.place)
    record = bench.update(bench.create(slot, bench.table), bench.sandbox.new_table(bench.vpc))
    if is_moved_back:
        record = bench.update(record, bench.table)

    delete(bench, alone(record))

    assert bench.truth.associations(bench.vpc)[slot.place] == bench.table


def test_an_adopted_route_whose_retarget_went_unanswered_is_ours(bench, slot, nat, igw):
    someone(bench, "CreateRoute", NatGatewayId=nat)
    record = bench.create(slot, nat)
    bench.lose_replies("ReplaceRoute", 100)
    record = bench.apply({slot: igw}, alone(record), seconds=2).records[slot]
    bench.settle()

    delete(bench, alone(bench.read(record)))

    assert bench.truth.routes(bench.table) == {}


@pytest.mark.parametrize("default_keys", [(), ("Cost",)])
def test_a_tag_that_someone_added_after_the_adoption_survives_a_revert(bench, default_keys):
    stored = adopt(bench, {})
    someone_tags(bench, bench.table, Cost="7")
    bench.next_run()

    stored = adopt(bench, {"Cost": "ours"}, stored, default_keys)
    assert bench.truth.tags(bench.table)["Cost"] == ("7" if default_keys else "ours")

    adopt(bench, {}, stored)
    assert bench.truth.tags(bench.table)["Cost"] == "7"


def test_our_own_association_with_the_default_table_is_ours_after_a_lost_reply(bench, hub):
    slot = Slot("transit_gateway_association", hub.attachments[0])
    default = bench.truth.transit_table_of(slot.place)
    pair = {"TransitGatewayAttachmentId": slot.place, "TransitGatewayRouteTableId": default}
    bench.sandbox.act("DisassociateTransitGatewayRouteTable", **pair)
    bench.lose_replies("AssociateTransitGatewayRouteTable")

    delete(bench, alone(bench.create(slot, default)))

    assert bench.truth.transit_table_of(slot.place) is None


def test_what_a_crashed_run_left_in_a_table_that_is_taken_back_is_ours(bench, network):
    slot = Slot("propagation", bench.create_table().id, network.vpn_gateway_id)
    bench.create(slot, PROPAGATING)
    bench.next_run()
    assert bench.create_table().id == slot.place

    delete(bench, alone(bench.create(slot, PROPAGATING)))

    assert bench.truth.propagating(slot.place) == set()


def test_a_hand_made_main_table_is_adopted_though_a_reply_is_lost(bench, network):
    slot = Slot("main_association", network.vpc_id)
    bench.create(slot, bench.table)
    bench.settle()
    bench.lose_replies("ReplaceRouteTableAssociation")

    delete(bench, alone(bench.create(slot, bench.table)))

    assert bench.truth.main_table(bench.vpc) == bench.table
