"""Renders an adoption as a Pulumi program in Python."""

import json
from collections.abc import Mapping

from routekeeper.cli.code.text import comment, join_blocks
from routekeeper.network.adoption import Adoption, Argument, DraftResource

# One line has this much room after `from pulumi_routekeeper import`.
_LONGEST_IMPORT_LIST = 56
# A smaller table gains little from packing, and its routes would lose `protect` and `--target`.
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


def render(adoption: Adoption) -> str:
    classes = sorted({resource.pulumi_type for resource in adoption.resources})
    imports = ", ".join(classes)
    if len(imports) > _LONGEST_IMPORT_LIST:
        imports = "".join(["(\n", *(f"    {each},\n" for each in classes), ")"])
    opening = _OPENING.format(parent_id=adoption.parent_id, region=adoption.region, classes=imports)
    return join_blocks([[opening], *map(_declaration, adoption.resources)])


def _declaration(resource: DraftResource) -> list[str]:
    """Return the lines that declare `resource`."""
    comments = list(resource.comments)
    keywords = {name: _value(value) for name, value in resource.all_arguments.items()}
    if resource.is_table:
        keywords["adopt_id"] = _quote(resource.import_id)
    if len(resource.routes or {}) > _MOST_UNPACKED:
        keywords["packed"] = "True"
        comments.append(_PACKED)
    keywords |= {"region": "REGION", "opts": _options(resource)}

    is_map = resource.routes is not None
    name = f"{resource.name}_routes" if is_map else resource.name
    # Other resources refer only to tables and to maps of routes.
    assignment = f"{_variable(resource)} = " if resource.is_table or is_map else ""
    return [
        *comment(*comments),
        f"{assignment}{resource.pulumi_type}(",
        f"    {_quote(name.replace('_', '-'))},",
        *(f"    {keyword}={value}," for keyword, value in keywords.items()),
        ")",
    ]


def _options(resource: DraftResource) -> str:
    if resource.is_permanent:
        # This table must stay retained even if the user changes RETAINED.
        return "ResourceOptions(retain_on_delete=True)"
    if resource.depends_on:
        dependencies = ", ".join(map(_variable, resource.depends_on))
        return f"RETAINED.merge(ResourceOptions(depends_on=[{dependencies}]))"
    return "RETAINED"


def _variable(resource: DraftResource) -> str:
    return f"{resource.name}_{'table' if resource.is_table else 'routes'}"


def _value(value: Argument) -> str:
    if isinstance(value, DraftResource):
        return f"{_variable(value)}.id"
    return _dict(value) if isinstance(value, Mapping) else _quote(str(value))


def _dict(entries: Mapping[str, str]) -> str:
    lines = [f"        {_quote(key)}: {_quote(value)},\n" for key, value in entries.items()]
    return "".join(["{\n", *lines, "    }"]) if lines else "{}"


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else ascii(text)
