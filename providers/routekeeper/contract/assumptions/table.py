"""Check how EC2 creates, reads and deletes a VPC's route tables."""

from email.utils import parsedate_tz
from secrets import token_hex

from routekeeper.contract import reads
from routekeeper.contract.assumption import assumes
from routekeeper.contract.checker import Checker
from routekeeper.contract.client import ACCEPTED, Json, filters
from routekeeper.contract.created import RUN_TAG
from routekeeper.contract.errors import NotHeld
from routekeeper.contract.resource_types import TABLE
from routekeeper.contract.rows import tags_of
from routekeeper.contract.scratch_network import ScratchNetwork

NO_TABLE = "InvalidRouteTableID.NotFound"
_LINGER_SECONDS = 15.0


@assumes("A new table can be found by its VPC and the tag that it was created with.")
def found_by_tag(ec2: Checker, network: ScratchNetwork) -> None:
    table_id = ec2.prepare("CreateRouteTable", VpcId=network.vpc)["RouteTable"]["RouteTableId"]
    wanted = {"vpc-id": network.vpc, f"tag:{RUN_TAG}": ec2.created.run_id}
    ec2.wait_until_steady(table_id, lambda: table_id in _ids(TABLE.find(ec2.client, wanted)))


@assumes("A create that is repeated with its client token gives the same table.")
def client_token(ec2: Checker, network: ScratchNetwork) -> None:
    params = {"VpcId": network.vpc, "ClientToken": token_hex(16)}
    first = ec2.prepare("CreateRouteTable", **params)["RouteTable"]
    second = ec2.expect(ACCEPTED, "CreateRouteTable", **params).reply["RouteTable"]
    ec2.require("the number of tables", len(set(_ids([first, second]))), 1)


@assumes("A table in a VPC that EC2 cannot see is refused with InvalidVpcID.NotFound.")
def missing_vpc(ec2: Checker, network: ScratchNetwork) -> None:
    ec2.expect("InvalidVpcID.NotFound", "CreateRouteTable", VpcId=network.deleted_vpc)


@assumes(f"A write to a table that EC2 cannot see is refused with {NO_TABLE}.")
def missing(ec2: Checker, network: ScratchNetwork) -> None:
    table, slot = {"RouteTableId": network.deleted_table}, network.new_slot(network.deleted_table)
    ec2.expect(NO_TABLE, "CreateRoute", **slot, GatewayId=network.internet_gateway)
    ec2.expect(f"{NO_TABLE}|InvalidRoute.NotFound", "DeleteRoute", **slot)
    ec2.expect(NO_TABLE, "AssociateRouteTable", **table, SubnetId=network.subnet)
    ec2.expect(NO_TABLE, "CreateTags", Resources=[network.deleted_table], Tags=ec2.created.tags)
    ec2.expect(f"{NO_TABLE}|{ACCEPTED}", "DeleteRouteTable", **table)


@assumes("A filter takes 200 values, and one that matches no table gives an empty list.")
def filter_miss(ec2: Checker, network: ScratchNetwork) -> None:
    nowhere = [{"Name": "vpc-id", "Values": [f"vpc-{number:017x}" for number in range(200)]}]
    found = ec2.expect(ACCEPTED, "DescribeRouteTables", Filters=nowhere, MaxResults=100)
    ec2.require("the number of tables", len(found.reply["RouteTables"]), 0)


@assumes("A reply carries EC2's time in its Date header.")
def reply_date(ec2: Checker, network: ScratchNetwork) -> None:
    date = ec2.expect(ACCEPTED, "DescribeRouteTables", MaxResults=5).date
    if not parsedate_tz(date):
        raise NotHeld(f"the Date header is {date!r}, which is not a time")
    ec2.notes.append(f"Date: {date}")


@assumes("The pages of a read add up to all the tables.")
def paging(ec2: Checker, network: ScratchNetwork) -> None:
    made = _ids(
        [ec2.prepare("CreateRouteTable", VpcId=network.vpc)["RouteTable"] for _ in range(5)]
    )
    params = {"Filters": filters({"vpc-id": network.vpc}), "MaxResults": 5}

    def pages_with_all() -> int:
        pages = list(ec2.client.pages("DescribeRouteTables", params))
        listed = {table_id for page in pages for table_id in _ids(page["RouteTables"])}
        return len(pages) if listed > set(made) else 0

    ec2.notes.append(f"pages: {ec2.wait_until_steady('every table', pages_with_all)}")


@assumes("A read that shows a new tag also shows the routes that were written before it.")
def tag_proves_a_read_fresh(ec2: Checker, network: ScratchNetwork) -> None:
    for _ in range(3):
        _mark_after_a_route(ec2, network)
    ec2.notes.append("the route, in three of three tries")


@assumes(
    "A table in use is refused a delete with DependencyViolation. Within 15 s of its last "
    "disassociation it can be deleted, routes and all."
)
def delete(ec2: Checker, network: ScratchNetwork) -> None:
    table_id = network.new_table()
    table = {"RouteTableId": table_id}
    ec2.prepare("CreateRoute", **network.new_slot(table_id), GatewayId=network.internet_gateway)
    joined = ec2.prepare("AssociateRouteTable", **table, SubnetId=network.new_subnet())
    ec2.expect("DependencyViolation", "DeleteRouteTable", **table)
    ec2.prepare("DisassociateRouteTable", AssociationId=joined["AssociationId"])
    for _ in ec2.client.rounds(_LINGER_SECONDS):
        answer = ec2.ask("DeleteRouteTable", **table)
        if answer.code != "DependencyViolation":
            break
    ec2.require("the delete afterwards", str(answer), ACCEPTED)


def _mark_after_a_route(ec2: Checker, network: ScratchNetwork) -> None:
    """Write a route and then a tag. The first read with the tag must also have the route."""
    slot, mark = network.new_slot(), token_hex(8)
    ec2.prepare("CreateRoute", **slot, GatewayId=network.internet_gateway)
    ec2.prepare("CreateTags", Resources=[network.table], Tags=[{"Key": "mark", "Value": mark}])

    def marked() -> Json:
        table = TABLE.read(ec2.client, network.table)
        return table if tags_of(table).get("mark") == mark else {}

    if not reads.route_in(ec2.wait_for("the tag", marked), slot):
        raise NotHeld("a read showed the tag without the route")


def _ids(tables: list[Json]) -> list[str]:
    return [table["RouteTableId"] for table in tables]
