"""Records that pass with no write: to a pack's replacement, or as `packed` is turned on or off."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from pulumi_routekeeper.plugin import pack_state, state
from pulumi_routekeeper.plugin.state import METADATA, Location, Props
from routekeeper.errors import Conflict
from routekeeper.model.slots import Record, Slot
from routekeeper.rules.ledger import Ledger


class _Offered(NamedTuple):
    record: Record
    urn: str
    pin: Location
    is_fresh: bool  # from the engine, and not from the program's copy of state


_Offer = dict[Slot, list[_Offered]]


class Carrier:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.unsealed: set[str] = set()  # the packs whose delete may have begun, by stored URN
        self.packs: dict[str, Props] = {}  # by stored URN, as a forced replacement is not diffed
        self.secrets: set[str] = set()  # in what may be carried, whose heir may not declare them
        self._offers: dict[str, list[_Offer]] = defaultdict(list)
        self._pins: dict[str, Location] = {}

    def offer(self, formers: Iterable[Props], heirs: Iterable[str], *, is_fresh: bool) -> None:
        """Only to those names. To a stranger that declares its slot too, a route is a conflict."""
        offer: _Offer = defaultdict(list)
        for former in formers:
            urn, pin = former[METADATA]["urn"], state.pinned(former)
            for record in pack_state.records_of(former):
                offer[record.slot].append(_Offered(record, urn, pin, is_fresh))
        for heir in heirs:
            self._offers[heir].append(offer)

    def carry(self, heir: Props, slots: Iterable[Slot]) -> None:
        """Give `heir` what was offered to it for the slots that it has declared."""
        region = heir.get("region")
        for record, urn, pin, is_fresh in self._offered(heir, slots):
            if isinstance(region, str) and region.strip().lower() != pin.region:
                raise Conflict(
                    f"{record.slot.place} is in {pin.region}, not in {region}. Correct region=."
                )
            # A pack doubts its own records, and can tell a failed write from a delete.
            may_be_deleted = urn in self.unsealed and not pack_state.is_pack(heir)
            self._ledger.carry(record, may_be_deleted=may_be_deleted, is_fresh=is_fresh)
            self._pins[heir[METADATA]["urn"]] = pin

    def outdate(self, heir: Props, slots: Iterable[Slot], olds: Props) -> None:
        """The engine's `olds` lack them, so a refresh has dropped them from the program's copy."""
        for each in self._offered(heir, slots):
            if each.urn == olds[METADATA]["urn"]:
                self._ledger.note_gone(each.record)

    def pin_of(self, heir: Props) -> Location | None:
        """What it was given stays where it is, whatever the stack's region is now."""
        return self._pins.get(heir[METADATA]["urn"])

    def _offered(self, heir: Props, slots: Iterable[Slot]) -> list[_Offered]:
        offers = self._offers.get(state.name_of(heir), ())
        return [each for slot in slots for offer in offers for each in offer.get(slot, ())]
