"""Records that pass with no write: to a pack's replacement, or as `packed` is turned on or off."""

from collections import defaultdict
from collections.abc import Iterable

from pulumi_routekeeper.plugin import pack_state, state
from pulumi_routekeeper.plugin.state import OURS, Pin, Props
from routekeeper.errors import Conflict
from routekeeper.model.slots import Record, Slot
from routekeeper.rules.ledger import Ledger
from routekeeper.rules.plan import Stored, doubted

_Offer = dict[Slot, list[tuple[Record, Pin]]]


class Carrier:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.unsealed: set[str] = set()  # the packs whose delete may have begun, by stored URN
        self._offers: dict[str, list[_Offer]] = defaultdict(list)
        self._pins: dict[str, Pin] = {}

    def offer(self, formers: Iterable[Props], heirs: Iterable[str]) -> None:
        """Only to those names. To a stranger that declares its slot too, a route is a conflict."""
        offer: _Offer = defaultdict(list)
        for former in formers:
            stored = Stored({record.slot: record for record in pack_state.records_of(former)})
            if former[OURS]["urn"] in self.unsealed:
                stored = doubted(stored)
            pin = state.pinned(former)
            for slot, record in stored.records.items():
                offer[slot].append((record, pin))
        for heir in heirs:
            self._offers[heir].append(offer)

    def carry(self, heir: Props, slots: Iterable[Slot]) -> None:
        """Give `heir` what was offered to it for the slots that it has declared."""
        offers, region = self._offers.get(state.name_of(heir), ()), heir.get("region")
        for record, pin in (each for s in slots for offer in offers for each in offer.get(s, ())):
            if isinstance(region, str) and region.strip().lower() != pin.region:
                raise Conflict(
                    f"{record.slot.place} is in {pin.region}, not in {region}. Correct region=."
                )
            self._ledger.carry(record)
            self._pins[heir[OURS]["urn"]] = pin

    def pin_of(self, heir: Props) -> Pin | None:
        """What it was given stays where it is, whatever the stack's region is now."""
        return self._pins.get(heir[OURS]["urn"])
