"""Reads the stack's state, as the program found it when the run began.

The program gets it from the engine and passes it on to the provider, so both use this one reader.
It does not show a resource that has been replaced and awaits its delete.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin import aws_state, pack_state, state
from pulumi_routekeeper.plugin.state import METADATA, PROVIDER, Props
from routekeeper.ec2.kinds import SIGNATURES
from routekeeper.model.secrets import texts_in
from routekeeper.model.slots import Record, Slot
from routekeeper.model.tables import TableRecord
from routekeeper.rules.slot_write import TRIED

# A pack's marker is its sibling, and has the pack's name with this after it.
MARKER_SUFFIX = "-written"
# A component's output, for the markers that a run replaced and then got as far as its deletes.
MARKERS_DUE = "markersDue"


@dataclass(frozen=True)
class StoredResource:
    """Holds one resource of the stack, with its secrets still marked."""

    urn: str
    marked_outputs: Props

    @property
    def name(self) -> str:
        return self.urn.split("::", 3)[3]

    @property
    def type(self) -> str:
        return self.urn.split("::", 3)[2].rpartition("$")[2]

    @property
    def parent_types(self) -> str:
        """Return the types of its ancestors, as the URN joins them."""
        return self.urn.split("::", 3)[2].rpartition("$")[0]

    @cached_property
    def outputs(self) -> Props:
        return dict(sdk.without_secret_marks(self.marked_outputs))

    @cached_property
    def has_record(self) -> bool:
        """Tell whether it is a slot, a table or a pack of Routekeeper's."""
        metadata = self.outputs.get(METADATA)
        return "dynamic" in self.type and isinstance(metadata, dict) and "record" in metadata

    @property
    def is_pack(self) -> bool:
        return self.has_record and pack_state.is_pack(self.outputs)

    @property
    def is_slot(self) -> bool:
        return self.has_record and self.outputs[METADATA]["kind"] in SIGNATURES

    @property
    def table_id(self) -> str | None:
        """Return its ID if it is a table of Routekeeper's. Release 1 did not store that."""
        is_table = self.has_record and state.table_signature(self.outputs)
        return state.stored(self.outputs)["details"].get("id") if is_table else None

    @cached_property
    def records(self) -> Mapping[Slot, Record]:
        found = pack_state.records_of(self.outputs) if self.is_pack or self.is_slot else ()
        return {record.slot: record for record in found}

    @cached_property
    def dropped_routes(self) -> Mapping[Slot, Record]:
        """Return the routes that a pack lists as dropped."""
        lists = pack_state.load(self.outputs).dropped.values() if self.is_pack else ()
        return {record.slot: record for records in lists for record in records}

    @cached_property
    def secrets(self) -> set[str]:
        """Return its secret arguments, and the secrets that its record has from earlier ones."""
        return {*self.argument_secrets, *state.stored(self.outputs).get("secrets", ())}

    @property
    def argument_secrets(self) -> set[str]:
        arguments = {name: each for name, each in self.marked_outputs.items() if name != METADATA}
        return set(_marked_texts(arguments))

    @property
    def is_aws_routing(self) -> bool:
        return self.type in aws_state.SLOT_TYPES or self.type in aws_state.TABLE_TYPES


