"""Finds what the stack's state holds of one component as the run begins."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from pulumi_routekeeper.plugin import pack_state, state
from pulumi_routekeeper.plugin.inline import child_name
from pulumi_routekeeper.plugin.stack_state import StackState
from pulumi_routekeeper.plugin.state import METADATA, Props
from routekeeper.ec2.kinds import SIGNATURES
from routekeeper.model.slots import Record
from routekeeper.model.snapshot import Snapshot
from routekeeper.model.tags import OWNER_TAG


@dataclass(frozen=True)
class Deployed:
    """Holds the outputs of a component's children, and of what an alias may make its child."""

    children: dict[str, Props]  # by name, as if the component had always had its present name
    tables: list[tuple[str, Props]]  # all the stack's tables, with their names
    names: set[str]  # of all the stack's resources
    secrets: set[str]  # the secret values of the children

    @cached_property
    def records(self) -> dict[str, Record]:
        """Return the record of each child that is one slot, by name."""
        return {
            name: state.load_record(outputs)
            for name, outputs in self.children.items()
            if outputs[METADATA]["kind"] in SIGNATURES
        }

    @cached_property
    def names_by_slot(self) -> dict[tuple[str | None, str], str]:
        """Return each child's name by its slot's place and key. Of two, the later write counts."""
        oldest_first = sorted(self.records.items(), key=lambda each: each[1].written_at)
        return {(record.slot.place, record.slot.key): name for name, record in oldest_first}

    @cached_property
    def members(self) -> dict[str, set[str]]:
        """Return the subnets or attachments that were last put in each table, by table name."""
        latest = (self.records[name] for (_, key), name in self.names_by_slot.items() if not key)
        table_ids = {record.slot.place: record.target for record in latest}
        return {
            name: {member for member in table_ids if table_ids[member] == id_of_table(outputs)}
            for name, outputs in self.children.items()
            if state.table_signature(outputs)
        }

    @cached_property
    def groups_of_members(self) -> dict[str, str]:
        """Return the tier or segment that each subnet or attachment was last put in."""
        # An association's name ends in its tier and its zone, or its segment and its key.
        paths = {
            member: name.rsplit("[", 2)[1:]
            for (member, key), name in self.names_by_slot.items()
            if not key
        }
        return {member: path[0].rstrip("]") for member, path in paths.items() if member}

    def records_in(self, parent_id: str) -> list[Record]:
        """Return all the records, or none if they are in another VPC or transit gateway."""
        for outputs in self.children.values():
            table = state.table_signature(outputs)
            if table and outputs[state.camel(table.parent)] != parent_id:
                return []
        packs = filter(pack_state.is_pack, self.children.values())
        packed = [record for pack in packs for record in pack_state.records_of(pack)]
        return [*self.records.values(), *packed]

    @property
    def region(self) -> str | None:
        return next((state.stored_location(each).region for each in self.children.values()), None)

    def table_id(self, names: Collection[str], snapshot: Snapshot) -> str | None:
        """Return the ID of the table in `snapshot` that state has under one of `names`."""
        # Older state has no ID among a table's outputs. Its association or its tag gives that.
        associations = (self.records.get(child_name(name, "association")) for name in names)
        by_tag = {table.tags.get(OWNER_TAG): table.id for table in snapshot.tables.values()}
        stored = [outputs for name, outputs in self.tables if name in names]
        ids = [
            *map(id_of_table, stored),
            *(record.target for record in associations if record),
            *(by_tag.get(state.stored(each)["written"]) for each in stored if METADATA in each),
        ]
        return next((each for each in ids if each in snapshot.tables), None)


def id_of_table(outputs: Props) -> str | None:
    """Return the ID in the outputs of a table, which may be pulumi-aws's."""
    details = outputs if state.is_from_pulumi_aws(outputs) else state.stored(outputs)["details"]
    table_id: str | None = details.get("id")
    return table_id


def find_deployed(stack: StackState, urn: str, names: Collection[str]) -> Deployed:
    """Find the children of the component at `urn`, which has had each of `names`."""
    types, present_name = urn.split("::", 3)[2:]
    deployed = Deployed({}, [], set(), set())
    for each in stack.resources.values():
        if each.type.endswith("RouteTable") and (each.has_record or "id" in each.outputs):
            deployed.tables.append((each.name, each.outputs))
        deployed.names.add(each.name)
        owner = next((name for name in names if each.name.startswith(f"{name}[")), None)
        if owner is not None and each.has_record and each.parent_types == types:
            deployed.children[present_name + each.name.removeprefix(owner)] = each.outputs
            deployed.secrets.update(each.secrets)
    return deployed
