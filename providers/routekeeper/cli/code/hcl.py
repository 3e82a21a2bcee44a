"""An adoption as Terraform configuration."""

import re
from collections.abc import Iterator, Mapping

from routekeeper.cli.code.comments import comment, joined
from routekeeper.model.values import BLACKHOLE, is_prefix_list
from routekeeper.network.adoption import Adoption, Argument, Item

_TRANSIT_TABLE = "transit_gateway_route_table_id"
_OPENING = """\
# The routing of {parent_id}, as `routekeeper adopt` found it.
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


def written(adoption: Adoption, *, names_provider: bool) -> str:
    items = [each for item in adoption.items for each in _as_resources(item)]
    return joined(
        [
            [_OPENING.format(parent_id=adoption.parent_id)],
            [_PROVIDER] if names_provider else [],
            *(block for item in items for block in _blocks(item, adoption.region)),
            [_WAY_OUT],
            [f"# {line}" for item in items for line in _removed(item)],
        ]
    )


def _as_resources(item: Item) -> Iterator[Item]:
    """Terraform has no map of transit routes, so each is a resource."""
    routes, table = item.arguments.get("routes"), item.arguments.get(_TRANSIT_TABLE, "")
    if not (table and isinstance(routes, Mapping)):
        yield item
        return
    table_id = table.import_id if isinstance(table, Item) else table
    for destination, target in routes.items():
        type_, key = "transit_gateway_route", "destination_cidr_block"
        if is_prefix_list(destination):
            type_, key = "transit_gateway_prefix_list_reference", "prefix_list_id"
        way: dict[str, Argument] = {"transit_gateway_attachment_id": target}
        way = {BLACKHOLE: True} if target == BLACKHOLE else way
        arguments = {_TRANSIT_TABLE: table, key: destination, **way}
        name = f"{item.name}_{re.sub('[^a-z0-9]', '_', destination)}"
        yield Item(type_, name, arguments, import_id=f"{table_id}_{destination}")


def _blocks(item: Item, region: str) -> Iterator[list[str]]:
    arguments = {"region": _text(region), **{k: _value(v) for k, v in item.arguments.items()}}
    if after := [_address(each) for other in item.after for each in _as_resources(other)]:
        arguments["depends_on"] = f"[{', '.join(after)}]"
    header = f'resource "routekeeper_{item.type}" "{item.name}"'
    permanence = ["EC2 will not delete this table, so drop it with a removed block."]
    yield comment(*item.comments, *(permanence if item.is_permanent else [])) + _block(
        header, arguments
    )
    if item.import_id:
        yield _block("import", {"to": _address(item), "id": _text(f"{item.import_id}@{region}")})


def _removed(item: Item) -> list[str]:
    return ["removed {", f"  from = {_address(item)}", "  lifecycle { destroy = false }", "}"]


def _address(item: Item) -> str:
    return f"routekeeper_{item.type}.{item.name}"


def _value(value: Argument) -> str:
    if isinstance(value, Item):
        return f"{_address(value)}.id"
    if isinstance(value, Mapping):
        return _map(value)
    return "true" if value is True else _text(str(value))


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
