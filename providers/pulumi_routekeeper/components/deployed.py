"""What this stack's state holds of one component, as the run begins."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, reduce

from pulumi_routekeeper.plugin import pack_state, state
from pulumi_routekeeper.plugin.inline import child_name
from pulumi_routekeeper.plugin.state import METADATA, Props
from pulumi_routekeeper.resources import engine
from routekeeper.ec2.kinds import SIGNATURES
from routekeeper.model.slots import Record
from routekeeper.model.snapshot import Snapshot
from routekeeper.model.tags import OWNER_TAG


@dataclass(frozen=True)
class Deployed:
    children: dict[str, Props]  # by name, as if the component had always had its present one
    tables: list[tuple[str, Props]]  # the whole stack's, with their names
    associations: set[str]  # the names of the whole stack's

    @cached_property
    def records(self) -> dict[str, Record]:
        """Of the children that are one slot."""
        slots = {
            name: each
            for name, each in self.children.items()
            if each[METADATA]["kind"] in SIGNATURES
        }
        return {name: state.load_record(each) for name, each in slots.items()}

    @cached_property
    def names_by_slot(self) -> dict[tuple[str | None, str], str]:
        """By place and key. After a failed run two may have one slot, and the later holds it."""
        oldest_first = sorted(self.records.items(), key=lambda each: each[1].written_at)
        return {(record.slot.place, record.slot.key): name for name, record in oldest_first}

    @cached_property
    def members(self) -> dict[str, set[str]]:
        """By the name of each table, the subnets or attachments that were last written into it."""
        latest = (self.records[name] for (_, key), name in self.names_by_slot.items() if not key)
        tables = {record.slot.place: record.target for record in latest}
        return {
            name: {user for user in tables if tables[user] == id_of_table(props)}
            for name, props in self.children.items()
            if state.table_signature(props)
        }

    def records_in(self, parent_id: str) -> list[Record]:
        """None of them, if the component is leaving another VPC or gateway."""
        tables = (
            (each, signature)
            for each in self.children.values()
            if (signature := state.table_signature(each))
        )
        parents = {each[state.camel(signature.parent)] for each, signature in tables}
        packs = filter(pack_state.is_pack, self.children.values())
        packed = [record for pack in packs for record in pack_state.records_of(pack)]
        return [*self.records.values(), *packed] if parents <= {parent_id} else []

    @property
    def region(self) -> str | None:
        return next((state.pinned(child).region for child in self.children.values()), None)

    def table_id(self, names: Collection[str], seen: Snapshot) -> str | None:
        """Of the table in `seen` that state has under one of `names`."""
        # Release 1 kept no ID among a table's outputs, so it is known by its subnet or its tag.
        served = (self.records.get(child_name(name, "association")) for name in names)
        by_tag = {table.tags.get(OWNER_TAG): table.id for table in seen.tables.values()}
        stored = [props for name, props in self.tables if name in names]
        ids = [
            *map(id_of_table, stored),
            *(record.target for record in served if record),
            *(by_tag.get(state.stored(props)["written"]) for props in stored if METADATA in props),
        ]
        return next((each for each in ids if each in seen.tables), None)

    def redacted(self, message: str) -> str:
        return reduce(state.redacted, self.children.values(), message)


def id_of_table(props: Props) -> str | None:
    found: str | None = (state.stored(props)["details"] if METADATA in props else props).get("id")
    return found


async def read_deployed(urn: str, names: Collection[str]) -> Deployed:
    """`names` are all that the component has had. A state that cannot be read counts as empty."""
    lineage, present = urn.split("::", 3)[2:]
    children, tables, associations = {}, [], set()
    for stored_urn, outputs in (await engine.stored_outputs() or {}).items():
        types, name = stored_urn.split("::", 3)[2:]
        is_ours = "record" in engine.plain(outputs.get(METADATA, {}))
        if types.endswith("RouteTable") and (is_ours or "id" in outputs):
            tables.append((name, engine.plain(outputs)))
        if types.endswith("RouteTableAssociation"):
            associations.add(name)
        owner = next((each for each in names if name.startswith(f"{each}[")), None)
        if is_ours and owner is not None and types.rpartition("$")[0] == lineage:
            children[present + name.removeprefix(owner)] = engine.plain(outputs)
    return Deployed(children, tables, associations)
