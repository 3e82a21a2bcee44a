"""Hold the routing of one account's VPCs in one region."""

from collections.abc import Callable
from math import inf
from typing import Any

from routekeeper.sandbox.errors import not_found
from routekeeper.sandbox.formats import without_host_bits
from routekeeper.sandbox.inventory import Inventory
from routekeeper.sandbox.request import Request
from routekeeper.sandbox.timeline import Timeline
from routekeeper.sandbox.vpc.association import MAIN, Association, Associations
from routekeeper.sandbox.vpc.table import Table, local_route


class Vpcs:
    """Vpcs keeps the tables and their associations in step with moto's VPCs."""

    def __init__(self, inventory: Inventory, new_id: Callable[[str], str]) -> None:
        self.inventory, self.new_id = inventory, new_id
        self.tables: Timeline[Table] = Timeline()
        self.associations = Associations()
        self.endpoints: dict[str, Any] = {}  # moto's endpoints that have been given tables
        self._newest_main_table: str | None = None

    def add_main_tables(self) -> None:
        """Give each new VPC its main table, which every replica shows at once."""
        # moto keeps the VPCs of every earlier test, so look through them only if one is new.
        newest = self.inventory.newest_table_id()
        if newest == self._newest_main_table:
            return
        self._newest_main_table = newest
        for vpc_id, table_id in self.inventory.main_tables().items():
            if vpc_id not in self.associations.now and self.inventory.is_alive(vpc_id):
                self.add_table(table_id, vpc_id, -inf)
                main = Association(self.new_id("rtbassoc"), table_id, MAIN, vpc_id, -inf)
                self.associations.put(vpc_id, main, -inf)

    def drop_deleted_associations(self, request: Request) -> None:
        """Drop the associations of deleted subnets and gateways, and deleted VPCs' main tables."""
        for resource_id, association in list(self.associations.now.items()):
            if not self.inventory.is_alive(resource_id):
                self.associations.change(request, resource_id, None)
                if association.id_field == MAIN:
                    self.remove_table(request, self.tables.now[association.table_id])

    def drop_deleted_endpoints(self, request: Request) -> None:
        """Remove each endpoint that moto has deleted from its tables."""
        for endpoint in [each for each in self.endpoints.values() if each.state == "deleted"]:
            del self.endpoints[endpoint.id]
            for table in self.tables.now.values():
                if endpoint.id in table.endpoints.now:
                    table.set_endpoint(request, endpoint.id, None)

    def remove_table(self, request: Request, table: Table) -> None:
        table.empty(request)
        self.tables.put(table.id, None, request.now)
        request.record("table", table.id, "", table.vpc_id, None)

    def add_table(self, table_id: str, vpc_id: str, time: float) -> Table:
        """Add a table that has a local route for each of the VPC's blocks."""
        table = Table(table_id, vpc_id, time)
        for block in map(without_host_bits, self.inventory.blocks(vpc_id)):
            table.routes.put(block, local_route(block), time)
        self.tables.put(table_id, table, time)
        return table

    def table_to_write(self, request: Request) -> Table:
        """Return the table that a write names in its RouteTableId."""
        return self.require_table(request, request.params["RouteTableId"])

    def require_table(
        self, request: Request, table_id: str, code: str = "InvalidRouteTableID.NotFound"
    ) -> Table:
        """Return a table, or raise the error `code` if it is missing or too new for a write."""
        if table_id not in self.tables.now:
            self.add_main_tables()
        table = self.tables.now.get(table_id)
        if table is None or request.is_table_too_new(table.created_at):
            raise not_found(code, table_id)
        return table
