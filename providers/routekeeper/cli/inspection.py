"""The reads of an audit in one region, and its rereads."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from itertools import count

from routekeeper.cli.console import Console, counted
from routekeeper.ec2.observer import Observer
from routekeeper.model.snapshot import RouteTable, Snapshot
from routekeeper.model.tables import table_slot
from routekeeper.model.tags import OWNER_TAG, RETIRED
from routekeeper.model.values import prefix_of
from routekeeper.network.audit import Finding, audit
from routekeeper.network.holdings import Holdings
from routekeeper.timing.doubt import READS

# With one of two replicas behind, six reads all miss a route once in 64 times.
_REREADS = 5
_LONGEST_GAP_SECONDS = 5.0


class Inspection:
    def __init__(self, console: Console, ec2: Observer, holdings: Holdings) -> None:
        self._console, self._ec2, self._holdings = console, ec2, holdings
        self._blocks: dict[str, list[str]] = defaultdict(list)
        for entry in holdings.declared():
            self._blocks[entry.table_id] += [entry.slot.key] if "/" in entry.slot.key else []
        self.table_ids = {*self._blocks, *(table.id for table in holdings.tables)} - {""}
        self.tables: dict[str, RouteTable] = {}
        self._is_rereading = False

    def findings(
        self, wait_seconds: float, is_accepted: Callable[[Finding], bool]
    ) -> list[Finding]:
        """Those that every read showed. One read that agrees with the state clears a slot."""
        clock = self._console.run.clock
        deadline = clock.now() + wait_seconds
        self._read_all()
        findings, self._is_rereading = audit(self._holdings, Snapshot(dict(self.tables))), True
        for reads in count(1):
            doubted, left = [f for f in findings if not is_accepted(f)], deadline - clock.now()
            # However slow the first read was, it is not believed alone.
            if not (doubted and wait_seconds and (left > 0 or reads < READS)):
                break
            self._console.progress(f"Rereading {counted(len(doubted), 'difference')}.")
            clock.sleep(min(wait_seconds / _REREADS, _LONGEST_GAP_SECONDS))
            self._reread(doubted)
            suspects = {finding.slot for finding in findings}
            findings = [
                each
                for each in audit(self._holdings, Snapshot(dict(self.tables)))
                if each.slot in suspects or table_slot(_table_of(each)) in suspects
            ]
        return findings

    def _read_all(self) -> None:
        parents = {table.parent_id for table in self._holdings.tables}
        vpcs = {each for each in parents if prefix_of(each) == "vpc"}
        self._read("vpc-id", vpcs)
        self._read_by_id(self.table_ids - self.tables.keys())
        # For the leaks beside those, and the tables that subnets may have strayed to.
        self._read("vpc-id", {t.parent_id for t in self.tables.values() if not t.is_transit} - vpcs)
        self._read(f"tag:{OWNER_TAG}", [RETIRED])

    def _reread(self, doubted: Collection[Finding]) -> None:
        table_ids = set(map(_table_of, doubted))
        table_ids |= {f.found for f in doubted if not f.slot.key and f.found}
        for table_id in table_ids:
            self.tables.pop(table_id, None)
        self._read_by_id(table_ids)

    def _read_by_id(self, table_ids: Iterable[str]) -> None:
        transit = {each for each in table_ids if prefix_of(each) == "tgw-rtb"}
        self._read("route-table-id", set(table_ids) - transit)
        outlined: dict[str, RouteTable] = {}
        for table_id in sorted(transit):
            op = self._console.operation()
            if table_id not in outlined and (gateway_id := self._ec2.gateway_of(table_id, op)):
                outlined |= self._ec2.gateway_outline(gateway_id, op).tables
            if table := outlined.get(table_id):
                self._note(self._ec2.filled(table, op, self._blocks[table_id]))
        self.tables |= {key: each for key, each in outlined.items() if key not in self.table_ids}

    def _read(self, name: str, values: Collection[str]) -> None:
        for table in self._ec2.tables(name, values, self._console.operation()):
            self._note(table)

    def _note(self, table: RouteTable | None) -> None:
        if table:
            self.tables[table.id] = table
            if not self._is_rereading:
                self._console.progress(f"Read {counted(len(self.tables), 'table')}.")


def _table_of(finding: Finding) -> str:
    """An association's slot does not name it."""
    if finding.slot.key:
        return finding.slot.place
    return finding.expected or finding.found or finding.slot.place
