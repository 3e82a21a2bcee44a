"""Translates a pack, which is many routes of one table in one resource.

A pack that fails is an ordinary failed resource. The run fails, state keeps each route that was
written, nothing is removed, and the next `up` writes the rest. Until then the program keeps the
engine from deleting a target that the pack still uses: see `resources/reporting.py`.

An update never removes a route, which may be passing to a resource that the engine has not reached
yet. The pack lists the route as dropped, and its marker removes it later: see `markers.py`.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from pulumi.dynamic import CreateResult, DiffResult, ReadResult, UpdateResult

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin import pack_changes, pack_state, state
from pulumi_routekeeper.plugin.call import Call, Failed
from pulumi_routekeeper.plugin.context import Context
from pulumi_routekeeper.plugin.dropped import DroppedRoutes
from pulumi_routekeeper.plugin.pack_input import known, parse_routes, slot_of
from pulumi_routekeeper.plugin.pack_state import DeclaredRoute, PackRecord
from pulumi_routekeeper.plugin.secrecy import with_secrets_marked
from pulumi_routekeeper.plugin.state import METADATA, RETAINED, SHARED, Props
from pulumi_routekeeper.plugin.writing import WritingHandler, has_drift
from routekeeper.ec2.kinds import route_slot
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.arguments import Arguments, Problems
from routekeeper.model.secrets import hiding, shown
from routekeeper.model.signatures import Declaration
from routekeeper.model.slots import Record, Slot
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Declared, Plan, Stored, doubted, in_doubt, plan
from routekeeper.timing.operation import Operation

_PROGRESS_SECONDS = 5.0
_CUT_SHORT = "The last run on {} was cut short, so each route is checked or put back."
_KEPT = "The routes that were written are in state, and none was removed. Run again to finish."


class PackHandler(WritingHandler):
    """Handles the packs of both kinds of table."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.dropped = DroppedRoutes(context)
        # Each of these is by URN.
        self.latest_outputs: dict[str, Props] = {}
        self.drops_routes: set[str] = set()
        self._has_unknowns: dict[str, bool] = {}
        self._replaced: dict[str, Props] = {}

    def slots_of(self, props: Props) -> Collection[Slot]:
        table_id = known(props.get(pack_state.table_property(props)))
        if not (table_id and isinstance(props["routes"], dict)):
            return []
        # Stored inputs have been checked, and a large pack is slow to parse again.
        is_checked = SHARED in props[METADATA] or "record" in props[METADATA]
        routes = (
            pack_state.declared_routes(props) if is_checked else parse_routes(Problems(), props)
        )
        slots = (slot_of(table_id.strip().lower(), route) for route in routes)
        return [slot for slot in slots if slot]

    def declared(self, call: Call, props: Props) -> Declared:
        table_id, routes = _table_id(props), pack_state.declared_routes(props)
        return Declared(
            [Declaration(slot_of(table_id, route), known(route.target)) for route in routes],
            take_over=self._takes_over(props),
            ignore_target=state.ignores_target(props),
            place=table_id,
        )

    def check(self, call: Call, olds: Props, news: Props, arguments: Arguments) -> Props:
        kind, table = pack_state.kind_of(news), pack_state.table_property(news)
        _, table_id = arguments.one_of({kind.table_argument: values.id_of(kind.table_prefix)})
        on_conflict = arguments.optional("on_conflict", values.on_conflict)
        routes = parse_routes(arguments, news)
        arguments.raise_problems()
        slots = [slot for route in routes if (slot := slot_of(table_id, route))]
        checked = self._declare_slots(call, olds, news, slots, are_known=len(slots) == len(routes))
        checked[table] = table_id or news[table]
        if on_conflict:
            checked["onConflict"] = on_conflict
        has_targets = all(known(route.target) for route in routes)
        self._has_unknowns[call.urn] = len(slots) < len(routes) or not has_targets
        if not olds:
            self._say_what_is_transferred(call, slots)
            self._announce_forced_replacement(call, news | {table: table_id}, routes)
        if state.ignores_target(news):
            routes = [self._with_live_target(call, table_id, route) for route in routes]
        return checked | {"routes": pack_state.grouped_like(news, routes)}

    def diff(self, call: Call, olds: Props, news: Props) -> DiffResult:
        table, pack = pack_state.table_property(news), pack_state.load(olds)
        moves = [table] if olds[table] != news[table] else []
        moves = moves or (["region"] if state.leaves_region(olds, news) else [])
        # A refresh diffs too, and so does the search for what a delete-before-replace must take.
        if call.urn not in self._program.checked or not isinstance(news["routes"], dict):
            has_changes = state.has_changed(olds, news) or has_drift(Stored(pack.routes))
            return DiffResult(changes=has_changes, replaces=moves)
        self.latest_outputs[call.urn] = olds
        self.dropped.note_pack(olds)
        planned = self._plan_update(call, olds, news, reads_ec2=False)
        leaving = self._leaving(planned, pack)
        has_marker = self._program.stack.marker_of(pack.urn) is not None
        # What a replaced pack loses is retained only if the old pack was.
        is_updated = has_marker and not moves
        is_retained = state.flag(news, RETAINED) and (is_updated or state.flag(olds, RETAINED))
        self._announce(
            call, planned, leaving, news if is_updated else olds, is_retained=is_retained
        )
        if leaving:
            self.drops_routes.add(call.urn)
        # With no marker to remove what leaves, the pack is replaced, and its old self does that.
        if replaces := moves or (["routes"] if leaving and not has_marker else []):
            self._replaced[call.urn] = olds
            return DiffResult(changes=True, replaces=replaces)
        self._note_confirmed(planned)
        if not (has_marker or pack.is_incomplete):
            self._context.say(_CUT_SHORT.format(shown(olds[table])))
        is_current = has_marker and planned.is_empty and not (leaving or pack.is_incomplete)
        has_changed = state.has_changed(olds, news) or pack.urn != call.urn
        return DiffResult(changes=has_changed or not is_current)

    def create(self, call: Call, props: Props) -> CreateResult:
        driver, op = self._driver(call, props, None), self._operation("create", props)
        table_id, replaced = _table_id(props), self._replaced.get(call.urn)
        if replaced and _table_id(replaced) == table_id:
            planned = self._plan_update(call, replaced, props, reads_ec2=True)
        else:
            planned = self._plan(call, props, None, None)
            self._warn_of_unrefreshed_drift(planned, driver, op)
        # Pulumi never encrypts an ID.
        id_ = shown(str(table_id))
        return CreateResult(id_, self._write(call, id_, props, None, planned, driver, op))

    def update(self, call: Call, olds: Props, news: Props) -> UpdateResult:
        driver, op = self._driver(call, news, olds), self._operation("update", news)
        planned = self._plan_update(call, olds, news, reads_ec2=True)
        before = pack_state.load(olds)
        return UpdateResult(self._write(call, call.id, news, before, planned, driver, op))

    def read(self, call: Call, props: Props) -> ReadResult:
        driver, op = self._context.stored_driver(props), self._context.operation("read", props)
        inputs, pack = state.inputs_of(props), pack_state.load(props)
        seen = driver.refresh(Stored(pack.routes), op, ignore_target=state.ignores_target(props))
        self._context.transfers.note_refresh(pack.routes, seen.records)
        live = [
            route._replace(target=record.target)
            for route in pack_state.declared_routes(props)
            if (record := seen.records.get(route_slot(str(_table_id(props)), route.destination)))
        ]
        drifted = inputs | {"routes": pack_state.grouped_like(props, live)}
        pack = replace(self.dropped.without_finished(pack, props, driver, op), routes=seen.records)
        outputs = _outputs(drifted, inputs, pack, driver)
        if drifted == inputs:
            return ReadResult(call.id, outputs)
        new_inputs = state.with_flags_of(call.stored_inputs, drifted) | {
            "routes": outputs["routes"]
        }
        return ReadResult(call.id, outputs, inputs=new_inputs)

    def delete(self, call: Call, props: Props) -> None:
        driver, op = self._context.stored_driver(props), self._operation("delete", props)
        pack = pack_state.load(props)
        # Dropped routes that were still waiting for a marker go with the pack.
        records = {r.slot: r for r in self.dropped.due_with_pack(pack)} | dict(pack.routes)
        if reasons := self._context.delete(call, props, Stored(records), op).reasons:
            raise Failed(reasons)
        self.dropped.name_strays(call, pack, driver, op)

    def put_back(self, call: Call, pack: Props) -> None:
        """Write each of a pack's routes again, because its delete may have begun."""
        driver, op = self._context.stored_driver(pack), self._operation("update", pack)
        op.say(_CUT_SHORT.format(shown(str(_table_id(pack)))))
        stored = doubted(Stored(pack_state.load(pack).routes))
        planned = plan(self.declared(call, pack), stored, self._context.run.ignored_tags)
        if reasons := driver.apply(planned, self._context.intent(call), op).reasons:
            raise Failed([*reasons, _KEPT])

    def _plan_update(self, call: Call, olds: Props, news: Props, *, reads_ec2: bool) -> Plan:
        pack = pack_state.load(olds)
        wanted = self.declared(call, news).known_targets if pack.dropped else {}
        # A dropped route that is declared again may or may not have been deleted.
        returning = (r for each in pack.dropped.values() for r in each if r.slot in wanted)
        stored = Stored({record.slot: in_doubt(record) for record in returning} | dict(pack.routes))
        # The marker goes before its pack, so without one the pack's delete may have begun. A pack
        # whose create failed has no marker either, and one read tells the two apart.
        if self._program.stack.marker_of(pack.urn) is None:
            if not pack.is_incomplete:
                stored = doubted(stored)
            elif reads_ec2:
                op = self._context.operation("read", news)
                missing = self._driver(call, news, olds).missing(stored, op)
                stored = doubted(stored, lambda record: record.slot in missing)
        return self._plan(call, news, olds, stored)

    def _leaving(self, planned: Plan, pack: PackRecord) -> list[Record]:
        """Return the routes that the pack no longer declares, and that no delete is due for."""
        wanted, held = planned.declared.known_targets, (planned.stored or Stored()).records
        leaving = {record.slot: record for record in self.dropped.never_deleted(pack)} | dict(held)
        return [record for slot, record in leaving.items() if slot not in wanted]

    def _write(
        self,
        call: Call,
        id_: str,
        inputs: Props,
        before: PackRecord | None,
        planned: Plan,
        driver: Driver,
        op: Operation,
    ) -> Props:
        """Make the plan's writes and none of its removals, and return the pack's outputs."""
        # An unknown value reaches a write as no value, which would pass for a dropped route.
        if self._has_unknowns[call.urn]:
            raise RoutekeeperError(
                "Nothing was written, as what some of these routes come from was left out of "
                "this run. Include it."
            )
        wanted, held = planned.declared.targets, (planned.stored or Stored()).records
        # The rules remove what is stored and not declared, so they are shown only what stays.
        kept = planned.stored and Stored({s: record for s, record in held.items() if s in wanted})
        without_removals = replace(planned, stored=kept)
        result = driver.apply(without_removals, self._context.intent(call), op)
        # The single routes that have passed their records to the pack may be deleted in this run.
        if not self._context.transfers.records_for(call, wanted, {}, to_pack=True):
            self._raise_if_nothing_was_written(call, without_removals, result)
        pack = PackRecord(call.urn, result.records, is_incomplete=bool(result.errors))
        if before:
            leaving, is_retained = self._leaving(planned, before), state.flag(inputs, RETAINED)
            tidied = self.dropped.without_finished(before, inputs, driver, op)
            pack = self.dropped.after_update(pack, tidied, leaving, is_retained=is_retained)
        outputs = _outputs(inputs, inputs, pack, driver)
        if result.errors:
            raise Failed([*result.reasons, _KEPT], id_, outputs)
        self.latest_outputs[call.urn] = sdk.without_secret_marks(outputs)
        self.dropped.note_pack(self.latest_outputs[call.urn], before.dropped if before else ())
        return outputs

    def _with_live_target(
        self, call: Call, table_id: str | None, route: DeclaredRoute
    ) -> DeclaredRoute:
        """Keep a route's old target. Pulumi's ignore_changes would hide new routes as well."""
        slot = slot_of(table_id, route)
        for source in self._context.transfers.sources(call, slot) if slot else ():
            live = source.records[slot].target  # type: ignore[index]
            # The engine marks as secret only what the program declares as one.
            needs_mark = live != route.target and live in source.secrets
            return route._replace(target=sdk.as_secret(live) if needs_mark else live)
        return route

    def _say_what_is_transferred(self, call: Call, slots: Sequence[Slot]) -> None:
        if records := self._context.transfers.records_for(call, slots, {}, to_pack=True):
            self._context.say(
                f"{shown(slots[0].place)}: {len(records):,} routes in state pass to a pack. Though "
                "their resources are deleted, they stay in EC2."
            )

    def _announce_forced_replacement(
        self, call: Call, news: Props, routes: Sequence[DeclaredRoute]
    ) -> None:
        """Say what changes in a pack that the user replaces, as the engine asks for no diff."""
        stored = self._program.stack.resources.get(call.urn)
        if stored and stored.is_pack and call.urn not in self._replaced:
            checked = news | {"routes": pack_state.grouped_like(news, routes)}
            planned = self._plan(call, checked, None, Stored(stored.records))
            leaving = self._leaving(planned, pack_state.load(stored.outputs))
            # The old pack's own delete removes those, unless the old pack is retained.
            is_retained = state.flag(stored.outputs, RETAINED) and state.flag(news, RETAINED)
            with hiding(stored.secrets):
                self._announce(call, planned, leaving, stored.outputs, is_retained=is_retained)

    def _announce(
        self, call: Call, planned: Plan, leaving: list[Record], remover: Props, *, is_retained: bool
    ) -> None:
        """Say what changes. `remover` is the version of the pack that removes what is leaving."""
        delete_adopted = self._context.deletes_adopted(remover)
        owner = call.name.removesuffix("-routes")
        is_certain = all(entry.slot for entry in planned.declared.entries)
        for change in pack_changes.additions(planned):
            self._context.say(f"{owner}: {change}")
        for change in (
            *pack_changes.retargets(planned),
            *pack_changes.removals(
                leaving,
                is_certain=is_certain,
                is_retained=is_retained,
                delete_adopted=delete_adopted,
            ),
        ):
            self._context.warn(f"{owner}: {change}")

    def _operation(self, verb: str, props: Props) -> Operation:
        """Start an operation that tells the user of its progress every few seconds."""
        op, table_id = self._context.operation(verb, props), shown(str(_table_id(props)))
        said_at, done_word = op.clock.now(), "removed" if verb == "delete" else "written"

        def report(done: int, total: int) -> None:
            nonlocal said_at
            if op.clock.now() >= said_at + _PROGRESS_SECONDS:
                said_at = op.clock.now()
                op.say(f"{table_id}: {done:,} of {total:,} routes {done_word}.")

        return replace(op, report=report)


def _table_id(props: Props) -> str | None:
    return known(props[pack_state.table_property(props)])


def _outputs(arguments: Props, declared: Props, pack: PackRecord, driver: Driver) -> Props:
    outputs = pack_state.dump(arguments, pack, state.location_of(driver))
    dropped = (record for records in pack.dropped.values() for record in records)
    return with_secrets_marked(outputs, declared, [*pack.routes.values(), *dropped])
