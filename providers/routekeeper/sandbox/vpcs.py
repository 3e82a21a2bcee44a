"""The tables of one account's VPCs in one region, kept in step with moto."""

from collections.abc import Callable
from math import inf

from routekeeper.sandbox.associations import MAIN, Association, Associations
from routekeeper.sandbox.inventory import Inventory
from routekeeper.sandbox.request import Request, masked, not_found
from routekeeper.sandbox.table import Table, local_route
from routekeeper.sandbox.timeline import Timeline


class Vpcs:
    def __init__(self, inventory: Inventory, new_id: Callable[[str], str]) -> None:
        self.inventory, self._new_id = inventory, new_id
        self.tables: Timeline[Table] = Timeline()
        self.associations = Associations()
        self._newest_main_table: str | None = None

    def notice(self) -> None:
        """Give each new VPC its main table, which every replica shows."""
        # moto keeps the VPCs of every earlier test, so look through them only if one is new.
        newest = self.inventory.newest_table_id()
        if newest == self._newest_main_table:
            return
        self._newest_main_table = newest
        for vpc_id, table_id in self.inventory.main_tables().items():
            if vpc_id not in self.associations.now and self.inventory.is_alive(vpc_id):
                self.add_table(table_id, vpc_id, -inf)
                main = Association(self._new_id("rtbassoc"), table_id, MAIN, vpc_id, -inf)
                self.associations.put(vpc_id, main, -inf)

    def notice_deletions(self, request: Request) -> None:
        """A subnet or a gateway takes its association with it, and a VPC its main table."""
        for user, association in list(self.associations.now.items()):
            if not self.inventory.is_alive(user):
                self.associations.change(request, user, None)
                if association.role == MAIN:
                    self.remove_table(request, self.tables.now[association.table_id])

    def remove_table(self, request: Request, table: Table) -> None:
        table.empty(request)
        self.tables.put(table.id, None, request.now)
        request.record("table", table.id, "", table.vpc_id, None)

    def add_table(self, table_id: str, vpc_id: str, time: float) -> Table:
        table = Table(table_id, vpc_id, time)
        for block in map(masked, self.inventory.blocks(vpc_id)):
            table.routes.put(block, local_route(block), time)
        self.tables.put(table_id, table, time)
        return table

    def to_write(
        self, request: Request, table_id: str, code: str = "InvalidRouteTableID.NotFound"
    ) -> Table:
        if table_id not in self.tables.now:
            self.notice()
        table = self.tables.now.get(table_id)
        if table is None or request.misses_table(table.created_at):
            raise not_found(code, table_id)
        return table
