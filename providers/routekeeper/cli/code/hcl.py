"""An adoption as Terraform configuration."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from routekeeper.cli.code.comments import comment, joined
from routekeeper.network.adoption import AdoptedTable, Adoption

_OPENING = """\
# The routing of {vpc_id}, as `routekeeper adopt` found it.
#
# An apply imports or adopts all of it, and changes no route, association or tag.
# To back out, see the end of this file. Do not just delete it: the next apply would then delete
# the routing."""
_PROVIDER = """\
terraform {
  required_providers {
    routekeeper = { source = "terraform.local/local/routekeeper" }
  }
}"""
_WAY_OUT = """\
# The way out, which leaves the routing as it is: delete every resource and import block above,
# uncomment the lines below, and apply. Add a removed block for each resource that you added."""


class _Resource(NamedTuple):
    type: str
    name: str
    arguments: Mapping[str, str]
    comments: Sequence[str]
    import_id: str = ""

    @property
    def address(self) -> str:
        return f"{self.type}.{self.name}"


def written(adoption: Adoption, *, names_provider: bool) -> str:
    resources = [each for table in adoption.tables for each in _resources(table, adoption.vpc_id)]
    return joined(
        [
            [_OPENING.format(vpc_id=adoption.vpc_id)],
            [_PROVIDER] if names_provider else [],
            *(block for each in resources for block in _blocks(each, adoption.region)),
            [_WAY_OUT],
            [f"# {line}" for each in resources for line in _removed(each)],
        ]
    )


def _resources(table: AdoptedTable, vpc_id: str) -> Iterator[_Resource]:
    heading, table_id = [*table.remarks, *table.warnings], _text(table.id)
    if table.tags is not None:
        arguments = {"vpc_id": _text(vpc_id)}
        if table.propagating:
            arguments["propagating_vgws"] = json.dumps(table.propagating)
        if table.tags:
            arguments["tags"] = _map(table.tags)
        own = _Resource("routekeeper_route_table", table.name, arguments, heading, table.id)
        yield own
        heading, table_id = [], f"{own.address}.id"
    arguments = {"route_table_id": table_id, "routes": _map(table.routes)}
    routes = _Resource("routekeeper_routes", table.name, arguments, heading)
    yield routes
    for user in table.users:
        arguments = {user.argument: _text(user.id), "route_table_id": table_id}
        arguments["depends_on"] = f"[{routes.address}]"
        type_, import_id = "routekeeper_route_table_association", f"{user.id}/{table.id}"
        yield _Resource(type_, user.name, arguments, [user.remark], import_id)


def _blocks(resource: _Resource, region: str) -> Iterator[list[str]]:
    header = f'resource "{resource.type}" "{resource.name}"'
    arguments = {"region": _text(region), **resource.arguments}
    yield comment(*resource.comments) + _block(header, arguments)
    if resource.import_id:
        import_id = _text(f"{resource.import_id}@{region}")
        yield _block("import", {"to": resource.address, "id": import_id})


def _removed(resource: _Resource) -> list[str]:
    return ["removed {", f"  from = {resource.address}", "  lifecycle { destroy = false }", "}"]


def _block(header: str, arguments: Mapping[str, str]) -> list[str]:
    return [f"{header} {{", *_aligned(arguments, "  "), "}"]


def _map(entries: Mapping[str, str]) -> str:
    lines = _aligned({_text(key): _text(value) for key, value in entries.items()}, "    ")
    return "\n".join(["{", *lines, "  }"]) if lines else "{}"


def _aligned(pairs: Mapping[str, str], indent: str) -> list[str]:
    """As `terraform fmt` has it, given that a value of several lines comes last."""
    width = max((len(name) for name, value in pairs.items() if "\n" not in value), default=0)
    return [
        f"{indent}{name if chr(10) in value else name.ljust(width)} = {value}"
        for name, value in pairs.items()
    ]


def _text(text: str) -> str:
    """A quoted string with no template in it."""
    quoted = re.sub(r'["\\]', r"\\\g<0>", text)
    plain = "".join(each if each.isprintable() else _code_point(each) for each in quoted)
    return '"' + re.sub(r"[$%]+(?=\{)", _without_template, plain) + '"'


def _without_template(signs: re.Match[str]) -> str:
    # Doubling escapes one sign, but HCL misreads it after another.
    return signs[0] * 2 if len(signs[0]) == 1 else "".join(map(_code_point, signs[0]))


def _code_point(character: str) -> str:
    return f"\\u{ord(character):04x}" if ord(character) <= 0xFFFF else f"\\U{ord(character):08x}"
