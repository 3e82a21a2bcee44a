"""An adoption as a Pulumi program."""

import json
from collections.abc import Mapping

from routekeeper.cli.code.comments import comment, joined
from routekeeper.network.adoption import Adoption, Argument, Item

_ONE_LINE = 56  # the room after `from pulumi_routekeeper import`
# A smaller table gains little, and would give up `protect` and `--target` for a single route.
_MOST_UNPACKED = 20
_PACKED = (
    "These routes are packed into one resource, which is faster. To remove one shows as a "
    "replacement of that resource, and touches no other route."
)
_OPENING = '''\
"""The routing of {parent_id}, as `routekeeper adopt` found it.

`pulumi up` shows these as created, and adopts them: it changes no route, association or tag of
yours, and adds the tag routekeeper:owner to each table.

To back out, remove this code or destroy the stack. All of it is retained, so the routing stays as
it is. A route that you remove here stays too, unless you first set retain_on_delete to False and
run `pulumi up`.
"""

from pulumi import ResourceOptions

from pulumi_routekeeper import {classes}

REGION = "{region}"
RETAINED = ResourceOptions(retain_on_delete=True)'''


def written(adoption: Adoption) -> str:
    classes = sorted({_class(item) for item in adoption.items})
    listed = ", ".join(classes)
    if len(listed) > _ONE_LINE:
        listed = "".join(["(\n", *(f"    {each},\n" for each in classes), ")"])
    opening = _OPENING.format(parent_id=adoption.parent_id, region=adoption.region, classes=listed)
    return joined([[opening], *map(_call, adoption.items)])


def _call(item: Item) -> list[str]:
    arguments = {name: _value(each) for name, each in item.arguments.items()}
    if item.is_table:
        arguments["adopt_id"] = _text(item.import_id)
    comments, routes = list(item.comments), item.arguments.get("routes")
    if isinstance(routes, Mapping) and len(routes) > _MOST_UNPACKED:
        arguments["packed"] = "True"
        comments.append(_PACKED)
    opts = "RETAINED"
    if item.is_permanent:
        opts = "ResourceOptions(retain_on_delete=True)"
    elif item.after:
        opts = (
            f"RETAINED.merge(ResourceOptions(depends_on=[{', '.join(map(_variable, item.after))}]))"
        )
    is_routes = item.type.endswith("routes")
    name = f"{item.name}_routes" if is_routes else item.name
    keywords = (f"{k}={v}" for k, v in {**arguments, "region": "REGION", "opts": opts}.items())
    start = f"{_variable(item)} = " if item.is_table or is_routes else ""
    lines = (f"    {line}," for line in (_text(name.replace("_", "-")), *keywords))
    return [*comment(*comments), f"{start}{_class(item)}(", *lines, ")"]


def _class(item: Item) -> str:
    return item.type.title().replace("_", "")


def _variable(item: Item) -> str:
    return f"{item.name}_{'table' if item.is_table else 'routes'}"


def _value(value: Argument) -> str:
    if isinstance(value, Item):
        return f"{_variable(value)}.id"
    return _dict(value) if isinstance(value, Mapping) else _text(str(value))


def _dict(entries: Mapping[str, str]) -> str:
    lines = [f"        {_text(key)}: {_text(value)},\n" for key, value in entries.items()]
    return "".join(["{\n", *lines, "    }"]) if lines else "{}"


def _text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else ascii(text)
