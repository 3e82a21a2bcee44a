"""A resource that is a route table."""

from dataclasses import replace
from functools import reduce

from pulumi_routekeeper.plugin import inline, state
from pulumi_routekeeper.plugin.config import StackConfig
from pulumi_routekeeper.plugin.handler import SingleHandler
from pulumi_routekeeper.plugin.roll_call import RollCallHandler
from pulumi_routekeeper.plugin.state import METADATA, Props, all_tags
from routekeeper.errors import RoutekeeperError
from routekeeper.model.arguments import Arguments
from routekeeper.model.tables import DesiredTable, TableSignature, owner_tag, table_slot
from routekeeper.model.tags import MOST_TAGS, Tags
from routekeeper.model.values import UNKNOWN
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Declared, Stored
from routekeeper.run import Run
from routekeeper.timing.operation import Operation


class TableHandler(SingleHandler):
    def __init__(
        self, signature: TableSignature, config: StackConfig, run: Run, roll_call: RollCallHandler
    ) -> None:
        super().__init__(config, run, roll_call.carrier)
        self._signature, self._parent = signature, state.camel(signature.parent)
        self._roll_call = roll_call
        self._kept: dict[str, str | None] = {}  # by checked URN, the table that it keeps

    def check(self, olds: Props, news: Props, arguments: Arguments) -> Props:
        parent_id, tags, adopt_id = self._signature.read(arguments)
        if len(all_tags(news | {"tags": tags})) > MOST_TAGS:
            arguments.complain("tags", f"with aws:defaultTags, there are more than {MOST_TAGS}")
        arguments.raise_problems()
        self._kept[news[METADATA]["urn"]] = None
        if adopt_id:
            self._run.ledger.declare(table_slot(adopt_id), news[METADATA]["urn"])
        given_tags = news.get("tags")
        checked = {
            self._signature.parent: parent_id or UNKNOWN,
            "adopt_id": adopt_id or arguments.given.get("adopt_id"),
            # Tags that are still unknown stay as they came.
            "tags": given_tags | dict(tags) if isinstance(given_tags, dict) else given_tags,
        }
        return state.props_of({k: v for k, v in checked.items() if v})

    def declared(self, props: Props) -> Declared:
        parent_id, urn = props[self._parent], props[METADATA]["urn"]
        # A replacement that changes nothing keeps the table, as the ledger will stop its delete.
        adopt_id = props.get("adoptId") or self._kept.get(urn)
        return Declared(
            table=DesiredTable(parent_id, all_tags(props), owner_tag(urn, parent_id), adopt_id)
        )

    def delete(self, id_: str, props: Props) -> None:
        """With its children, in case the table stays in EC2 and its successor drops some."""
        children = inline.droppable(id_, props, self._roll_call.children.get(id_, []))
        records = {record.slot: record for record in map(state.load_record, children)}
        driver, op = self.driver(props, props), self._operation("delete", props)

        def redacted(message: object) -> str:
            return reduce(state.redacted, children, str(message))

        result = driver.delete(
            replace(state.load(id_, props), records=records),
            props[METADATA]["urn"],
            replace(op, say=lambda message: op.say(redacted(message))),
        )
        if result.errors:
            left = [str(slot) for slot in records if slot in result.records]
            lost = f" Out of state now, unless still declared: the {', the '.join(left)}."
            raise RoutekeeperError(redacted(f"{result.errors[0]}{lost if left else ''}"))

    def _replaced_by(self, id_: str, olds: Props, news: Props) -> list[str]:
        changed = {
            self._parent: olds[self._parent] != news[self._parent],
            "adoptId": news.get("adoptId", id_) != id_,
        }
        urn = news[METADATA]["urn"]
        # Only here is the ID known. A refresh diffs too, but it has not checked the program.
        if urn in self._kept and not any(changed.values()):
            self._run.ledger.declare(table_slot(id_), urn, owned=True)
            self._kept[urn] = id_
        return [name for name in changed if changed[name]]

    def _inherit(self, id_: str, olds: Props, news: Props, driver: Driver, op: Operation) -> Stored:
        # The move removes no tag: an explicit provider's default tags never reach us.
        return Stored(table=replace(driver.tables.inherit(id_, news[self._parent], op), tags={}))

    def _drifted(self, inputs: Props, before: Stored, seen: Stored) -> Props | None:
        assert seen.table
        found, declared = seen.table.tags, inputs.get("tags", {})
        if found == self._run.ignored_tags.removed_from(all_tags(inputs)):
            return None
        defaults = {k: v for k, v in inputs[METADATA].get("defaultTags", {}).items() if k in found}
        tags = {k: v for k, v in found.items() if k in declared or defaults.get(k) != v}
        return _with(inputs, "tags", tags) | {
            METADATA: _with(inputs[METADATA], "defaultTags", defaults)
        }


def _with(props: Props, name: str, value: Tags) -> Props:
    return {k: v for k, v in (props | {name: value}).items() if k != name or value}
