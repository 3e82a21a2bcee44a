"""The engine's calls for a route table, in terms of the rules."""

from dataclasses import replace

from pulumi.dynamic import CreateResult, DiffResult, ReadResult, UpdateResult

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.context import Context, leaves_region
from pulumi_routekeeper.plugin.state import OURS, Props
from routekeeper.model.arguments import Arguments
from routekeeper.model.slots import UNCONFIRMED
from routekeeper.model.tags import MOST_TAGS, Tags
from routekeeper.model.values import UNKNOWN
from routekeeper.rules.tables import TableRecord, TableWant, read_table_arguments, table_slot
from routekeeper.run import Scope


class TableHandler:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._checked: set[str] = set()
        self._kept: dict[str, str] = {}  # table IDs by URN

    def check(self, olds: Props, news: Props, arguments: Arguments) -> Props:
        vpc_id, tags, adopt_id = read_table_arguments(arguments)
        if len(all_tags(news | {"tags": tags})) > MOST_TAGS:
            arguments.complain("tags", f"with aws:defaultTags, there are more than {MOST_TAGS}")
        arguments.raise_problems()
        self._checked.add(news[OURS]["urn"])
        if adopt_id:
            self._context.run.ledger.declare(table_slot(adopt_id), news[OURS]["urn"])
        given_tags = news.get("tags")
        checked = {
            "vpc_id": vpc_id or UNKNOWN,
            "adopt_id": adopt_id or arguments.given.get("adopt_id"),
            # Tags that are still unknown stay as they came.
            "tags": given_tags | dict(tags) if isinstance(given_tags, dict) else given_tags,
        }
        return state.props_of({name: value for name, value in checked.items() if value})

    def diff(self, id_: str, olds: Props, news: Props) -> DiffResult:
        changed = {
            "vpcId": olds["vpcId"] != news["vpcId"],
            "adoptId": news.get("adoptId", id_) != id_,
            "region": leaves_region(olds, news),
        }
        if any(changed.values()):
            return DiffResult(changes=True, replaces=[name for name in changed if changed[name]])
        # Only here is the ID known. A refresh diffs too, but it has not checked the program.
        if (urn := news[OURS]["urn"]) in self._checked:
            self._context.run.ledger.declare(table_slot(id_), urn, owned=True)
            self._kept[urn] = id_
        return DiffResult(
            changes=state.is_from_pulumi_aws(olds)
            or state.inputs_of(olds) != state.inputs_of(news)
            or olds["state"] == UNCONFIRMED
        )

    def create(self, props: Props) -> CreateResult:
        scope, want = self._context.scope(props), _want(props)
        # A forced replacement keeps its table, since the ledger will not let the delete through.
        want = replace(want, adopt_id=want.adopt_id or self._kept.get(want.owner))
        record = scope.tables.create(want, self._context.operation("create", props))
        return CreateResult(record.id, _dump(props, record, scope))

    def read(self, id_: str, props: Props) -> ReadResult:
        scope, op = self._context.scope(props, props), self._context.operation("read", props)
        before = _load(id_, props)
        record = scope.tables.read(before, op)
        if record is None:
            return ReadResult("", {})
        inputs = state.inputs_of(props)
        if record.tags == self._context.config.ignored_tags.removed_from(before.tags):
            return ReadResult(id_, _dump(inputs, record, scope))
        drifted = _retagged(inputs, record.tags)
        return ReadResult(id_, _dump(drifted, record, scope), inputs=drifted)

    def update(self, id_: str, olds: Props, news: Props) -> UpdateResult:
        scope, op = self._context.scope(news, olds), self._context.operation("update", news)
        if state.is_from_pulumi_aws(olds):
            record = scope.tables.inherit(id_, _want(news), op)
            self._context.tables_from_pulumi_aws.add(id_)
        else:
            record = scope.tables.update(_load(id_, olds), _want(news), op)
        return UpdateResult(_dump(news, record, scope))

    def delete(self, id_: str, props: Props) -> None:
        scope, op = self._context.scope(props, props), self._context.operation("delete", props)
        scope.tables.delete(_load(id_, props), props[OURS]["urn"], op)


def all_tags(props: Props) -> dict[str, str]:
    return dict(props[OURS].get("defaultTags", {})) | (props.get("tags") or {})


def _retagged(inputs: Props, seen: Tags) -> Props:
    """`inputs` as they would have to be to give the tags that were seen."""
    declared = inputs.get("tags", {})
    defaults = {k: v for k, v in inputs[OURS].get("defaultTags", {}).items() if k in seen}
    tags = {k: v for k, v in seen.items() if k in declared or defaults.get(k) != v}
    ours = _with(inputs[OURS], "defaultTags", defaults)
    return _with(inputs, "tags", tags) | {OURS: ours}


def _with(props: Props, name: str, value: Tags) -> Props:
    return {k: v for k, v in (props | {name: value}).items() if k != name or value}


def _want(props: Props) -> TableWant:
    return TableWant(props["vpcId"], all_tags(props), props[OURS]["urn"], props.get("adoptId"))


def _load(id_: str, props: Props) -> TableRecord:
    record = state.stored(props)
    return TableRecord(
        id_,
        props["vpcId"],
        all_tags(props),
        owner_tag=record["written"],
        written_at=record["writtenAt"],
        account_id=record["details"]["owner_id"],
        state=props["state"],
        adopted=props["adopted"],
    )


def _dump(inputs: Props, record: TableRecord, scope: Scope) -> Props:
    fields = {
        "written": record.owner_tag,
        "writtenAt": record.written_at,
        "details": {"owner_id": record.account_id},
    }
    return state.outputs(inputs, scope, record.state, record.adopted, fields)
