"""What the program tells and asks the provider, in a read that is about no resource."""

from collections.abc import Iterable
from threading import Lock

from pulumi.dynamic import ReadResult

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.state import OURS, Props
from pulumi_routekeeper.plugin.stateless import StatelessHandler
from routekeeper.errors import RoutekeeperError
from routekeeper.model.arguments import Arguments
from routekeeper.model.slots import Slot
from routekeeper.model.tables import SOME_TABLE, TABLE, table_slot
from routekeeper.rules.ledger import Ledger

ROLL_CALL = "roll_call"
UNCHECKED = "This run has checked none of these."


def declaring(resources: Iterable[Props]) -> Props:
    """Tells of each resource by its outputs, or by its inputs if a run left it out."""
    declared = [
        {"slot": list(slot), "urn": props[OURS]["urn"], "owned": bool(props["id"])}
        for props in resources
        if (slot := _slot(props))
    ]
    return {OURS: {"kind": ROLL_CALL}, "declared": declared}


def asking_after(resources: Iterable[Props]) -> Props:
    """Asks whether the engine has had any of them checked."""
    slots = [list(slot) for slot in map(_slot, resources) if slot]
    return {OURS: {"kind": ROLL_CALL}, "asked": slots}


def _slot(props: Props) -> Slot | None:
    if props[OURS]["kind"] == TABLE:
        table_id = props["id"] or props.get("adoptId")
        return table_slot(str(table_id).strip().lower()) if table_id else None
    given = state.arguments_of(props)
    given["route_table_id"] = given.get("route_table_id") or SOME_TABLE
    return state.form_of(props).read(Arguments(given)).slot


class RollCallHandler(StatelessHandler):
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._lock = Lock()
        self._left_out: dict[Slot, str] = {}

    def read(self, id_: str, props: Props) -> ReadResult:
        with self._lock:
            for each in props.get("declared", ()):
                self._ledger.mention(slot := Slot(*each["slot"]), each["urn"], owned=each["owned"])
                if not each["owned"]:
                    self._left_out[slot] = each["urn"]
            # A table that was left out gives its routes no ID, though it may name one to adopt.
            for table in (slot for slot in self._left_out if slot.kind == TABLE):
                for slot, urn in self._left_out.items():
                    if slot.place == SOME_TABLE:
                        self._ledger.mention(slot._replace(place=table.place), urn, owned=False)
        asked = [Slot(*slot) for slot in props.get("asked", ())]
        if asked and not any(map(self._ledger.is_wanted, asked)):
            raise RoutekeeperError(UNCHECKED)
        return ReadResult(id_, {})
