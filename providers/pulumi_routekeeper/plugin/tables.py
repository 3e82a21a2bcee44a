"""A resource that is a route table."""

from dataclasses import replace

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.config import StackConfig
from pulumi_routekeeper.plugin.handler import Handler
from pulumi_routekeeper.plugin.state import INLINE, OURS, Props, all_tags
from routekeeper.ec2.kinds.propagation import PROPAGATION
from routekeeper.ec2.kinds.route import ROUTE
from routekeeper.ec2.tables import read_table_arguments
from routekeeper.model.arguments import Arguments
from routekeeper.model.forms import PROPAGATING
from routekeeper.model.outcome import Ending
from routekeeper.model.slots import Record, Slot
from routekeeper.model.tables import TableWant, owner_tag, table_slot
from routekeeper.model.tags import MOST_TAGS, Tags
from routekeeper.model.values import UNKNOWN
from routekeeper.rules.plan import Declared, Stored
from routekeeper.rules.resource import Keeper
from routekeeper.run import Run
from routekeeper.timing.operation import Operation


class TableHandler(Handler):
    def __init__(self, config: StackConfig, run: Run) -> None:
        super().__init__(config, run)
        self._kept: dict[str, str | None] = {}  # by checked URN, the table that it keeps

    def check(self, olds: Props, news: Props, arguments: Arguments) -> Props:
        vpc_id, tags, adopt_id = read_table_arguments(arguments)
        if len(all_tags(news | {"tags": tags})) > MOST_TAGS:
            arguments.complain("tags", f"with aws:defaultTags, there are more than {MOST_TAGS}")
        arguments.raise_problems()
        self._kept[news[OURS]["urn"]] = None
        if adopt_id:
            self._declare(adopt_id, news, owned=False)
        given_tags = news.get("tags")
        checked = {
            "vpc_id": vpc_id or UNKNOWN,
            "adopt_id": adopt_id or arguments.given.get("adopt_id"),
            # Tags that are still unknown stay as they came.
            "tags": given_tags | dict(tags) if isinstance(given_tags, dict) else given_tags,
        }
        # The program gives no list if what a route comes from failed or was left out.
        inline = news.get(INLINE, olds.get(INLINE, {}))
        return state.props_of({k: v for k, v in checked.items() if v}) | {INLINE: inline}

    def declared(self, props: Props) -> Declared:
        vpc_id, urn = props["vpcId"], props[OURS]["urn"]
        # A forced replacement keeps its table, since the ledger will not let the delete through.
        adopt_id = props.get("adoptId") or self._kept.get(urn)
        return Declared(table=TableWant(vpc_id, all_tags(props), owner_tag(urn, vpc_id), adopt_id))

    def _to_delete(self, id_: str, props: Props) -> Stored:
        """The engine skips the children's deletes, even if it turns out that the table stays."""
        # Whether a child ever wrote its entry is not known here, so each is looked at first.
        records = {
            slot: Record(slot, target, target, written_at=0, ending=Ending.UNKNOWN)
            for slot, target in _inline(id_, props).items()
        }
        return replace(state.load(id_, props), records=records)

    def _declare(self, table_id: str, news: Props, *, owned: bool) -> None:
        self._run.ledger.declare(table_slot(table_id), news[OURS]["urn"], owned=owned)
        # A child may be checked after the old table's delete, or under --target not at all.
        for slot in _inline(table_id, news):
            self._run.ledger.expect(slot)

    def _replaced_by(self, id_: str, olds: Props, news: Props) -> list[str]:
        changed = {
            "vpcId": olds["vpcId"] != news["vpcId"],
            "adoptId": news.get("adoptId", id_) != id_,
        }
        urn = news[OURS]["urn"]
        # Only here is the ID known. A refresh diffs too, but it has not checked the program.
        if urn in self._kept and not any(changed.values()):
            self._declare(id_, news, owned=True)
            self._kept[urn] = id_
        return [name for name in changed if changed[name]]

    def _inherit(self, id_: str, olds: Props, news: Props, keeper: Keeper, op: Operation) -> Stored:
        # The move removes no tag: an explicit provider's default tags never reach us.
        return Stored(table=replace(keeper.tables.inherit(id_, news["vpcId"], op), tags={}))

    def _drifted(self, inputs: Props, before: Stored, seen: Stored) -> Props | None:
        assert seen.table
        found, declared = seen.table.tags, inputs.get("tags", {})
        if found == self._run.ignored_tags.removed_from(all_tags(inputs)):
            return None
        defaults = {k: v for k, v in inputs[OURS].get("defaultTags", {}).items() if k in found}
        tags = {k: v for k, v in found.items() if k in declared or defaults.get(k) != v}
        return _with(inputs, "tags", tags) | {OURS: _with(inputs[OURS], "defaultTags", defaults)}


def _inline(table_id: str, props: Props) -> dict[Slot, str]:
    listed = props.get(INLINE)
    return {
        Slot((PROPAGATION if target == PROPAGATING else ROUTE).kind, table_id, key): target
        for key, target in (listed.items() if isinstance(listed, dict) else ())
    }


def _with(props: Props, name: str, value: Tags) -> Props:
    return {k: v for k, v in (props | {name: value}).items() if k != name or value}
