"""A resource that is one slot, of any kind."""

from pulumi.dynamic import DiffResult

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.handler import SingleHandler
from pulumi_routekeeper.plugin.state import FORMER, METADATA, Props
from routekeeper.ec2.kinds.association import ASSOCIATION_ID
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.signatures import Declaration, Signature
from routekeeper.model.slots import ORIGINAL_TABLE, Record
from routekeeper.rules import records
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Declared, Stored
from routekeeper.timing.operation import Operation


class SlotHandler(SingleHandler):
    def check(self, olds: Props, news: Props, arguments: Arguments) -> Props:
        signature = state.signature_of(news)
        declaration = signature.read(arguments)
        on_conflict = arguments.optional("on_conflict", values.on_conflict)
        arguments.raise_problems()
        if slot := declaration.slot:
            owned = _declaration(signature, olds).slot == slot
            self._run.ledger.declare(slot, news[METADATA]["urn"], owned=owned)
            self._carrier.carry(news, [slot])
            if not owned:
                self._warn_of_gaps(news, None)
            if isinstance(former := news.get(FORMER), str):
                self._run.ledger.give(records.from_text(former))
        return state.props_of(declaration.canonical) | (
            {"onConflict": on_conflict} if on_conflict else {}
        )

    def declared(self, props: Props) -> Declared:
        return Declared(
            [_declaration(state.signature_of(props), props)],
            take_over=self._takes_over(props),
            ignore_target=state.ignores_target(props),
        )

    def diff(self, id_: str, olds: Props, news: Props) -> DiffResult:
        result = super().diff(id_, olds, news)
        had = _declaration(state.signature_of(news), olds)
        if had.slot and had.target and not result.replaces:
            record = Record(had.slot, had.target, had.target, written_at=0)
            self._warn_of_gaps(news, Stored({had.slot: record}))
        return result

    def delete(self, id_: str, props: Props) -> None:
        self._note_delete(state.load_record(props).slot.place, props)
        super().delete(id_, props)

    def _replaced_by(self, id_: str, olds: Props, news: Props) -> list[str]:
        signature = state.signature_of(news)
        if _declaration(signature, news).slot == _declaration(signature, olds).slot:
            return []
        names = map(state.camel, (*signature.places, *signature.keys))
        return [name for name in names if (olds.get(name) or None) != news.get(name)]

    def _inherit(self, id_: str, olds: Props, news: Props, driver: Driver, op: Operation) -> Stored:
        [(slot, wanted)] = self.declared(news).targets.items()
        names = ("instance_id", "instance_owner_id", *state.signature_of(news).outputs)
        details = {name: olds.get(state.camel(name)) for name in names} | {
            ASSOCIATION_ID: id_ if id_.startswith("rtbassoc-") else None,
            ORIGINAL_TABLE: olds.get("originalRouteTableId"),
        }
        target = _declaration(state.signature_of(news), olds).target or wanted
        known = {name: value for name, value in details.items() if value}
        return Stored({slot: driver.slots.inherit(slot, target, known, op)})

    def _warn_of_gaps(self, news: Props, stored: Stored | None) -> None:
        # A component says it once, for all its attachments.
        if state.signature_of(news).gap and not state.is_of_a_layout(news):
            for gap in self._plan(news, stored).gaps:
                self._operation("read", news).say(self._run.terms.warning + gap)

    def _drifted(self, inputs: Props, before: Stored, seen: Stored) -> Props | None:
        [record] = seen.records.values()
        if record.target == before.records[record.slot].target:
            return None
        arguments = state.arguments_of(inputs)
        return state.props_of(state.signature_of(inputs).retarget(arguments, record.target))


def _declaration(signature: Signature, props: Props) -> Declaration:
    arguments = state.arguments_of(props)
    # pulumi-aws stores the instance behind an interface as well.
    if state.is_from_pulumi_aws(props) and arguments.get("network_interface_id"):
        arguments.pop("instance_id", None)
    return signature.read(Arguments(arguments))
