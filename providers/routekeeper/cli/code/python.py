"""An adoption as a Pulumi program."""

import json
from collections.abc import Iterator, Mapping

from routekeeper.cli.code.comments import comment, joined
from routekeeper.network.adoption import AdoptedTable, Adoption

_OPENING = '''\
"""The routing of {vpc_id}, as `routekeeper adopt` found it.

`pulumi up` shows these as created, and adopts them: it changes no route, association or tag of
yours, and adds the tag routekeeper:owner to each table.

To back out, remove this code or destroy the stack. All of it is retained, so the routing stays as
it is. A route that you remove here stays too, unless you first set retain_on_delete to False and
run `pulumi up`.
"""

from pulumi import ResourceOptions

from pulumi_routekeeper import {classes}

VPC_ID = "{vpc_id}"
REGION = "{region}"
RETAINED = ResourceOptions(retain_on_delete=True)'''


def written(adoption: Adoption) -> str:
    blocks = [block for table in adoption.tables for block in _blocks(table)]
    used = {
        "Routes": True,
        "RouteTable": any(table.tags is not None for table in adoption.tables),
        "RouteTableAssociation": any(table.users for table in adoption.tables),
    }
    classes = ", ".join(name for name, is_used in used.items() if is_used)
    opening = _OPENING.format(vpc_id=adoption.vpc_id, region=adoption.region, classes=classes)
    return joined([[opening], *blocks])


def _blocks(table: AdoptedTable) -> Iterator[list[str]]:
    variable, routes = f"{table.name}_table", f"{table.name}_routes"
    heading = comment(*table.remarks, *table.warnings)
    table_id = _text(table.id)
    if table.tags is not None:
        arguments = {"vpc_id": "VPC_ID", "adopt_id": table_id}
        if table.tags:
            arguments["tags"] = _dict(table.tags)
        if table.propagating:
            arguments["propagating_vgws"] = json.dumps(table.propagating)
        yield heading + _call(f"{variable} = RouteTable", table.name, arguments)
        heading, table_id = [], f"{variable}.id"
    arguments = {"route_table_id": table_id, "routes": _dict(table.routes)}
    yield heading + _call(f"{routes} = Routes", f"{table.name}_routes", arguments)
    for user in table.users:
        arguments = {user.argument: _text(user.id), "route_table_id": table_id}
        after = f"RETAINED.merge(ResourceOptions(depends_on=[{routes}]))"
        yield comment(user.remark) + _call("RouteTableAssociation", user.name, arguments, after)


def _call(start: str, name: str, arguments: Mapping[str, str], opts: str = "RETAINED") -> list[str]:
    keywords = {**arguments, "region": "REGION", "opts": opts}
    lines = [_text(name.replace("_", "-")), *(f"{k}={v}" for k, v in keywords.items())]
    return [f"{start}(", *(f"    {line}," for line in lines), ")"]


def _dict(entries: Mapping[str, str]) -> str:
    lines = [f"        {_text(key)}: {_text(value)},\n" for key, value in entries.items()]
    return "".join(["{\n", *lines, "    }"]) if lines else "{}"


def _text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else ascii(text)
