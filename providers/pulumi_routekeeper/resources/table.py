"""Holds what a VPC's table and a transit gateway's share."""

from collections.abc import Awaitable, Mapping
from typing import Any, ClassVar

import pulumi
from pulumi import Output

from pulumi_routekeeper.plugin.state import MADE_UP_TAGS, Props, all_tags
from pulumi_routekeeper.resources import identity, paths, tasks
from pulumi_routekeeper.resources.base import Draft, Resource, output
from pulumi_routekeeper.resources.identity import Identity
from routekeeper.ec2.connection import partition_of
from routekeeper.model.tables import TableSignature
from routekeeper.model.tags import DefaultTag


class TableResource(Resource):
    """Adds the default tags to a table, and works out its ARN."""

    _signature: ClassVar[TableSignature]
    _optional = ("tags",)

    arn = output[str]()
    owner_id = output[str]()
    tags = output[Mapping[str, str]]()
    tags_all = output[Mapping[str, str]]()
    adopt_id = output[str | None]()

    def _complete(self, draft: Draft) -> None:
        ignored = draft.opts.ignore_changes or []
        draft.arguments.pop("on_conflict", None)
        # The engine keeps an ignored tag only if there is a mapping to keep it in.
        if "tags" not in draft.arguments and any(paths.steps(p)[0] == "tags" for p in ignored):
            draft.hints["tags"] = {}
        default_tags = tasks.start(_default_tags(draft.identity))
        draft.metadata |= {"kind": self._signature.kind, "defaultTags": default_tags}
        if isinstance(tags := draft.arguments.get("tags"), Mapping):
            draft.metadata[MADE_UP_TAGS] = [k for k in tags if isinstance(tags[k], DefaultTag)]

    def implied(self, props: Props) -> Mapping[str, Any]:
        known = {**super().implied(props), "tags": {}, "tags_all": all_tags(props)}
        if region := known.get("region"):
            home = partition_of(region), region, known["owner_id"]
            known["arn"] = self._signature.arn(*home, props["id"])
        return known


async def _default_tags(of_table: Awaitable[Identity]) -> object:
    tags, is_secret = await identity.default_tags((await of_table).provider)
    if tags is None:
        return pulumi.UNKNOWN
    return Output.secret(tags) if is_secret else tags
