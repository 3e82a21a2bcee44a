"""Where a snapshot differs from what some states hold."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from ipaddress import ip_network

from routekeeper.model.slots import Slot
from routekeeper.model.snapshot import Origin, Route, RouteTable, Snapshot
from routekeeper.model.tables import table_slot
from routekeeper.model.tags import OWNER_TAG, RETIRED
from routekeeper.model.values import BLACKHOLE, prefix_of
from routekeeper.network.holdings import HeldEntry, Holder, Holdings
from routekeeper.network.prefixes import Prefixes, is_prefix_list


class Sort(StrEnum):
    """The gravest first."""

    OVERRIDE = "override"  # a stray that beats a declared route
    MISSING = "missing"
    BLACKHOLE = "blackhole"
    RETARGETED = "retargeted"
    WRONG_TABLE = "wrong-table"
    STRAY = "stray"
    DUPLICATE = "duplicate"
    LEAKED = "leaked"


@dataclass(frozen=True)
class Finding:
    sort: Sort
    slot: Slot
    message: str
    expected: str = ""
    found: str = ""
    holders: Sequence[Holder] = ()
    written_at: float = 0

    @property
    def id(self) -> str:
        """It has what was found, so that to accept one target is not to accept the next."""
        return ",".join(filter(None, [self.sort, self.slot.place, self.slot.key, self.found]))


def audit(holdings: Holdings, snapshot: Snapshot) -> list[Finding]:
    """`snapshot` has every table that `holdings` name, unless it is gone."""
    by_table = defaultdict(list)
    for entry in holdings.declared():
        by_table[entry.table_id].append(entry)
    owners = {table.id: table.holder for table in holdings.tables}
    findings = list(_leaks(holdings, snapshot, {*by_table, *owners}))
    for table_id in filter(None, {*by_table, *owners}):
        entries, table = by_table[table_id], snapshot.tables.get(table_id)
        owner = [owners[table_id]] if table_id in owners else []
        if table is None:
            holders = owner or [entries[0].holder]
            message = f"The route table {table_id} does not exist."
            findings.append(Finding(Sort.MISSING, table_slot(table_id), message, holders=holders))
            continue
        findings += filter(None, (_judged(entry, table, snapshot) for entry in entries))
        if owner or any(entry.slot.key for entry in entries):
            findings += (f for f in _strays(table, entries, owner) if not holdings.may_hold(f.slot))
    return findings


def duplicates(holdings: Holdings) -> Iterator[Finding]:
    holders = defaultdict(list)
    for entry in holdings.entries:
        if not entry.is_echo:
            holders[entry.slot].append(entry.holder)
    for table in holdings.tables:
        holders[table_slot(table.id)].append(table.holder)
    for slot, several in holders.items():
        if len(several) > 1:
            message = f"The {slot} is held {len(several)} times, so any one's destroy deletes it."
            yield Finding(Sort.DUPLICATE, slot, message, holders=several)


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda each: (list(Sort).index(each.sort), each.id))


def _judged(entry: HeldEntry, table: RouteTable, snapshot: Snapshot) -> Finding | None:
    slot, wanted = entry.slot, entry.target

    def finding(sort: Sort, message: str, found: str = "") -> Finding:
        return Finding(sort, slot, message, wanted, found, [entry.holder], entry.written_at)

    if not slot.key:
        if slot.place in table.users:
            return None
        actual = snapshot.associations.get(slot.place)
        found = actual.id if actual else ""
        if slot.place == table.vpc_id:
            message = f"The main table of {slot.place} is {found or 'another'}, not {wanted}."
        elif found:
            message = f"{slot.place} uses {found}, not {wanted}."
        else:
            message = f"{slot.place} is not associated with {wanted}, or with any table."
            message += " If it exists, it uses the main one." if "subnet" in slot.place else ""
        return finding(Sort.WRONG_TABLE, message, found)
    if prefix_of(slot.key) == "vgw":
        message = f"{slot.key} does not propagate to {table.id}."
        return None if slot.key in table.propagating else finding(Sort.MISSING, message)
    route = table.preferred.get(slot.key)
    if route is None or route.origin is Origin.PROPAGATED:
        return finding(Sort.MISSING, f"The {slot} is missing{wanted and f'. It led to {wanted}'}.")
    if route.is_blackhole and wanted != BLACKHOLE:
        # With no wanted target, the one found may be a secret.
        target = (wanted if route.target == BLACKHOLE else wanted and route.target) or "its target"
        message = f"The {slot} is a blackhole: {target} is gone or detached."
        return finding(Sort.BLACKHOLE, message)
    if wanted and not route.leads_to(wanted):
        message = f"The {slot} leads to {route.target}, not {wanted}."
        return finding(Sort.RETARGETED, message, route.target)
    return None


def _strays(
    table: RouteTable, entries: Sequence[HeldEntry], owner: Sequence[Holder]
) -> Iterator[Finding]:
    declared = {entry.slot.key: entry for entry in entries if entry.slot.key}
    kind = "route" if table.vpc_id else "transit_gateway_route"
    strays = {
        Slot(kind, table.id, route.destination): route
        for route in table.routes
        if route.origin is Origin.STATIC and route.destination not in declared
    }
    gateways = {key for key in declared if prefix_of(key) == "vgw"}
    for gateway in sorted(table.propagating - gateways if owner else ()):
        message = f"{gateway} propagates to {table.id}, and no state declares that."
        yield Finding(Sort.STRAY, Slot("propagation", table.id, gateway), message, holders=owner)
    if not strays:
        return
    wider = Prefixes(Route(key, declared[key].target) for key in declared.keys() - gateways)
    for slot, route in strays.items():
        message = f"The {slot} leads to {route.target}, and no state declares it."
        beaten = None if is_prefix_list(slot.key) else wider.match(ip_network(slot.key))
        if beaten and not route.leads_to(beaten.target):
            to = beaten.target and f" to {beaten.target}"
            message += f" It beats the declared route of {beaten.destination}{to}."
            holder = declared[beaten.destination].holder
            yield Finding(Sort.OVERRIDE, slot, message, beaten.target, route.target, [holder])
        else:
            yield Finding(Sort.STRAY, slot, message, found=route.target, holders=owner)


def _leaks(holdings: Holdings, snapshot: Snapshot, named: set[str]) -> Iterator[Finding]:
    """A table with our tag that is in use may be another stack's, or one that was retained."""
    held = {table.id for table in holdings.tables} | holdings.leaving
    by_tag = {table.owner_tag: table for table in holdings.tables if table.owner_tag}
    for table in snapshot.tables.values():
        tag = table.tags.get(OWNER_TAG)
        if tag is None or table.id in held:
            continue
        if tag == RETIRED:
            users = ", ".join(sorted(table.users)) or "Nothing"
            why = f"was to be deleted, and was not. {users} still uses it"
        elif tag in by_tag:
            why = f"is a second table for the resource that has {by_tag[tag].id}"
        elif not table.users and table.id not in named:
            why = "has Routekeeper's tag, but none of these states holds it, and nothing uses it"
        else:
            continue
        yield Finding(Sort.LEAKED, table_slot(table.id), f"{table.id} in {table.vpc_id} {why}.")
