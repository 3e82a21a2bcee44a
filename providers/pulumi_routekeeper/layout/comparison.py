"""Works out what a network looks like once a layout is deployed, and compares that with today."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from pulumi_routekeeper.layout.resolved import UNKNOWN_TARGET, ResolvedLayout
from routekeeper.model.slots import ORIGINAL_TABLE, Record, Slot
from routekeeper.model.snapshot import Origin, Route, Snapshot
from routekeeper.model.values import is_destination
from routekeeper.network.compare import Change, Loss, changes
from routekeeper.rules.ownership import as_ours


@dataclass(frozen=True)
class Comparison:
    """Sets a component's network in EC2 against the same network after this run."""

    before: Snapshot
    records: Sequence[Record]  # the component's, in state; those that the layout lacks are deleted
    resolved: ResolvedLayout
    ignores_targets: bool = False
    delete_adopted: bool = False
    not_written: Collection[Record] = ()  # the drifted entries that this run does not put back

    @cached_property
    def changes(self) -> list[Change]:
        """Return a change for each subnet or attachment that changes table or has a loss."""
        return list(changes(self.before, self.after, self.resolved.parent_id))

    @cached_property
    def after(self) -> Snapshot:
        """Return the network once the layout is written, and all that it dropped is deleted."""
        entries: dict[Slot, str | None] = {}
        for record in self._dropped:
            entries |= _after_delete(
                as_ours(record) if self.delete_adopted else record, self.before
            )
        # A static route hides a propagated one, which a table learns again when that route goes.
        relearning = {slot.place for slot in entries if is_destination(slot.key)}
        not_written = {(record.slot.place, record.slot.key) for record in self.not_written}
        for slot, target in self.resolved.entries.items():
            must_relearn = slot.place in relearning and not is_destination(slot.key)
            is_untouched = self._is_left_as_it_is(slot, target) and not must_relearn
            if not is_untouched and (slot.place, slot.key) not in not_written:
                entries[slot] = target
        return self.before.with_entries(self.resolved.parent_id, entries)

    @cached_property
    def drifted(self) -> list[Record]:
        """Return the routes and sources that are declared as state has them, and not so in EC2.

        The engine writes those again only if it has refreshed them.
        """
        return [
            record
            for record in self.records
            if record.slot.key
            and self._declared.get((record.slot.place, record.slot.key)) == record.written
            and record.slot.place in self.before.tables
            and not self._is_left_as_it_is(record.slot, record.written)
        ]

    @property
    def is_as_stored(self) -> bool:
        """Tell whether the layout declares exactly the entries that state has."""
        return self._declared == {slot: record.target for slot, record in self._stored.items()}

    @cached_property
    def dropped_members(self) -> set[str]:
        """Return the subnets or attachments that state has, and the layout no longer lists."""
        members = {record.slot.place for record in self._dropped if not record.slot.key}
        return members - {self.resolved.parent_id}

    def record_of(self, place: str, key: str = "") -> Record | None:
        """Return the component's record of a route or a source, or with no key of a member."""
        return self._stored.get((place, key))

    def is_own_route(self, table_id: str, route: Route) -> bool:
        """Tell whether the component wrote `route`, or enabled the source that it comes from."""
        if route.origin > Origin.STATIC:
            return self.record_of(table_id, route.target) is not None
        record = self.record_of(table_id, route.destination)
        return record is not None and route.leads_to(record.written)

    def unknowns(self, change: Change, loss: Loss) -> Sequence[str]:
        """Name the values that are not known yet, and could turn out to prevent `loss`."""
        has_unknown_target = loss.after is not None and loss.after.target == UNKNOWN_TARGET
        in_table = self._unknowns_by_table.get(change.after.id, ())
        return [*in_table, *(["a route's target"] if has_unknown_target else [])]

    def may_be_advertised(self, change: Change, loss: Loss) -> bool:
        """Tell whether the old target becomes a source, whose routes no table shows yet."""
        target = loss.before.target
        is_new_source = target in change.after.sources and target not in change.before.sources
        return is_new_source and target not in self.before.advertised

    def _is_left_as_it_is(self, slot: Slot, target: str) -> bool:
        """Tell whether a declared route or source is in EC2 already, or has its target ignored."""
        table = self.before.tables.get(slot.place)
        if table is None or not is_destination(slot.key):
            return table is not None and slot.key in table.sources
        route = table.preferred.get(slot.key)
        if route is None or not route.is_chosen:
            return False
        is_ignored = self.ignores_targets and self.record_of(slot.place, slot.key) is not None
        return is_ignored or route.leads_to(target)

    @cached_property
    def _dropped(self) -> list[Record]:
        return [r for r in self.records if (r.slot.place, r.slot.key) not in self._declared]

    @cached_property
    def _declared(self) -> dict[tuple[str, str], str]:
        return {(slot.place, slot.key): target for slot, target in self.resolved.entries.items()}

    @cached_property
    def _stored(self) -> dict[tuple[str, str], Record]:
        oldest_first = sorted(self.records, key=lambda record: record.written_at)
        return {(record.slot.place, record.slot.key): record for record in oldest_first}

    @cached_property
    def _unknowns_by_table(self) -> Mapping[str, Sequence[str]]:
        resolved = self.resolved
        tables = resolved.layout.tables
        return {resolved.table_ids[table.path]: list(resolved.unknowns(table)) for table in tables}


def _after_delete(record: Record, before: Snapshot) -> dict[Slot, str | None]:
    """Return what the delete of a dropped entry puts in its slot, or nothing if it leaves it."""
    if record.is_as_found or _was_retargeted(record, before):
        return {}
    return {record.slot: record.returns_to or record.details.get(ORIGINAL_TABLE)}


def _was_retargeted(record: Record, snapshot: Snapshot) -> bool:
    """Tell whether someone else has pointed the entry to another target."""
    place, key = record.slot.place, record.slot.key
    if not key:
        table = snapshot.associations.get(place)
        return table is not None and table.id != record.written
    table = snapshot.tables.get(place)
    route = table.preferred.get(key) if table else None
    return route is not None and route.is_chosen and not route.leads_to(record.written)
