"""What the program tells and asks the provider, in a read that is about no resource."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from threading import Lock
from typing import NamedTuple

from pulumi.dynamic import ReadResult

from pulumi_routekeeper.plugin import pack_state, state
from pulumi_routekeeper.plugin.carrier import Carrier
from pulumi_routekeeper.plugin.state import METADATA, Props
from pulumi_routekeeper.plugin.stateless import StatelessHandler
from routekeeper.ec2.kinds import route_slot
from routekeeper.errors import RoutekeeperError
from routekeeper.model.arguments import Arguments, snake
from routekeeper.model.signatures import Declaration
from routekeeper.model.slots import Slot
from routekeeper.model.tables import SOME_TABLE, SOME_TRANSIT_TABLE, TABLE, table_slot
from routekeeper.model.values import destination, prefix_of
from routekeeper.rules.ledger import Ledger

ROLL_CALL = "roll_call"
UNCHECKED = "This run has checked none of these."
_SOME_TABLES = {"route_table_id": SOME_TABLE, "transit_gateway_route_table_id": SOME_TRANSIT_TABLE}


class Answer(NamedTuple):
    """Of a resource that the run left out, the engine gives old outputs, or else its inputs."""

    outputs: Props
    inputs: Props


def declaring(answers: Sequence[Answer]) -> Props:
    packs = [told for a in answers if pack_state.is_pack(a.outputs) for told in _of_pack(*a)]
    declared = [
        {"slot": list(slot), "urn": outputs[METADATA]["urn"], "owned": bool(outputs["id"])}
        | _change(outputs, inputs)
        for outputs, inputs in answers
        if not pack_state.is_pack(outputs) and (slot := _slot(outputs))
    ]
    return {METADATA: {"kind": ROLL_CALL}, "declared": declared, "packs": packs}


def listing(packs: Iterable[Props], unsealed: Iterable[str], secrets: object) -> Props:
    """The packs in state, the URNs of those with no seal, and the secrets of components' routes."""
    message = {"stored": list(packs), "unsealed": list(unsealed), "secrets": secrets}
    return {METADATA: {"kind": ROLL_CALL}} | message


def briefing(formers: Iterable[Props], heirs: Iterable[str]) -> Props:
    """What state has of a component's routes that the engine will not show to their new holders."""
    return {METADATA: {"kind": ROLL_CALL}, "formers": list(formers), "heirs": list(heirs)}


def showing(table_id: str, children: Iterable[Props]) -> Props:
    """Shows the stored outputs of what may be the children of a table's former resource."""
    return {METADATA: {"kind": ROLL_CALL}, "children": {table_id: list(children)}}


def asking_after(resources: Iterable[Props]) -> Props:
    """Asks whether the engine has had any of them checked."""
    slots = [list(slot) for slot in map(_slot, resources) if slot]
    return {METADATA: {"kind": ROLL_CALL}, "asked": slots}


def _slot(props: Props) -> Slot | None:
    if state.table_signature(props):
        table_id = props["id"] or props.get("adoptId")
        return table_slot(str(table_id).strip().lower()) if table_id else None
    return _declaration(props).slot


def _declaration(props: Props) -> Declaration:
    given = state.arguments_of(props)
    given |= {name: given.get(name) or some for name, some in _SOME_TABLES.items()}
    return state.signature_of(props).read(Arguments(given))


def _change(outputs: Props, inputs: Props) -> Props:
    """What the program asks for and state does not have yet, if it bears on a delete."""
    if state.table_signature(outputs):
        return {}
    has, wants = _declaration(outputs), _declaration(inputs | {METADATA: outputs[METADATA]})
    if wants.slot != has.slot:
        return {"wanted": list(wants.slot)} if wants.slot else {}
    changes_table = prefix_of(has.target or "").endswith("rtb") and wants.target != has.target
    return {"moves": True} if changes_table and not state.ignores_target(outputs) else {}


def _of_pack(outputs: Props, inputs: Props) -> Iterator[Props]:
    """The destinations that it has, and those that it only wants."""
    urn, table = outputs[METADATA]["urn"], pack_state.table_property(outputs)
    has = {record.slot for record in pack_state.records_of(outputs)} if outputs["id"] else set()
    table_id = str(inputs.get(table) or _SOME_TABLES[snake(table)]).strip().lower()
    wants = set()
    for way in pack_state.ways(inputs):
        with suppress(ValueError):
            wants.add(route_slot(table_id, destination(way.destination)))
    for owned, slots in ((True, has), (False, wants - has)):
        if slots:
            keys = " ".join(slot.key for slot in slots)
            yield {"urn": urn, "owned": owned, "table": min(slots).place, "keys": keys}


class RollCallHandler(StatelessHandler):
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._lock = Lock()
        self._left_out: dict[Slot, str] = {}
        self.carrier = Carrier(ledger)
        self.children: dict[str, list[Props]] = {}

    def read(self, id_: str, props: Props) -> ReadResult:
        with self._lock:
            self.children |= props.get("children", {})
            for each in props.get("declared", ()):
                self._hear(each)
            for pack in props.get("packs", ()):
                for key in pack["keys"].split():
                    self._hear(pack | {"slot": route_slot(pack["table"], key)})
            self.carrier.packs |= {each[METADATA]["urn"]: each for each in props.get("stored", ())}
            self.carrier.unsealed.update(props.get("unsealed", ()))
            self.carrier.secrets.update(props.get("secrets", ()))
            self.carrier.offer(props.get("formers", ()), props.get("heirs", ()), is_fresh=False)
            # A table that was left out gives its routes no ID, though it may name one to adopt.
            for table in (slot for slot in self._left_out if slot.kind == TABLE):
                for slot, urn in self._left_out.items():
                    if slot.place == f"{prefix_of(table.place)}-0":
                        self._ledger.mention(slot._replace(place=table.place), urn, owned=False)
        asked = [Slot(*slot) for slot in props.get("asked", ())]
        if asked and not any(map(self._ledger.is_wanted, asked)):
            raise RoutekeeperError(UNCHECKED)
        return ReadResult(id_, {})

    def _hear(self, answer: Props) -> None:
        slot, urn = Slot(*answer["slot"]), answer["urn"]
        self._ledger.mention(slot, urn, owned=answer["owned"])
        if not answer["owned"]:
            self._left_out[slot] = urn
        # Of one that was checked, any difference is from ignore_changes or a transform.
        elif not self._ledger.is_declared_by(slot, urn):
            if "wanted" in answer:
                self._ledger.mention(wanted := Slot(*answer["wanted"]), urn, owned=False)
                self._left_out[wanted] = urn
            if "moves" in answer:
                self._ledger.stranded.add(slot.place)
