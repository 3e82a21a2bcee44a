"""Renders an adoption as a Pulumi program in Python."""

import json
from collections.abc import Mapping

from routekeeper.cli.code.text import comment, join_blocks
from routekeeper.network.adoption import Adoption, Argument, DraftResource

# One line has this much room after `from pulumi_routekeeper import`.
_LONGEST_IMPORT_LIST = 56
# A smaller table gains little from packing, and its routes would lose `protect` and `--target`.
_MOST_UNPACKED = 20
_PACKED = "These routes are packed into one resource, which is faster."
_OPENING = '''\
"""The routing of {parent_id}, as `routekeeper adopt` found it.

`pulumi up` shows these as created, and adopts them: it changes no route, association or tag of
yours, and adds the tag routekeeper:owner to each table.

To back out, remove this code or destroy the stack. What was adopted stays in EC2, and what you
have added since is deleted. To delete an adopted route, first set delete_adopted=True on it.
"""

{imports}

REGION = "{region}"'''


def render(adoption: Adoption) -> str:
    classes = sorted({resource.pulumi_type for resource in adoption.resources})
    listed = ", ".join(classes)
    if len(listed) > _LONGEST_IMPORT_LIST:
        listed = "".join(["(\n", *(f"    {each},\n" for each in classes), ")"])
    imports = f"from pulumi_routekeeper import {listed}"
    if any(resource.depends_on for resource in adoption.resources):
        imports = f"from pulumi import ResourceOptions\n\n{imports}"
    opening = _OPENING.format(parent_id=adoption.parent_id, region=adoption.region, imports=imports)
    return join_blocks([[opening], *map(_declaration, adoption.resources)])


def _declaration(resource: DraftResource) -> list[str]:
    """Return the lines that declare `resource`."""
    comments = list(resource.comments)
    keywords = {name: _value(value) for name, value in resource.all_arguments.items()}
    if len(resource.routes or {}) > _MOST_UNPACKED:
        keywords["packed"] = "True"
        comments.append(_PACKED)
    keywords["region"] = "REGION"
    if dependencies := ", ".join(map(_variable, resource.depends_on)):
        keywords["opts"] = f"ResourceOptions(depends_on=[{dependencies}])"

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
