"""A resource that is many routes of one table.

A dynamic provider cannot return state together with an error, so a pack's write never raises: it
stores its failures, and its seal raises them. An update must not remove a route, which may be
passing to a resource that is not checked yet. So a pack that loses a route is replaced: the new one
is given the records that stay, and the old one's delete, which comes last, removes the rest.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

from pulumi.dynamic import CreateResult, DiffResult, ReadResult, UpdateResult
from pulumi.output import Unknown

from pulumi_routekeeper.plugin import pack_preview, pack_state, state
from pulumi_routekeeper.plugin.carrier import Carrier
from pulumi_routekeeper.plugin.config import StackConfig
from pulumi_routekeeper.plugin.handler import Handler
from pulumi_routekeeper.plugin.pack_state import PACK_FORMS, Failure, Way
from pulumi_routekeeper.plugin.state import METADATA, RETAINED, Props
from routekeeper.ec2.kinds import route_slot
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.arguments import Arguments, at
from routekeeper.model.route_syntax import RouteSyntax
from routekeeper.model.signatures import Declaration
from routekeeper.model.slots import UNCONFIRMED, Record, Slot
from routekeeper.rules.plan import Declared, Plan, Stored, doubted, plan
from routekeeper.run import Run
from routekeeper.timing.operation import Operation

_REPORT_SECONDS = 5.0
_CUT_SHORT = "The last run on {} was cut short, so each route is checked or put back."
_KEPT = "The routes that were written are in state, and none was removed. Run again to finish."


class PackHandler(Handler):
    def __init__(self, config: StackConfig, run: Run, carrier: Carrier) -> None:
        super().__init__(config, run, carrier)
        self._is_known: dict[str, bool] = {}  # by checked URN
        self._unsealed: dict[str, bool] = {}  # by URN: whether its own failures explain that
        self.replaced: dict[str, Props] = {}  # by URN: the former self of each
        self.trusted: dict[str, Props] = {}  # by URN: the outputs of each that seemed sealed

    def check(self, olds: Props, news: Props, arguments: Arguments) -> Props:
        form, urn = PACK_FORMS[news[METADATA]["kind"]], news[METADATA]["urn"]
        _, table_id = arguments.one_of({form.table: values.id_of(form.table_prefix)})
        on_conflict = arguments.optional("on_conflict", values.on_conflict)
        ways = _read(arguments, news, form.routable)
        arguments.raise_problems()
        table = state.camel(form.table)
        placed = {table: table_id or news[table]}
        placed |= {"onConflict": on_conflict} if on_conflict else {}
        slots = {way.key: slot for way in ways if (slot := _slot(table_id, way))}
        for slot in slots.values():
            self._run.ledger.declare(slot, urn)
        if olds:
            had = {way.destination for way in pack_state.ways(olds)}
            self._carrier.outdate(news, (s for s in slots.values() if s.key not in had), olds)
        self._carrier.carry(news, slots.values())
        known = self._run.ledger.known(slots.values(), {})
        if known and not olds and urn not in self.replaced:
            self._operation("read", news).say(
                f"{table_id}: {len(known):,} routes in state pass to a pack. Though their "
                "resources are deleted, they stay in EC2."
            )
        if urn in self._carrier.unsealed:
            self._unsealed.setdefault(urn, False)  # a forced replacement is not diffed
        if state.ignores_target(news):
            # The engine's ignore_changes would hide new and dropped routes as well.
            live = {key: known[slot].target for key, slot in slots.items() if slot in known}
            ways = [way._replace(target=live.get(way.key, way.target)) for way in ways]
        self._is_known[urn] = len(slots) == len(ways) and all(_text(way.target) for way in ways)
        return placed | {"routes": pack_state.shaped_like(news, ways)}

    def declared(self, props: Props) -> Declared:
        table_id = _text(props[pack_state.table_property(props)])
        return Declared(
            [Declaration(_slot(table_id, w), _text(w.target)) for w in pack_state.ways(props)],
            take_over=self._takes_over(props),
            ignore_target=state.ignores_target(props),
            place=table_id,
        )

    def diff(self, id_: str, olds: Props, news: Props) -> DiffResult:
        table, urn = pack_state.table_property(news), news[METADATA]["urn"]
        is_checked = urn in self._is_known and isinstance(news["routes"], dict)
        if olds[table] != news[table] or state.leaves_region(olds, news):
            if is_checked:
                self.replaced[urn] = olds
                self._explain(olds, news, self._plan(news, pack_state.load(olds)))
            return DiffResult(True, [table if olds[table] != news[table] else "region"])
        # A refresh diffs too, and so does the search for what a delete-before-replace must take.
        if not is_checked:
            return DiffResult(changes=state.has_changed(olds, news))
        stored, wanted = pack_state.load(olds), self.declared(news).known_targets
        for slot in wanted.keys() & stored.records.keys():
            self._run.ledger.hold(slot)
        if olds[METADATA]["urn"] in self._carrier.unsealed:
            self._unsealed[urn] = bool(pack_state.failures(olds))
        else:
            self.trusted[urn] = olds
        self._explain(olds, news, planned := self._plan(news, stored))
        if stored.records.keys() - wanted.keys():
            self._carrier.offer([olds], [state.name_of(news)], is_fresh=True)
            self.replaced[urn] = olds
            return DiffResult(changes=True, replaces=["routes"])
        is_due = urn in self._unsealed or bool(pack_state.failures(olds)) or not planned.is_empty
        return DiffResult(changes=is_due or state.has_changed(olds, news))

    def create(self, props: Props) -> CreateResult:
        id_ = state.redacted(props[pack_state.table_property(props)], props)
        return CreateResult(id_, self._write("create", props, None))

    def read(self, id_: str, props: Props) -> ReadResult:
        driver, op = self.driver(props, props), self._operation("read", props)
        inputs, table_id = state.inputs_of(props), props[pack_state.table_property(props)]
        seen = driver.refresh(pack_state.load(props), op, ignore_target=state.ignores_target(props))
        failure = pack_state.failure(props)
        secrets = failure.secrets if failure else ()
        ways = (
            way if record.target in secrets else way._replace(target=record.target)
            for way in pack_state.ways(props)
            if (record := seen.records.get(route_slot(table_id, way.destination)))
        )
        routes = pack_state.shaped_like(props, ways)
        drifted = inputs | {"routes": routes} if routes != inputs["routes"] else None
        outputs = pack_state.dump(drifted or inputs, seen, state.pin_of(driver), failure)
        return ReadResult(id_, outputs, inputs=drifted)

    def update(self, id_: str, olds: Props, news: Props) -> UpdateResult:
        return UpdateResult(self._write("update", news, olds))

    def delete(self, id_: str, props: Props) -> None:
        self._note_delete(props[pack_state.table_property(props)], props)
        driver, op = self.driver(props, props), self._reporting("delete", props, "removed")
        if reasons := driver.delete(pack_state.load(props), props[METADATA]["urn"], op).reasons:
            raise RoutekeeperError("\n".join(reasons))

    def put_back(self, pack: Props) -> None:
        """Write each of its routes again, as its delete may have begun."""
        driver, op = self.driver(pack, pack), self._reporting("update", pack, "written")
        op.say(_CUT_SHORT.format(pack[pack_state.table_property(pack)]))
        planned = plan(self.declared(pack), doubted(pack_state.load(pack)), self._run.ignored_tags)
        if reasons := driver.apply(planned, pack[METADATA]["urn"], op).reasons:
            raise RoutekeeperError(state.redacted(verdict(reasons), pack))

    def _write(self, verb: str, props: Props, olds: Props | None) -> Props:
        urn = props[METADATA]["urn"]
        # An unknown value reaches a write as no value, which would pass for a dropped route.
        if not self._is_known[urn]:
            raise RoutekeeperError(
                "Nothing was written, as what some of these routes come from was left out of "
                "this run. Include it."
            )
        driver, op = self.driver(props, olds), self._reporting(verb, props, "written")
        planned = self._plan(props, pack_state.load(olds) if olds else None)
        if urn in self._unsealed and (stored := planned.stored):
            stored = driver.shown(stored, op) if self._unsealed[urn] else doubted(stored)
            planned = plan(planned.declared, stored, self._run.ignored_tags)
        # A forced replacement is not diffed.
        former = olds or self.replaced.get(urn) or self._carrier.packs.get(urn)
        had = _records_in(planned.declared.place, former) if former and not olds else {}
        for slot in had.keys() & planned.writes.keys():
            self._run.ledger.give(had[slot])
        driver.warn_of_unseen_drift(planned, op)
        result = driver.apply(planned, urn, op)
        if not result.errors:
            outputs = pack_state.dump(props, result.stored, state.pin_of(driver))
            if self.trusted.pop(urn, None) and olds:
                self.trusted[urn] = outputs
            return outputs
        old_secrets = {*self._carrier.secrets, *(state.secrets_of(former) if former else ())}
        reasons = list(map(state.redactor(state.secrets_of(props), old_secrets), result.reasons))
        # The engine hides its former self from now on. Without these, a revert would be a stranger.
        kept = {slot: replace(r, state=UNCONFIRMED) for slot, r in had.items()} | result.records
        if former and not olds and not kept:
            raise RoutekeeperError(verdict(reasons))  # and so its former self stays in its place
        keeps_old = any(planned.declared.targets.get(s) != r.written for s, r in kept.items())
        secrets = sorted(old_secrets & _texts_in(kept.values()))
        failure = Failure(reasons, op.clock.now(), keeps_old, secrets)
        return pack_state.dump(props, Stored(kept), state.pin_of(driver), failure)

    def _explain(self, olds: Props, news: Props, planned: Plan) -> None:
        say = self._operation("read", news).say
        without_old_secrets = state.redactor(state.secrets_of(olds))
        is_retained = bool(olds[METADATA].get(RETAINED))
        for change in pack_preview.changes(planned, self.declared(olds), is_retained=is_retained):
            say(without_old_secrets(change))
        if self._unsealed.get(news[METADATA]["urn"]) is False:
            say(_CUT_SHORT.format(planned.declared.place))

    def _reporting(self, verb: str, props: Props, done_word: str) -> Operation:
        op, table_id = self._operation(verb, props), props[pack_state.table_property(props)]
        said_at = op.clock.now()

        def report(done: int, total: int) -> None:
            nonlocal said_at
            if op.clock.now() >= said_at + _REPORT_SECONDS:
                said_at = op.clock.now()
                op.say(f"{table_id}: {done:,} of {total:,} routes {done_word}.")

        return replace(op, report=report)


def verdict(failures: list[str]) -> str:
    return "\n".join([*failures, _KEPT])


def _records_in(table_id: str | None, pack: Props) -> dict[Slot, Record]:
    return {s: record for s, record in pack_state.load(pack).records.items() if s.place == table_id}


def _texts_in(records: Iterable[Record]) -> set[str]:
    return {text for r in records for text in (r.slot.key, r.written, *r.details.values())}


def _read(arguments: Arguments, props: Props, allowed: RouteSyntax) -> list[Way]:
    """The program has checked what was plain. Its Outputs are seen here for the first time."""

    def parsed(path: str, given: object, parse: Callable[[object], str]) -> object:
        if values.is_unset(given):
            arguments.complain(path, "is empty. Give it a value")
            return None
        return given if isinstance(given, Unknown) else arguments.parsed(path, given, parse)

    ways, first = [], dict[str, str]()
    for key, destination, target in pack_state.ways(props):
        path = at("routes", key)
        destination = parsed(f"{path}.destination", destination, allowed.destination)
        target = parsed(path, target, allowed.target)
        if isinstance(destination, str):
            if (rival := first.setdefault(destination, path)) != path:
                arguments.complain(path, f"{rival} routes {destination} too. Keep one")
            if isinstance(target, str) and (reason := allowed.refusal(destination, target)):
                arguments.complain(path, reason)
        ways.append(Way(key, destination, target))
    return ways


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _slot(table_id: str | None, way: Way) -> Slot | None:
    return route_slot(table_id, way.destination) if table_id and _text(way.destination) else None