class StackState:
    """Finds resources in the stack's state."""

    def __init__(self, outputs_by_urn: Mapping[str, Props] | None = None) -> None:
        given = (outputs_by_urn or {}).items()
        self.resources = {urn: StoredResource(urn, outputs) for urn, outputs in given}

    def for_the_provider(self) -> dict[str, Props]:
        """Return only the state's routing, in the form that the constructor takes."""
        return {
            urn: each.marked_outputs
            for urn, each in self.resources.items()
            if each.marked_outputs.keys() & {METADATA, MARKERS_DUE} or each.is_aws_routing
        }

    def named(self, names: Iterable[str]) -> list[StoredResource]:
        """Return the slots and packs that have these names, under any parent."""
        return [each for name in names for each in self._by_name.get(name, ())]

    def holders_of(self, slot: Slot) -> list[StoredResource]:
        """Return the resources whose delete may still remove the slot's entry."""
        return self._holders.get(slot, [])

    def latest_record(self, slot: Slot) -> Record | None:
        """Return the last written record of the slot, even if a pack has dropped that route."""
        found = [
            each.records.get(slot) or each.dropped_routes[slot] for each in self.holders_of(slot)
        ]
        return max(found, key=lambda record: record.written_at, default=None)

    @cached_property
    def tables(self) -> dict[str, TableRecord]:
        """Return the records of the stack's tables, by ID."""
        with_ids = (each for each in self.resources.values() if each.table_id)
        loaded = (state.load(str(each.table_id), each.outputs).table for each in with_ids)
        return {table.id: table for table in loaded if table}

    def aws_holders_of(self, slot: Slot) -> list[StoredResource]:
        """Return the resources of pulumi-aws whose delete would remove the slot's entry."""
        return self._aws_holders.get(slot, [])

    @cached_property
    def aws_tables(self) -> list[StoredResource]:
        tables = (each for each in self.resources.values() if each.type in aws_state.TABLE_TYPES)
        return [each for each in tables if each.outputs.get("id")]

    @cached_property
    def aws_providers(self) -> set[str]:
        """Return the URN of each explicit provider that one of Routekeeper's resources uses."""
        ours = (each.outputs[METADATA] for each in self.resources.values() if each.has_record)
        return {metadata[PROVIDER] for metadata in ours if PROVIDER in metadata}

    @cached_property
    def has_secrets(self) -> bool:
        return any(each.secrets for each in self.slots_and_packs)

    def secrets_about(self, slots: Iterable[Slot]) -> set[str]:
        """Return the secrets of every resource that holds one of these slots."""
        holders = {each.urn: each for slot in slots for each in self.holders_of(slot)}
        return {secret for holder in holders.values() for secret in holder.secrets}

    def marker_of(self, pack_urn: str) -> str | None:
        """Return the ID of a pack's marker, or None if the pack has none."""
        urn = pack_urn.replace("PackedRoutes::", "RoutesWritten::", 1) + MARKER_SUFFIX
        marker = self.resources.get(urn)
        return marker_id(marker.outputs) if marker else None

    @cached_property
    def markers_due(self) -> set[str]:
        """Return the markers whose delete the engine has made, or still has pending."""
        listed = (each.marked_outputs.get(MARKERS_DUE, ()) for each in self.resources.values())
        # A run with --target may have updated a pack, and not replaced its marker.
        return set(texts_in(sdk.without_secret_marks(list(listed)))) - self.markers_in_use

    @cached_property
    def markers_in_use(self) -> set[str]:
        """Return the markers that have been neither replaced nor deleted."""
        markers = (each for each in self.resources.values() if each.type.endswith(":RoutesWritten"))
        return {marker_id(each.outputs) for each in markers}

    @cached_property
    def tables_in_use(self) -> set[str]:
        """Return the tables that one of the stack's associations points to."""
        records = (each for holder in self.slots_and_packs for each in holder.records.values())
        return {record.target for record in records if not record.slot.key}

    @cached_property
    def slots_and_packs(self) -> list[StoredResource]:
        return [each for each in self.resources.values() if each.is_slot or each.is_pack]

    @cached_property
    def _by_name(self) -> dict[str, list[StoredResource]]:
        found = defaultdict(list)
        for each in self.slots_and_packs:
            found[each.name].append(each)
        return found

    @cached_property
    def _aws_holders(self) -> dict[Slot | None, list[StoredResource]]:
        found = defaultdict(list)
        for each in self.resources.values():
            if each.type in aws_state.SLOT_TYPES:
                found[aws_state.slot_of(each.type, each.outputs)].append(each)
        return found

    @cached_property
    def _holders(self) -> dict[Slot, list[StoredResource]]:
        found = defaultdict(list)
        for each in self.slots_and_packs:
            has_dropped = each.is_pack and pack_state.marker_ids(each.outputs)
            dropped = pack_state.load(each.outputs).dropped if has_dropped else {}
            waiting = (r for id_ in dropped.keys() - self.markers_due for r in dropped[id_])
            for slot in {*each.records, *(record.slot for record in waiting)}:
                found[slot].append(each)
        return found


def marker_id(marker: Props) -> str:
    """Return the ID under which a pack lists the routes that this marker's delete removes."""
    # A marker of format 1 has no ID of its own.
    return str(marker[METADATA].get("id") or marker[METADATA]["pack"])


def may_use_old_target(outputs: Props) -> bool:
    """Tell whether a failed write has left a route on a target that is no longer declared.

    The engine stored the failed resource with its new dependencies, so it would delete that target.
    """
    if not pack_state.is_pack(outputs):
        return TRIED in state.stored(outputs).get("details", {})
    if outputs.get("state") != pack_state.INCOMPLETE:
        return False
    declared = {each.destination: each.target for each in pack_state.declared_routes(outputs)}
    return any(declared.get(r.slot.key) != r.written for r in pack_state.records_of(outputs))


def _marked_texts(value: object) -> Iterator[str]:
    if sdk.is_secret(value):
        yield from texts_in(sdk.without_secret_marks(value))
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _marked_texts(each)
