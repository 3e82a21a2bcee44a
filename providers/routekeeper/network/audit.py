"""Finds where a snapshot of EC2 differs from the routing in some states."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from ipaddress import ip_network

from routekeeper.model.slots import Slot
from routekeeper.model.snapshot import Origin, Route, RouteTable, Snapshot
from routekeeper.model.tables import table_slot
from routekeeper.model.tags import OWNER_TAG, RETIRED
from routekeeper.model.values import BLACKHOLE, is_destination, is_prefix_list, prefix_of
from routekeeper.network.findings import Finding, FindingKind
from routekeeper.network.prefixes import RouteMatcher
from routekeeper.network.stored import StateResource, StoredEntry, StoredRouting


def audit(stored: StoredRouting, snapshot: Snapshot) -> list[Finding]:
    """Compare `stored` with `snapshot`. A table that the snapshot lacks counts as deleted."""
    entries_by_table = defaultdict(list)
    for entry in stored.declared():
        entries_by_table[entry.table_id].append(entry)
    owners_by_table = {table.id: [table.resource] for table in stored.tables}
    table_ids = {*entries_by_table, *owners_by_table} - {""}

    findings = list(_leaked_tables(stored, snapshot, table_ids))
    strays: list[Finding] = []
    for table_id in table_ids:
        entries, owners = entries_by_table[table_id], owners_by_table.get(table_id, [])
        table = snapshot.tables.get(table_id)
        if table is None:
            findings.append(_missing_table(table_id, owners or [entries[0].resource]))
            continue
        findings += filter(None, (_check_entry(entry, table, snapshot) for entry in entries))
        # A state that only associates something with a table says nothing of that table's routes.
        if owners or any(entry.slot.key for entry in entries):
            strays += _strays(table, entries, owners)
    findings += _reportable_strays(strays, stored)
    causes = _takeovers_of_main_tables(stored)
    findings = [_with_cause(finding, causes) for finding in findings]
    return list({(each.id, *each.resources): each for each in findings}.values())


def duplicates(stored: StoredRouting) -> Iterator[Finding]:
    """Report each entry or table that is in the state of more than one resource."""
    resources_by_slot = defaultdict(list)
    for entry in stored.entries:
        if not entry.is_from_refresh:
            resources_by_slot[entry.slot].append(entry.resource)
    for table in stored.tables:
        resources_by_slot[table_slot(table.id)].append(table.resource)
    causes = _takeovers_of_main_tables(stored)
    for slot, resources in resources_by_slot.items():
        if len(resources) > 1:
            message = f"The {slot} is held {len(resources)} times, so any one's destroy deletes it."
            finding = Finding(FindingKind.DUPLICATE, slot, message, resources=resources)
            yield _with_cause(finding, causes)


def _takeovers_of_main_tables(stored: StoredRouting) -> dict[str, str]:
    """Explain each table that a main association chose, and a default table's resource took."""
    chosen = {entry.target for entry in stored.entries if prefix_of(entry.slot.place) == "vpc"}
    return {
        table.id: (
            f"{table.resource.name} follows the VPC's main table, so it has taken {table.id}, and "
            "deletes the routes that it does not list. Remove that resource and apply."
        )
        for table in stored.tables
        if table.follows_main_table and table.id in chosen
    }


def _with_cause(finding: Finding, causes: Mapping[str, str]) -> Finding:
    is_explained = finding.kind in (FindingKind.MISSING, FindingKind.DUPLICATE)
    cause = causes.get(finding.slot.place) if is_explained else None
    return replace(finding, message=f"{finding.message} {cause}") if cause else finding


def _missing_table(table_id: str, resources: Sequence[StateResource]) -> Finding:
    message = f"The route table {table_id} does not exist."
    return Finding(FindingKind.MISSING, table_slot(table_id), message, resources=resources)


def _check_entry(entry: StoredEntry, table: RouteTable, snapshot: Snapshot) -> Finding | None:
    """Return a finding if EC2 does not have `entry` as state has it."""
    if not entry.slot.key:
        return _check_association(entry, table, snapshot)
    if is_destination(entry.slot.key):
        return _check_route(entry, table)
    if entry.slot.key in table.sources:
        return None
    message = f"{entry.slot.key} does not give {table.id} its routes."
    return _finding_for(entry, FindingKind.MISSING, message)


def _check_association(entry: StoredEntry, table: RouteTable, snapshot: Snapshot) -> Finding | None:
    user, wanted = entry.slot.place, entry.target
    if user in table.users:
        return None
    actual = snapshot.associations.get(user)
    found = actual.id if actual else ""
    if user == table.parent_id:
        message = f"The main table of {user} is {found or 'another'}, not {wanted}."
    elif found:
        message = f"{user} uses {found}, not {wanted}."
    else:
        message = f"{user} is not associated with {wanted}, or with any table."
        if prefix_of(user) == "subnet":
            message += " If it exists, it uses the main one."
    return _finding_for(entry, FindingKind.WRONG_TABLE, message, found)


def _check_route(entry: StoredEntry, table: RouteTable) -> Finding | None:
    slot, wanted = entry.slot, entry.target
    route = table.preferred.get(slot.key)
    if route is None or route.origin is Origin.PROPAGATED:
        led_to = f" It led to {wanted}." if wanted else ""
        return _finding_for(entry, FindingKind.MISSING, f"The {slot} is missing.{led_to}")
    if route.is_blackhole and wanted != BLACKHOLE:
        target = wanted if route.target == BLACKHOLE else route.target
        if not wanted:
            target = "its target"  # State does not show the target, so it may be a secret.
        message = f"The {slot} is a blackhole: {target} is gone or detached."
        return _finding_for(entry, FindingKind.BLACKHOLE, message)
    if wanted and not route.leads_to(wanted):
        message = f"The {slot} leads to {route.target}, not {wanted}."
        return _finding_for(entry, FindingKind.RETARGETED, message, route.target)
    return None


