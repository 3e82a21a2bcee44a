"""Translates a resource that is a route table."""

from dataclasses import replace

from pulumi_routekeeper.plugin import inline, state
from pulumi_routekeeper.plugin.call import Call, Failed
from pulumi_routekeeper.plugin.context import Context
from pulumi_routekeeper.plugin.single import SingleHandler
from pulumi_routekeeper.plugin.state import MADE_UP_TAGS, METADATA, Props, all_tags
from routekeeper.model import secrets
from routekeeper.model.arguments import Arguments
from routekeeper.model.tables import DesiredTable, TableSignature, owner_tag, table_slot
from routekeeper.model.tags import MOST_TAGS, Tags
from routekeeper.model.values import UNKNOWN
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Declared, Stored
from routekeeper.timing.operation import Operation


class TableHandler(SingleHandler):
    """Handles the tables of VPCs, or those of transit gateways."""

    def __init__(self, context: Context, signature: TableSignature) -> None:
        super().__init__(context)
        self._signature, self._parent = signature, state.camel(signature.parent)
        self._kept_tables: dict[str, str] = {}  # by URN

    def check(self, call: Call, olds: Props, news: Props, arguments: Arguments) -> Props:
        parent_id, tags, adopt_id = self._signature.read(arguments)
        if len(all_tags(news | {"tags": tags})) > MOST_TAGS:
            arguments.complain("tags", f"with the default tags, there are more than {MOST_TAGS}")
        if adopt_id and "adoptId" in news[METADATA].get("secrets", ()):
            arguments.complain(
                "adopt_id",
                "is secret, but it becomes the resource's ID, which Pulumi never encrypts. Pass it "
                "through Output.unsecret",
            )
        arguments.raise_problems()
        self._kept_tables.pop(call.urn, None)
        if adopt_id:
            self._program.declare(table_slot(adopt_id), call.urn)
        elif parent_id and not olds and "adopt_id" not in arguments.given:
            self._context.swaps.note_new_table(call, parent_id, news)
        given_tags = news.get("tags")
        checked = {
            self._signature.parent: parent_id or UNKNOWN,
            "adopt_id": adopt_id or arguments.given.get("adopt_id"),
            # Tags that are still unknown stay as they came.
            "tags": given_tags | dict(tags) if isinstance(given_tags, dict) else given_tags,
        }
        return state.props_of({name: value for name, value in checked.items() if value})

    def declared(self, call: Call, props: Props) -> Declared:
        parent_id = props[self._parent]
        # A replacement that changes nothing keeps the table, whose old resource hands it over.
        adopt_id = props.get("adoptId") or self._kept_tables.get(call.urn)
        owner = owner_tag(call.urn, parent_id)
        table = DesiredTable(parent_id, all_tags(props), owner, adopt_id, _default_keys(props))
        return Declared(table=table)

    def delete(self, call: Call, props: Props) -> None:
        """Delete the table. If a new resource has adopted it, delete the entries that it drops."""
        is_adopted, stack = call.id in self._program.adopted_tables, self._program.stack
        children = inline.children_of(call.name, call.id, stack) if is_adopted else []
        records = {slot: record for each in children for slot, record in each.records.items()}
        stored = replace(state.load(call.id, props), records=records)
        op = self._context.operation("delete", props)
        with secrets.hiding(secret for child in children for secret in child.secrets):
            result = self._context.delete(call, props, stored, op)
            reasons = result.reasons
            if left := [f"the {slot}" for slot in records if slot in result.records]:
                reasons.append(f"Out of state now, unless still declared: {', '.join(left)}.")
        if reasons:
            raise Failed(reasons)

    def _replaced_by(self, call: Call, olds: Props, news: Props) -> list[str]:
        if state.is_from_pulumi_aws(olds):
            self._context.swaps.note_aliased_table(call.id)
        has_changed = {
            self._parent: olds[self._parent] != news[self._parent],
            "adoptId": news.get("adoptId", call.id) != call.id,
        }
        replaced_by = [name for name in has_changed if has_changed[name]]
        # A check is not told the table's ID, so it is declared here. A refresh declares nothing.
        if call.urn in self._program.checked and not replaced_by:
            self._program.declare(table_slot(call.id), call.urn)
            self._program.confirmed.add(table_slot(call.id))
            self._kept_tables[call.urn] = call.id
        return replaced_by

    def _inherit(
        self, call: Call, olds: Props, news: Props, driver: Driver, op: Operation
    ) -> Stored:
        # The move removes no tag, since pulumi-aws's state lists other people's tags too.
        return Stored(table=driver.tables.inherit(call.id, news[self._parent], (), op))

    def _inputs_for(self, inputs: Props, stored: Stored) -> Props:
        assert stored.table
        found, declared = stored.table.tags, inputs.get("tags", {})
        if found == self._context.ignored_tags(inputs).removed_from(all_tags(inputs)):
            return inputs
        defaults = {k: v for k, v in inputs[METADATA].get("defaultTags", {}).items() if k in found}
        tags = {k: v for k, v in found.items() if k in declared or defaults.get(k) != v}
        metadata = _with_tags(inputs[METADATA], "defaultTags", defaults)
        return _with_tags(inputs, "tags", tags) | {METADATA: metadata}


def _default_keys(props: Props) -> set[str]:
    """Return the keys of the tags that the program does not give this table itself."""
    own = props["tags"] if isinstance(props.get("tags"), dict) else {}
    return {*props[METADATA].get(MADE_UP_TAGS, ()), *all_tags(props).keys() - own.keys()}


def _with_tags(props: Props, name: str, tags: Tags) -> Props:
    """Return `props` with `tags` under `name`, or without `name` if there are no tags."""
    others = {key: value for key, value in props.items() if key != name}
    return others | {name: tags} if tags else others
