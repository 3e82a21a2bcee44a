"""Reads one region for an audit, and reads again whatever differs from state."""

from collections import defaultdict
from collections.abc import Callable, Collection

from routekeeper.cli.console import Console, counted
from routekeeper.model.snapshot import RouteTable, Snapshot
from routekeeper.model.tables import table_slot
from routekeeper.model.tags import OWNER_TAG, RETIRED
from routekeeper.model.values import prefix_of
from routekeeper.network.audit import audit
from routekeeper.network.findings import Finding
from routekeeper.network.stored import StoredRouting
from routekeeper.timing.doubt import READS
from routekeeper.timing.retries import Retries

# With one of two replicas behind, the first read and five more all miss a route once in 64 times.
_REREADS = 5
_LONGEST_GAP_SECONDS = 5.0


class RegionAudit:
    """Compares the routing that states have in one region with EC2."""

    def __init__(self, console: Console, region: str, stored: StoredRouting) -> None:
        self.region, self.stored = region, stored
        self._console, self._ec2 = console, console.driver(region).observer
        # EC2 may cut off the listing of a transit table. The declared blocks are then searched for.
        self._declared_blocks: dict[str, list[str]] = defaultdict(list)
        self.stored_table_ids = {table.id for table in stored.tables}
        for entry in stored.declared():
            self.stored_table_ids.add(entry.table_id)
            if "/" in entry.slot.key:
                self._declared_blocks[entry.table_id].append(entry.slot.key)
        self.stored_table_ids.discard("")
        self.live_tables: dict[str, RouteTable] = {}
        self._findings: list[Finding] | None = None  # None until the first read has ended

    def run(self, wait_seconds: float, is_accepted: Callable[[Finding], bool]) -> list[Finding]:
        """Return the findings that every read showed. One read that agrees with state is enough."""
        clock = self._console.run.clock
        deadline = clock.now() + wait_seconds

        def stops_after(reads: int) -> bool:
            # However slow the first read was, it is not believed alone.
            return not wait_seconds or (reads >= READS and clock.now() >= deadline)

        retries = Retries(
            sleep=clock.sleep,
            seconds_after=lambda _reads: min(wait_seconds / _REREADS, _LONGEST_GAP_SECONDS),
            stops_after=stops_after,
        )
        return retries.run(
            lambda: self._read_and_compare(is_accepted),
            until=lambda findings: all(map(is_accepted, findings)),
        )

    def _read_and_compare(self, is_accepted: Callable[[Finding], bool]) -> list[Finding]:
        """Read everything the first time. After that, read only the tables that have findings."""
        if self._findings is None:
            self._read_everything()
            self._findings = self._compare()
            return self._findings
        self._reread([finding for finding in self._findings if not is_accepted(finding)])
        suspects = {finding.slot for finding in self._findings}
        # A table that seemed to be missing may now show, with differences of its own.
        self._findings = [
            finding
            for finding in self._compare()
            if finding.slot in suspects or table_slot(_table_of(finding)) in suspects
        ]
        return self._findings

    def _compare(self) -> list[Finding]:
        return audit(self.stored, Snapshot(dict(self.live_tables)))

    def _read_everything(self) -> None:
        parents = {table.parent_id for table in self.stored.tables}
        vpcs = {each for each in parents if prefix_of(each) == "vpc"}
        self._read_vpc_tables("vpc-id", vpcs)
        self._read_by_id(self.stored_table_ids - self.live_tables.keys())
        # The other tables of those VPCs may be leaked, or may have taken a declared subnet.
        found_vpcs = {
            table.parent_id for table in self.live_tables.values() if not table.is_transit
        }
        self._read_vpc_tables("vpc-id", found_vpcs - vpcs)
        self._read_vpc_tables(f"tag:{OWNER_TAG}", [RETIRED])

    def _reread(self, findings: Collection[Finding]) -> None:
        self._console.progress(f"Rereading {counted(len(findings), 'difference')}.")
        table_ids = {_table_of(finding) for finding in findings}
        # For an association, also read the table in which it was found.
        table_ids |= {each.found for each in findings if not each.slot.key and each.found}
        for table_id in table_ids:
            self.live_tables.pop(table_id, None)
        self._read_by_id(table_ids)

    def _read_by_id(self, table_ids: set[str]) -> None:
        transit = {each for each in table_ids if prefix_of(each) == "tgw-rtb"}
        self._read_vpc_tables("route-table-id", table_ids - transit)
        self._read_transit_tables(transit)

    def _read_vpc_tables(self, filter_name: str, values: Collection[str]) -> None:
        for table in self._ec2.tables(filter_name, values, self._console.operation()):
            self._add(table)

    def _read_transit_tables(self, table_ids: set[str]) -> None:
        """Read these tables in full, and the other tables of their gateways without routes."""
        outlines: dict[str, RouteTable] = {}
        for table_id in sorted(table_ids):
            op = self._console.operation()
            if table_id not in outlines and (gateway_id := self._ec2.gateway_of(table_id, op)):
                outlines |= self._ec2.gateway_outline(gateway_id, op).tables
            if outline := outlines.get(table_id):
                self._add(self._ec2.with_routes(outline, op, self._declared_blocks[table_id]))
        for table_id, outline in outlines.items():
            if table_id not in self.stored_table_ids:
                self.live_tables[table_id] = outline

    def _add(self, table: RouteTable) -> None:
        self.live_tables[table.id] = table
        if self._findings is None:
            self._console.progress(f"Read {counted(len(self.live_tables), 'table')}.")


def _table_of(finding: Finding) -> str:
    """Return the table that `finding` is about. For an association, that is the target."""
    if finding.slot.key:
        return finding.slot.place
    return finding.expected or finding.found or finding.slot.place