def _finding_for(entry: StoredEntry, kind: FindingKind, message: str, found: str = "") -> Finding:
    if entry.is_from_refresh:
        message += " State has it from the table's last refresh, so an apply may be the cause."
    resources = [entry.resource]
    return Finding(kind, entry.slot, message, entry.target, found, resources, entry.written_at)


def _strays(
    table: RouteTable, entries: Sequence[StoredEntry], owners: Sequence[StateResource]
) -> Iterator[Finding]:
    """Report what is in `table` and not among `entries`. `owners` have the table in state."""
    declared = {entry.slot.key: entry for entry in entries if entry.slot.key}
    yield from _stray_routes(table, declared, owners)
    # EC2 itself associates new attachments with a default table, and propagates them to it.
    if not owners or table.is_default:
        return
    for source in sorted(table.sources.difference(declared)):
        # An endpoint's tables are usually listed on the endpoint's own resource, which is not read.
        if prefix_of(source) != "vpce":
            slot = Slot("propagation", table.id, source)
            message = f"{source} propagates to {table.id}, and no state declares that."
            yield Finding(FindingKind.STRAY, slot, message, resources=owners)
    # In a hub, an association lets an attachment into a segment, so an undeclared one matters.
    if table.is_transit:
        associated = {entry.slot.place for entry in entries if not entry.slot.key}
        for user in sorted(table.users - associated):
            slot = Slot("association", user)
            message = f"{user} is associated with {table.id}, and no state declares that."
            yield Finding(FindingKind.STRAY, slot, message, found=table.id, resources=owners)


def _stray_routes(
    table: RouteTable, declared: Mapping[str, StoredEntry], owners: Sequence[StateResource]
) -> Iterator[Finding]:
    """Report each undeclared route, as an override if it takes traffic from a declared one."""
    strays = {
        route.destination: route
        for route in table.routes
        if route.is_chosen and route.destination not in declared
    }
    if not strays:
        return
    matcher = RouteMatcher(_declared_routes(table, declared))
    for destination, route in strays.items():
        slot = Slot("transit_gateway_route" if table.is_transit else "route", table.id, destination)
        message = f"The {slot} leads to {route.target}, and no state declares it."
        wider = None if is_prefix_list(destination) else matcher.match(ip_network(destination))
        if wider and not route.leads_to(wider.target):
            to = f" to {wider.target}" if wider.target else ""
            message += f" It beats the declared route of {wider.destination}{to}."
            # A propagated route is declared under its source.
            entry = declared.get(wider.destination) or declared[wider.target]
            resources = [entry.resource]
            yield Finding(
                FindingKind.OVERRIDE, slot, message, wider.target, route.target, resources
            )
        else:
            yield Finding(FindingKind.STRAY, slot, message, found=route.target, resources=owners)


def _declared_routes(table: RouteTable, declared: Mapping[str, StoredEntry]) -> list[Route]:
    """Return the declared static routes, and the routes that a declared source propagates."""
    static = [Route(key, entry.target) for key, entry in declared.items() if is_destination(key)]
    propagated = [
        route
        for route in table.routes
        if route.origin is Origin.PROPAGATED and route.target in declared
    ]
    return static + propagated


def _reportable_strays(strays: Sequence[Finding], stored: StoredRouting) -> Iterator[Finding]:
    """Leave out the strays that state explains, and name none that could be a secret."""
    # Something that is declared in another table is reported as wrong-table.
    associated = {entry.slot.place for entry in stored.entries if not entry.slot.key}
    # An encrypted route whose table or destination is readable explains one stray that matches it.
    unmatched = Counter(stored.encrypted_routes)
    for stray in strays:
        slot = stray.slot
        if slot.place in associated or slot.id in stored.pending_deletes:
            continue
        if not stored.may_be_encrypted(slot):
            yield stray
        elif unmatched["", slot.key]:
            unmatched["", slot.key] -= 1
        elif unmatched[slot.place, ""]:
            unmatched[slot.place, ""] -= 1
        else:
            message = f"{slot.place} may have strays that secrets hide. Export with --show-secrets."
            yield Finding(FindingKind.UNCHECKED, table_slot(slot.place), message)


def _leaked_tables(
    stored: StoredRouting, snapshot: Snapshot, mentioned: set[str]
) -> Iterator[Finding]:
    """Report the tables that have Routekeeper's tag and were left behind by a run."""
    in_state = {table.id for table in stored.tables} | stored.pending_deletes
    by_tag = {table.owner_tag: table for table in stored.tables if table.owner_tag}
    for table in snapshot.tables.values():
        tag = table.tags.get(OWNER_TAG)
        if tag is None or table.id in in_state:
            continue
        if tag == RETIRED:
            users = ", ".join(sorted(table.users)) or "Nothing"
            why = f"was to be deleted, and was not. {users} still uses it"
        elif tag in by_tag:
            why = f"is a second table for the resource that has {by_tag[tag].id}"
        elif not table.users and table.id not in mentioned:
            why = "has Routekeeper's tag, but none of these states holds it, and nothing uses it"
        else:
            continue  # A table in use may be another stack's, or may have been retained.
        message = f"{table.id} in {table.parent_id} {why}."
        yield Finding(FindingKind.LEAKED, table_slot(table.id), message)
