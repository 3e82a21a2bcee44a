"""Defines `routekeeper_transit_gateway_route_table`."""

from routekeeper.ec2.tables.transit import FLAGS, TRANSIT_TABLE
from routekeeper.rules.plan import Stored
from terraform_routekeeper.resources.table import Table
from terraform_routekeeper.schema import BOOL, Attribute
from terraform_routekeeper.state import State
from terraform_routekeeper.tagging import Tagging


class TransitGatewayRouteTable(Table):
    """Manages a transit gateway's table."""

    _fixed_outputs = ("owner_id", "arn", *FLAGS)

    def __init__(self, tagging: Tagging) -> None:
        flags = dict.fromkeys(FLAGS, Attribute(BOOL, "computed"))
        super().__init__(TRANSIT_TABLE, flags, tagging)

    def _show(self, state: State, stored: Stored) -> State | None:
        shown = super()._show(state, stored)
        if not (shown and stored.table):
            return None
        return shown | {name: name in stored.table.flags for name in FLAGS}
