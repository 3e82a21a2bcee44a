"""A model of Pulumi's engine: it keeps state, and calls the real rules in the real order."""

from contextlib import suppress
from dataclasses import dataclass, replace

from routekeeper.ec2.connection import AwsConfig
from routekeeper.errors import RoutekeeperError
from routekeeper.model.forms import Declaration
from routekeeper.model.slots import Record
from routekeeper.model.tables import TABLE, TableRecord, TableWant, owner_tag, table_slot
from routekeeper.rules.plan import Declared, Stored, plan
from routekeeper.timing.operation import Operation
from tests.simulation.program import Resource
from tests.simulation.world import scenery, tags_in


@dataclass(eq=False)
class Entry:
    resource: Resource  # as last deployed, with IDs for tables
    record: Record | TableRecord
    replaced: bool = False  # and waiting to be deleted

    @property
    def slot(self):
        return table_slot(self.record.id) if self.resource.kind == TABLE else self.record.slot


@dataclass
class Task:
    """One call into the rules."""

    verb: str
    resource: Resource
    entry: Entry | None  # what state has for the resource; after a create, the new entry
    op: Operation | None
    replaces_itself: bool = False
    error: BaseException | None = None

    @property
    def slot(self):
        return self.entry.slot if self.entry else self.resource.slot


class Command:
    """One run of the engine. It edits `state` in place, and does each task inside `watch`."""

    def __init__(self, run, state, program, watch, say):
        self.task = None
        self.failures = []
        self.unchecked = []  # resources that the rules never heard of, as their table failed
        self._run, self._state, self._program = run, state, program
        self._watch, self._say = watch, say
        self._scope = run.keeper(AwsConfig())

    def declared(self):
        """The program by slot, as far as its tables exist."""
        tables = {
            each.name: entry.record.id
            for each in self._program
            if each.kind == TABLE and (entry := self._staying(each))
        }
        resolved = (each.with_tables(tables) for each in self._program)
        return {table_slot(tables[r.name]) if r.name in tables else r.slot: r for r in resolved}

    def refresh(self):
        for entry in list(self._state):
            with suppress(RoutekeeperError):
                self._do("read", entry.resource, entry)

    def up(self, *, keep_going=False, force=None, delete_first=False):
        """`keep_going` is --continue-on-error, and `force` the name given to --replace."""
        tables, spared = {}, []
        for resource in self._program:
            if self.failures and not keep_going:
                return
            old = self._entry_of(resource)
            if resource.needs - tables.keys():
                self.unchecked.append(resource.name)
                spared.append(old)
                continue
            try:
                forced = resource.name == force
                entry = self._deploy(resource.with_tables(tables), old, forced, delete_first)
            except RoutekeeperError:
                spared += [old, *(e for e in self._state if e.resource.name == resource.name)]
                continue
            spared.append(entry)
            if resource.kind == TABLE:
                tables[resource.name] = entry.record.id
        self._delete([entry for entry in self._state if entry not in spared], keep_going)

    def _deploy(self, resource, old, forced, delete_first):
        stays = old is not None and old is self._staying(resource)
        slot = old.slot if stays else resource.slot
        try:
            if slot.place:
                self._run.ledger.declare(slot, resource.name, owned=stays)
        except RoutekeeperError as error:
            self.failures.append(Task("check", resource, old if stays else None, None, error=error))
            raise
        if stays and resource.ignore_target:
            resource = replace(resource, target=old.record.target)
        if stays and not forced:
            if self._needs_write(old.record, resource):
                self._do("update", resource, old)
            old.resource = resource
            return old
        if stays and resource.kind == TABLE:
            # The ledger will not let the table go, so its replacement adopts it.
            resource = replace(resource, slot=slot)
        if stays and delete_first and old.resource.name == resource.name:
            self._do("delete", old.resource, old, replaces_itself=True)
        created = self._do("create", resource, None, replaces_itself=stays)
        if old:
            old.replaced = True
        return created

    def _delete(self, entries, keep_going):
        for entry in sorted(entries, key=lambda entry: entry.resource.kind == TABLE):
            if self.failures and not keep_going:
                return
            if entry.resource.kind != TABLE or not self._has_dependents(entry.record.id):
                with suppress(RoutekeeperError):
                    self._do("delete", entry.resource, entry)

    def _do(self, verb, resource, entry, **facts):
        task = self.task = Task(verb, resource, entry, self._run.operation(self._say), **facts)
        with self._watch(task):
            try:
                record = self._call_rules(task)
            except RoutekeeperError:
                self.failures.append(task)
                raise
            if record is None:
                self._state.remove(entry)
            elif entry:
                entry.record = record
            else:
                task.entry = Entry(resource, record)
                self._state.append(task.entry)
        return task.entry

    def _call_rules(self, task):
        resource, keeper = task.resource, self._scope
        stored = task.entry and _stored(task.entry.record)
        if task.verb == "read":
            result = keeper.refresh(stored, task.op, ignore_target=resource.ignore_target)
        elif task.verb == "delete":
            result = keeper.delete(stored, resource.name, task.op)
        else:
            result = keeper.apply(self._plan(resource, stored), resource.name, task.op)
        for error in getattr(result, "errors", ()):
            raise error
        return result.table or next(iter(result.records.values()), None)

    def _needs_write(self, record, resource):
        return not self._plan(resource, _stored(record)).is_empty

    def _plan(self, resource, stored):
        return plan(_declared(resource), stored, self._run.ignored_tags)

    def _entry_of(self, resource):
        live = {entry.resource.name: entry for entry in self._state if not entry.replaced}
        return next((live[n] for n in (resource.name, *resource.aliases) if n in live), None)

    def _staying(self, resource):
        """The resource's entry, unless the program has moved it to another slot."""
        entry = self._entry_of(resource)
        return entry if entry and resource.slot in (entry.slot, table_slot("")) else None

    def _has_dependents(self, table_id):
        users = (entry.resource for entry in self._state if entry.resource.kind != TABLE)
        return any(table_id in (user.slot.place, user.target) for user in users)


def _stored(record):
    return Stored({record.slot: record}) if isinstance(record, Record) else Stored(table=record)


def _declared(r):
    if r.kind == TABLE:
        vpc = scenery().vpc
        return Declared(
            table=TableWant(vpc, tags_in(r.target), owner_tag(r.name, vpc), r.slot.place or None)
        )
    return Declared([Declaration(r.slot, r.target)], None, r.take_over, r.ignore_target)
