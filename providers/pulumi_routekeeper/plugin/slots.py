"""Translates a resource that is one slot, of any kind."""

from collections.abc import Collection

from pulumi.dynamic import DiffResult

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.call import Call
from pulumi_routekeeper.plugin.context import Context
from pulumi_routekeeper.plugin.single import SingleHandler
from pulumi_routekeeper.plugin.state import IN_LAYOUT, PREVIOUS_RECORD, Props
from routekeeper.ec2.kinds.association import ASSOCIATION_ID
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.signatures import Declaration, Signature
from routekeeper.model.slots import ORIGINAL_TABLE, Record, Slot
from routekeeper.rules import records
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Declared, Stored
from routekeeper.timing.operation import Operation


class SlotHandler(SingleHandler):
    """Handles routes, associations and propagations, by the signature of each one's kind."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._keeps_its_slot: set[str] = set()  # by URN

    def slots_of(self, props: Props) -> Collection[Slot]:
        slot = _declaration(state.signature_of(props), props).slot
        return [slot] if slot else []

    def check(self, call: Call, olds: Props, news: Props, arguments: Arguments) -> Props:
        signature = state.signature_of(news)
        declaration = signature.read(arguments)
        on_conflict = arguments.optional("on_conflict", values.on_conflict)
        arguments.raise_problems()
        checked = state.props_of(declaration.canonical)
        if on_conflict:
            checked["onConflict"] = on_conflict
        slot = declaration.slot
        checked |= self._declare_slots(
            call, olds, news, [slot] if slot else [], are_known=bool(slot)
        )
        if not slot:
            return checked
        if olds and _declaration(signature, olds).slot == slot:
            self._keeps_its_slot.add(call.urn)
        else:
            self._warn_of_gaps(call, news, None)
        if isinstance(previous := news.get(PREVIOUS_RECORD), str):
            self._program.previous_associations[slot] = records.from_text(previous)
        return checked

    def declared(self, call: Call, props: Props) -> Declared:
        # A resource that is created again in the same slot may overwrite a failover of its own.
        replaces_itself = not call.id and call.urn in self._keeps_its_slot
        return Declared(
            [_declaration(state.signature_of(props), props)],
            take_over=replaces_itself or self._takes_over(props),
            ignore_target=state.ignores_target(props),
        )

    def diff(self, call: Call, olds: Props, news: Props) -> DiffResult:
        result = super().diff(call, olds, news)
        had = _declaration(state.signature_of(news), olds)
        if had.slot and had.target and not result.replaces:
            record = Record(had.slot, had.target, had.target, written_at=0)
            self._warn_of_gaps(call, news, Stored({had.slot: record}))
        return result

    def _replaced_by(self, call: Call, olds: Props, news: Props) -> list[str]:
        signature = state.signature_of(news)
        if _declaration(signature, news).slot == _declaration(signature, olds).slot:
            return []
        names = map(state.camel, (*signature.places, *signature.keys))
        return [name for name in names if (olds.get(name) or None) != news.get(name)]

    def _inherit(
        self, call: Call, olds: Props, news: Props, driver: Driver, op: Operation
    ) -> Stored:
        signature = state.signature_of(news)
        [(slot, declared_target)] = self.declared(call, news).targets.items()
        names = ("instance_id", "instance_owner_id", ORIGINAL_TABLE, *signature.outputs)
        details = {name: olds.get(state.camel(name)) for name in names}
        details[ASSOCIATION_ID] = call.id if call.id.startswith("rtbassoc-") else None
        known = {name: value for name, value in details.items() if value}
        target = _declaration(signature, olds).target or declared_target
        return Stored({slot: driver.slots.inherit(slot, target, known, op)})

    def _inputs_for(self, inputs: Props, stored: Stored) -> Props:
        [record], signature = stored.records.values(), state.signature_of(inputs)
        if record.target == _declaration(signature, inputs).target:
            return inputs
        return state.props_of(signature.retarget(state.arguments_of(inputs), record.target))

    def _warn_of_gaps(self, call: Call, news: Props, stored: Stored | None) -> None:
        # A component says it once, for all its attachments.
        if state.signature_of(news).gap and not state.flag(news, IN_LAYOUT):
            for gap in self._plan(call, news, None, stored).gaps:
                self._context.warn(gap)


def _declaration(signature: Signature, props: Props) -> Declaration:
    arguments = state.arguments_of(props)
    # pulumi-aws stores the instance behind an interface as well.
    if state.is_from_pulumi_aws(props) and arguments.get("network_interface_id"):
        arguments.pop("instance_id", None)
    return signature.read(Arguments(arguments))
