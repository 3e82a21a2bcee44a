"""Check how EC2 creates, reads and deletes a transit gateway's route tables."""

from secrets import token_hex

from routekeeper.contract.assumption import assumes
from routekeeper.contract.assumptions.table import NO_TABLE
from routekeeper.contract.checker import Checker
from routekeeper.contract.client import ACCEPTED, Json, filters
from routekeeper.contract.created import RUN_TAG
from routekeeper.contract.resource_types import TRANSIT_TABLE
from routekeeper.contract.rows import if_matching, is_deleted_or_deleting, tags_of
from routekeeper.contract.scratch_network import ScratchNetwork

BUSY = "IncorrectState"
_ID, _DELETE = "TransitGatewayRouteTableId", "DeleteTransitGatewayRouteTable"


@assumes(f"Until a new table takes routes, it refuses them with {BUSY} or as missing.")
def new(ec2: Checker, network: ScratchNetwork) -> None:
    route = network.new_transit_slot(_create(ec2, network)) | {"Blackhole": True}
    ec2.expect_eventually(
        "CreateTransitGatewayRoute", route, during=f"{BUSY}|{NO_TABLE}", until=ACCEPTED
    )


@assumes(
    "A read of a gateway's tables that shows a new tag also shows a table that was made before "
    "it, with the tags of its create."
)
def tag_proves_a_read_fresh(ec2: Checker, network: ScratchNetwork) -> None:
    marked_id, table_id, mark = network.transit_table, _create(ec2, network), token_hex(8)
    ec2.prepare("CreateTags", Resources=[marked_id], Tags=[{"Key": "mark", "Value": mark}])

    def tags_if_marked() -> dict[str, dict[str, str]]:
        tables = TRANSIT_TABLE.find(ec2.client, {"transit-gateway-id": network.transit_gateway})
        tags = {table[_ID]: tags_of(table) for table in tables}
        return tags if tags.get(marked_id, {}).get("mark") == mark else {}

    shown = ec2.wait_for("the tag", tags_if_marked).get(table_id, {})
    ec2.require("the new table's tag", shown.get(RUN_TAG, "missing"), ec2.created.run_id)


@assumes(
    "A table is deleted with its routes. It then reads as deleting, deleted or not at all, and a "
    f"repeat is accepted, or refused with {BUSY} or as missing."
)
def delete(ec2: Checker, network: ScratchNetwork) -> None:
    table_id = network.new_transit_table()
    slot = network.new_transit_slot(table_id)
    ec2.prepare("CreateTransitGatewayRoute", **slot, Blackhole=True)
    ec2.expect(ACCEPTED, _DELETE, **{_ID: table_id})
    ec2.expect(f"{ACCEPTED}|{BUSY}|{NO_TABLE}", _DELETE, **{_ID: table_id})

    def is_gone() -> bool:
        table = TRANSIT_TABLE.read(ec2.client, table_id)
        return not table or is_deleted_or_deleting(table)

    ec2.wait_until_steady("the delete", is_gone)


@assumes(f"A table that has been deleted gives {NO_TABLE}, or reads as empty.")
def missing(ec2: Checker, network: ScratchNetwork) -> None:
    table: Json = {_ID: network.deleted_transit_table}
    slot, static = network.new_transit_slot(table[_ID]), filters({"type": "static"})
    ec2.expect(f"{NO_TABLE}|InvalidRoute.NotFound", "DeleteTransitGatewayRoute", **slot)
    either = f"{NO_TABLE}|{ACCEPTED}"
    ec2.expect(either, "SearchTransitGatewayRoutes", **table, Filters=static)
    ec2.expect(either, "GetTransitGatewayRouteTableAssociations", **table)
    ec2.expect(either, "GetTransitGatewayRouteTablePropagations", **table)
    ec2.expect(either, "GetTransitGatewayPrefixListReferences", **table)


@assumes(f"A gateway's default table reads as that, and is refused a delete with {BUSY}.")
def default(ec2: Checker, network: ScratchNetwork) -> None:
    table_id = network.default_transit_table
    flags = {"DefaultAssociationRouteTable": True, "DefaultPropagationRouteTable": True}
    ec2.wait_for(
        "the flags", lambda: if_matching(TRANSIT_TABLE.read(ec2.client, table_id), **flags)
    )
    ec2.expect(BUSY, _DELETE, **{_ID: table_id})


def _create(ec2: Checker, network: ScratchNetwork) -> str:
    """Create a transit table, without waiting for it to be ready."""
    made = ec2.prepare("CreateTransitGatewayRouteTable", TransitGatewayId=network.transit_gateway)
    return str(made["TransitGatewayRouteTable"][_ID])
