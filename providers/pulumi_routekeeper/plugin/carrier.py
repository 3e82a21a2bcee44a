"""Records that pass with no write: to a pack's replacement, or as `packed` is turned on or off."""

from collections import defaultdict
from collections.abc import Iterable

from pulumi_routekeeper.plugin import pack_state, state
from pulumi_routekeeper.plugin.state import OURS, Pin, Props
from routekeeper.errors import Conflict
from routekeeper.model.slots import Record, Slot
from routekeeper.rules.ledger import Ledger

_Offer = dict[Slot, list[tuple[Record, Pin, bool]]]  # and whether its pack is unsealed


class Carrier:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.unsealed: set[str] = set()  # the packs whose delete may have begun, by stored URN
        self.packs: dict[str, Props] = {}  # by stored URN, as a forced replacement is not diffed
        self._offers: dict[str, list[_Offer]] = defaultdict(list)
        self._pins: dict[str, Pin] = {}

    def offer(self, formers: Iterable[Props], heirs: Iterable[str]) -> None:
        """Only to those names. To a stranger that declares its slot too, a route is a conflict."""
        offer: _Offer = defaultdict(list)
        for former in formers:
            pin, is_unsealed = state.pinned(former), former[OURS]["urn"] in self.unsealed
            for record in pack_state.records_of(former):
                offer[record.slot].append((record, pin, is_unsealed))
        for heir in heirs:
            self._offers[heir].append(offer)

    def carry(self, heir: Props, slots: Iterable[Slot]) -> None:
        """Give `heir` what was offered to it for the slots that it has declared."""
        offers, region = self._offers.get(state.name_of(heir), ()), heir.get("region")
        offered = (each for slot in slots for offer in offers for each in offer.get(slot, ()))
        for record, pin, is_unsealed in offered:
            if isinstance(region, str) and region.strip().lower() != pin.region:
                raise Conflict(
                    f"{record.slot.place} is in {pin.region}, not in {region}. Correct region=."
                )
            # A pack doubts its own records, and can tell a failed write from a delete.
            self._ledger.carry(record, may_be_deleted=is_unsealed and not pack_state.is_pack(heir))
            self._pins[heir[OURS]["urn"]] = pin

    def pin_of(self, heir: Props) -> Pin | None:
        """What it was given stays where it is, whatever the stack's region is now."""
        return self._pins.get(heir[OURS]["urn"])
