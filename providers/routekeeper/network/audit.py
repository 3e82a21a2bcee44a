"""Where a snapshot differs from what some states hold."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from ipaddress import ip_network

from routekeeper.model.slots import Slot
from routekeeper.model.snapshot import Origin, Route, RouteTable, Snapshot
from routekeeper.model.tables import table_slot
from routekeeper.model.tags import OWNER_TAG, RETIRED
from routekeeper.model.values import BLACKHOLE, is_destination, is_prefix_list, prefix_of
from routekeeper.network.holdings import HeldEntry, Holder, Holdings
from routekeeper.network.prefixes import Prefixes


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
    UNCHECKED = "unchecked"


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
    # One that is declared elsewhere is on the wrong table, and no stray.
    placed = {entry.slot.place for entry in holdings.entries if not entry.slot.key}
    owners = {table.id: table.holder for table in holdings.tables}
    findings = list(_leaks(holdings, snapshot, {*by_table, *owners}))
    strays: list[Finding] = []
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
            found = (f for f in _strays(table, entries, owner) if f.slot.place not in placed)
            strays += (each for each in found if each.slot.id not in holdings.leaving)
    hidden = [each for each in strays if holdings.may_hide(each.slot)]
    findings += (each for each in strays if not holdings.may_hide(each.slot))
    # To name one could be to print a secret. Each whose table or destination shows explains one.
    explanations = Counter(holdings.obscured)
    for slot in (each.slot for each in hidden):
        if likeness := next(
            (k for k in [("", slot.key), (slot.place, "")] if explanations[k]), None
        ):
            explanations[likeness] -= 1
        else:
            message = f"{slot.place} may have strays that secrets hide. Export with --show-secrets."
            findings.append(Finding(Sort.UNCHECKED, table_slot(slot.place), message))
    return list({(each.id, *each.holders): each for each in findings}.values())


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
        if entry.is_echo:
            message += " State has it from the table's last refresh, so an apply may be the cause."
        return Finding(sort, slot, message, wanted, found, [entry.holder], entry.written_at)

    if not slot.key:
        if slot.place in table.users:
            return None
        actual = snapshot.associations.get(slot.place)
        found = actual.id if actual else ""
        if slot.place == table.parent_id:
            message = f"The main table of {slot.place} is {found or 'another'}, not {wanted}."
        elif found:
            message = f"{slot.place} uses {found}, not {wanted}."
        else:
            message = f"{slot.place} is not associated with {wanted}, or with any table."
            message += " If it exists, it uses the main one." if "subnet" in slot.place else ""
        return finding(Sort.WRONG_TABLE, message, found)
    if not is_destination(slot.key):
        message = f"{slot.key} does not give {table.id} its routes."
        return None if slot.key in table.sources else finding(Sort.MISSING, message)
    route = table.preferred.get(slot.key)
    if route is None or route.origin is Origin.PROPAGATED:
        return finding(Sort.MISSING, f"The {slot} is missing{wanted and f'. It led to {wanted}'}.")
    if route.is_blackhole and wanted != BLACKHOLE:
        # With no wanted target, the one found may be a secret.
        target = route.target if wanted and route.target != BLACKHOLE else wanted or "its target"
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
    kind = "route" if not table.is_transit else "transit_gateway_route"
    strays = {
        Slot(kind, table.id, route.destination): route
        for route in table.routes
        if route.is_chosen and route.destination not in declared
    }
    sources = {key for key in declared if not is_destination(key)}
    # The endpoint's own resource usually lists its tables, and a default table gets every source.
    for source in sorted(table.sources - sources if owner and not table.is_default else ()):
        if prefix_of(source) != "vpce":
            message = f"{source} propagates to {table.id}, and no state declares that."
            yield Finding(Sort.STRAY, Slot("propagation", table.id, source), message, holders=owner)
    joined = {entry.slot.place for entry in entries if not entry.slot.key}
    # In a hub, to be in a table is to be let into its segment.
    is_closed = owner and table.is_transit and not table.is_default
    for user in sorted(table.users - joined if is_closed else ()):
        message = f"{user} is associated with {table.id}, and no state declares that."
        yield Finding(Sort.STRAY, Slot("association", user), message, found=table.id, holders=owner)
    if not strays:
        return
    # What a declared source advertises counts as declared.
    learned = [
        route
        for route in table.routes
        if route.origin is Origin.PROPAGATED and route.target in sources
    ]
    wider = Prefixes([*(Route(k, declared[k].target) for k in declared.keys() - sources), *learned])
    for slot, route in strays.items():
        message = f"The {slot} leads to {route.target}, and no state declares it."
        beaten = None if is_prefix_list(slot.key) else wider.match(ip_network(slot.key))
        if beaten and not route.leads_to(beaten.target):
            to = beaten.target and f" to {beaten.target}"
            message += f" It beats the declared route of {beaten.destination}{to}."
            holder = (declared.get(beaten.destination) or declared[beaten.target]).holder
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
        yield Finding(Sort.LEAKED, table_slot(table.id), f"{table.id} in {table.parent_id} {why}.")
