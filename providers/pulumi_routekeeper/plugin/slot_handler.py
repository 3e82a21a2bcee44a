"""The engine's calls for a slot of any kind, in terms of the rules."""

from pulumi.dynamic import CreateResult, DiffResult, ReadResult, UpdateResult

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.context import Context, leaves_region
from pulumi_routekeeper.plugin.state import OURS, Props
from routekeeper.ec2.kinds.association import ASSOCIATION_ID, ORIGINAL_TABLE
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.forms import Declaration, Form
from routekeeper.model.slots import Want
from routekeeper.rules.lifecycle import needs_write


class SlotHandler:
    def __init__(self, context: Context) -> None:
        self._context = context

    def check(self, olds: Props, news: Props, arguments: Arguments) -> Props:
        form = state.form_of(news)
        declaration = form.read(arguments)
        on_conflict = arguments.optional("on_conflict", values.on_conflict)
        arguments.raise_problems()
        if slot := declaration.slot:
            owned = _declared(form, olds).slot == slot
            self._context.run.ledger.declare(slot, news[OURS]["urn"], owned=owned)
        return state.props_of(declaration.canonical) | (
            {"onConflict": on_conflict} if on_conflict else {}
        )

    def diff(self, id_: str, olds: Props, news: Props) -> DiffResult:
        form = state.form_of(news)
        was, wanted = _declared(form, olds), _declared(form, news)
        if wanted.slot is None or wanted.slot != was.slot or leaves_region(olds, news):
            names = map(state.camel, (*form.places, *form.keys, "region"))
            changed = [name for name in names if (olds.get(name) or None) != news.get(name)]
            return DiffResult(changes=True, replaces=changed)
        return DiffResult(
            changes=state.is_from_pulumi_aws(olds)
            or state.inputs_of(olds) != state.inputs_of(news)
            or needs_write(state.load_record(olds), wanted.target, ignore_target=_ignores(news))
        )

    def create(self, props: Props) -> CreateResult:
        scope, op = self._context.scope(props), self._context.operation("create", props)
        want = self._want(props)
        inherited = want.slot.place in self._context.tables_from_pulumi_aws
        record = scope.slots.create(want, op, inherited=inherited)
        return CreateResult(record.slot.id, state.dump_record(props, record, scope))

    def read(self, id_: str, props: Props) -> ReadResult:
        scope, op = self._context.scope(props, props), self._context.operation("read", props)
        before = state.load_record(props)
        record = scope.slots.read(before, op, ignore_target=_ignores(props))
        if record is None:
            return ReadResult("", {})
        inputs = state.inputs_of(props)
        if record.target == before.target:
            return ReadResult(id_, state.dump_record(inputs, record, scope))
        drifted = state.props_of(
            state.form_of(props).retarget(state.arguments_of(inputs), record.target)
        )
        return ReadResult(id_, state.dump_record(drifted, record, scope), inputs=drifted)

    def update(self, id_: str, olds: Props, news: Props) -> UpdateResult:
        scope, op = self._context.scope(news, olds), self._context.operation("update", news)
        want = self._want(news)
        if state.is_from_pulumi_aws(olds):
            target = _declared(state.form_of(news), olds).target or want.target
            record = scope.slots.inherit(want.slot, target, _details_from_aws(id_, olds), op)
        else:
            record = state.load_record(olds)
        return UpdateResult(state.dump_record(news, scope.slots.update(record, want, op), scope))

    def delete(self, id_: str, props: Props) -> None:
        scope, op = self._context.scope(props, props), self._context.operation("delete", props)
        scope.slots.delete(state.load_record(props), props[OURS]["urn"], op)

    def _want(self, props: Props) -> Want:
        on_conflict = props.get("onConflict") or self._context.run.settings.on_conflict
        return want_of(props, take_over=on_conflict == "replace")


def want_of(props: Props, *, take_over: bool = False) -> Want:
    slot, target = state.slot_and_target(state.form_of(props), state.arguments_of(props))
    return Want(slot, target, props[OURS]["urn"], take_over, _ignores(props))


def _ignores(props: Props) -> bool:
    return bool(props[OURS].get("ignoreTarget"))


def _declared(form: Form, props: Props) -> Declaration:
    arguments = state.arguments_of(props)
    # pulumi-aws stores the instance behind an interface as well.
    if state.is_from_pulumi_aws(props) and arguments.get("network_interface_id"):
        arguments.pop("instance_id", None)
    return form.read(Arguments(arguments))


def _details_from_aws(id_: str, olds: Props) -> dict[str, str]:
    details = {
        ASSOCIATION_ID: id_ if id_.startswith("rtbassoc-") else None,
        ORIGINAL_TABLE: olds.get("originalRouteTableId"),
        "instance_id": olds.get("instanceId"),
        "instance_owner_id": olds.get("instanceOwnerId"),
    }
    return {name: value for name, value in details.items() if value}
