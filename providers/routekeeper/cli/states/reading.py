"""What both engines' states are read into. All three providers name their arguments alike."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from routekeeper.ec2.kinds import route_slot
from routekeeper.ec2.kinds.propagation import PROPAGATION
from routekeeper.ec2.kinds.route import INLINE_ROUTE_NAMES, ROUTE
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.signatures import Signature
from routekeeper.model.values import UNKNOWN, prefix_of
from routekeeper.network.holdings import HeldEntry, HeldTable, Holder, Holdings

Attributes = Mapping[str, Any]


@dataclass
class Reading:
    holdings: Holdings = field(default_factory=Holdings)
    secrets: set[str] = field(default_factory=set)  # which nothing may print
    unread: list[Holder] = field(default_factory=list)  # wholly or in part encrypted
    incomplete: list[Holder] = field(default_factory=list)  # packs with a write that failed

    def add_entry(
        self,
        signature: Signature,
        attributes: Attributes,
        holder: Holder,
        *,
        target: str | None = None,
        written_at: float = 0,
        is_echo: bool = False,
        is_leaving: bool = False,
    ) -> None:
        """An attribute that is encrypted is UNKNOWN. `target` outranks the one among them."""
        given = {name: attributes.get(name) for name in signature.names}
        # The AWS providers store the instance behind an interface as well.
        if given.get("network_interface_id"):
            given["instance_id"] = None
        declared = signature.read(Arguments(given))
        if UNKNOWN in given.values():
            self.unread.append(holder)
        if declared.slot is None:
            known = {k: v for k, v in declared.canonical.items() if isinstance(v, str)}
            place, key = (
                "".join(known.get(n, "") for n in of) for of in (signature.places, signature.keys)
            )
            self.holdings.obscured += [(place, key)] if signature.keys else []
        else:
            wanted = (declared.target or "") if target is None else target
            entry = HeldEntry(declared.slot, wanted, holder, written_at, is_echo)
            self.add(entry, is_leaving=is_leaving)

    def add_route(
        self, table_id: Any, destination: Any, target: Any, holder: Holder, *, is_leaving: bool
    ) -> None:
        """Each value is canonical, or else encrypted and UNKNOWN."""
        place, key, wanted = ("" if v is UNKNOWN else v for v in (table_id, destination, target))
        if place and key:
            self.add(HeldEntry(route_slot(place, key), wanted, holder), is_leaving=is_leaving)
        else:
            self.holdings.obscured.append((place, key))

    def add(self, entry: HeldEntry, *, is_leaving: bool = False) -> None:
        if is_leaving:
            self.holdings.leaving.add(entry.slot.id)
        else:
            self.holdings.entries.append(entry)

    def add_table(self, table: HeldTable, *, is_leaving: bool) -> None:
        if is_leaving:
            self.holdings.leaving.add(table.id)
        else:
            self.holdings.tables.append(table)

    def add_inline(
        self, table_id: str, routes: Any, gateways: Any, holder: Holder, *, is_echo: bool
    ) -> None:
        """The lists in a table of pulumi-aws's or the AWS provider's."""
        if UNKNOWN in (routes, gateways):
            self.unread.append(holder)
            self.holdings.obscured.append((table_id, ""))
            return
        in_table = {"route_table_id": table_id}
        for route in routes or ():
            fields = {INLINE_ROUTE_NAMES.get(name, name): each for name, each in route.items()}
            self.add_entry(ROUTE, fields | in_table, holder, is_echo=is_echo)
        for gateway in gateways or ():
            self.add_entry(PROPAGATION, in_table | {"gateway_id": gateway}, holder, is_echo=is_echo)

    def add_secret(self, value: object) -> None:
        """Only IDs and blocks are ever printed, so no other secret need be remembered."""
        if isinstance(value, dict):
            value = [*value, *value.values()]
        if isinstance(value, list):
            for each in value:
                self.add_secret(each)
        elif isinstance(value, str):
            for parse in (values.destination, values.target, _any_id):
                with suppress(ValueError):
                    self.secrets.add(parse(value))


def _any_id(value: str) -> str:
    return values.id_of(prefix_of(value.strip().lower()) or "?")(value)
