"""Collects the routing that the state readers find, whichever engine and provider stored it."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from routekeeper.ec2.kinds import route_slot
from routekeeper.ec2.kinds.propagation import PROPAGATION
from routekeeper.ec2.kinds.route import INLINE_ROUTE_NAMES, ROUTE
from routekeeper.ec2.tables import TABLE_SIGNATURES
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.signatures import Signature
from routekeeper.model.values import UNKNOWN, prefix_of
from routekeeper.network.stored import StateResource, StoredEntry, StoredRouting, StoredTable

# A resource's attributes by their snake_case names, which all the providers share. A value that
# the state has only in encrypted form is UNKNOWN.
Attributes = Mapping[str, Any]


@dataclass
class StateCollector:
    """What has been read from the state files so far.

    A resource with `awaits_delete` has been replaced or dropped, and its delete is still to come.
    """

    routing: StoredRouting = field(default_factory=StoredRouting)
    secrets: set[str] = field(default_factory=set)  # IDs and blocks that must not be printed
    encrypted: list[StateResource] = field(default_factory=list)  # wholly or in part
    incomplete: list[StateResource] = field(default_factory=list)  # packs with a failed write

    def add_entry(self, entry: StoredEntry, *, awaits_delete: bool) -> None:
        if awaits_delete:
            self.routing.pending_deletes.add(entry.slot.id)
        else:
            self.routing.entries.append(entry)

    def add_table(self, table: StoredTable, *, awaits_delete: bool) -> None:
        if awaits_delete:
            self.routing.pending_deletes.add(table.id)
        else:
            self.routing.tables.append(table)

    def add_attributes(
        self,
        signature: Signature,
        attributes: Attributes,
        resource: StateResource,
        *,
        target: str | None = None,
        written_at: float = 0,
        is_from_refresh: bool = False,
        awaits_delete: bool = False,
    ) -> None:
        """Add the entry that `attributes` describe. A `target` overrides the one among them."""
        given = {name: attributes.get(name) for name in signature.names}
        # The AWS providers store the instance behind an interface as well.
        if given.get("network_interface_id"):
            given["instance_id"] = None
        declared = signature.read(Arguments(given))
        if UNKNOWN in given.values():
            self.encrypted.append(resource)
        if declared.slot is not None:
            if target is None:
                target = declared.target or ""
            entry = StoredEntry(declared.slot, target, resource, written_at, is_from_refresh)
            self.add_entry(entry, awaits_delete=awaits_delete)
        elif signature.keys:
            table_id = _readable(declared.canonical, signature.places)
            key = _readable(declared.canonical, signature.keys)
            self.routing.encrypted_routes.append((table_id, key))

    def add_route(
        self,
        table_id: Any,
        destination: Any,
        target: Any,
        resource: StateResource,
        *,
        awaits_delete: bool,
    ) -> None:
        """Add a route from three values, each of which is canonical text or UNKNOWN."""
        table_id, destination, target = (
            "" if value is UNKNOWN else value for value in (table_id, destination, target)
        )
        if table_id and destination:
            entry = StoredEntry(route_slot(table_id, destination), target, resource)
            self.add_entry(entry, awaits_delete=awaits_delete)
        else:
            self.routing.encrypted_routes.append((table_id, destination))

    def add_inline_lists(
        self, table: StoredTable, routes: Any, gateways: Any, *, is_from_refresh: bool
    ) -> None:
        """Add the routes and propagating gateways that a table of an AWS provider lists."""
        if UNKNOWN in (routes, gateways):
            self.encrypted.append(table.resource)
            self.routing.encrypted_routes.append((table.id, ""))
            return

        def add(signature: Signature, attributes: Attributes) -> None:
            in_table = {**attributes, "route_table_id": table.id}
            self.add_attributes(
                signature, in_table, table.resource, is_from_refresh=is_from_refresh
            )

        for route in routes or ():
            add(ROUTE, {INLINE_ROUTE_NAMES.get(name, name): value for name, value in route.items()})
        for gateway in gateways or ():
            add(PROPAGATION, {"gateway_id": gateway})

    def add_secret(self, value: object) -> None:
        """Remember each ID or block inside `value`. A report never prints any other value."""
        if isinstance(value, dict):
            value = [*value, *value.values()]
        if isinstance(value, list):
            for each in value:
                self.add_secret(each)
        elif isinstance(value, str):
            for parse in (values.destination, values.target, _parse_any_id):
                with suppress(ValueError):
                    self.secrets.add(parse(value))


def parent_of_table(attributes: Attributes) -> str:
    """Return the VPC or transit gateway among a table's attributes, or "" if it is encrypted."""
    return _readable(attributes, [signature.parent for signature in TABLE_SIGNATURES.values()])


def _readable(attributes: Attributes, names: Iterable[str]) -> str:
    """Return the first of these attributes that is set and not encrypted, or "" if none is."""
    for name in names:
        value = attributes.get(name)
        if value and isinstance(value, str):
            return value
    return ""


def _parse_any_id(value: str) -> str:
    prefix = prefix_of(value.strip().lower())
    if not prefix:
        raise ValueError("not an ID")
    return values.id_of(prefix)(value)
