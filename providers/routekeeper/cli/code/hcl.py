"""Renders an adoption as Terraform configuration."""

import re
from collections.abc import Iterator, Mapping

from routekeeper.cli.code.text import comment, join_blocks
from routekeeper.ec2.kinds import SIGNATURES, route_slot
from routekeeper.ec2.kinds.transit_route import TRANSIT_ROUTE
from routekeeper.network.adoption import Adoption, Argument, DraftResource, argument_accepting

_OPENING = """\
# The routing of {parent_id}, as `routekeeper adopt` found it.
#
# The plan shows these as created, and the apply adopts them: it changes no route, association or
# tag of yours, and adds the tag routekeeper:owner to each table.
#
# To back out, delete this file and apply. What was adopted stays in EC2, and what you have added
# since is deleted. To delete an adopted route, first set delete_adopted = true on it."""
_PROVIDER = """\
terraform {
  required_providers {
    routekeeper = { source = "terraform.local/local/routekeeper" }
  }
}"""


def render(adoption: Adoption, *, with_required_providers: bool) -> str:
    resources = [each for draft in adoption.resources for each in _split_transit_routes(draft)]
    blocks = [[_OPENING.format(parent_id=adoption.parent_id)]]
    if with_required_providers:
        blocks.append([_PROVIDER])
    blocks += [_resource_block(resource, adoption.region) for resource in resources]
    return join_blocks(blocks)


def _split_transit_routes(draft: DraftResource) -> Iterator[DraftResource]:
    """Yield `draft`, but split a map of transit routes, for which Terraform has no resource."""
    if draft.routes is None or draft.signature is not TRANSIT_ROUTE:
        yield draft
        return
    [table] = draft.arguments.values()
    table_id = str(table.arguments["adopt_id"] if isinstance(table, DraftResource) else table)
    for destination, target in draft.routes.items():
        signature = SIGNATURES[route_slot(table_id, destination).kind]
        key = {argument_accepting(signature.keys, destination): destination}
        yield DraftResource(
            signature,
            name=f"{draft.name}_{re.sub('[^a-z0-9]', '_', destination)}",
            arguments=signature.retarget({**draft.arguments, **key}, target),
        )


def _resource_block(resource: DraftResource, region: str) -> list[str]:
    arguments = {"region": _quote(region)}
    arguments |= {name: _value(value) for name, value in resource.all_arguments.items()}
    dependencies = [each for draft in resource.depends_on for each in _split_transit_routes(draft)]
    if dependencies:
        arguments["depends_on"] = f"[{', '.join(map(_address, dependencies))}]"
    header = f'resource "{resource.terraform_type}" "{resource.name}"'
    return comment(*resource.comments) + _block(header, arguments)


def _address(resource: DraftResource) -> str:
    return f"{resource.terraform_type}.{resource.name}"


def _value(value: Argument) -> str:
    if isinstance(value, DraftResource):
        return f"{_address(value)}.id"
    if isinstance(value, Mapping):
        return _map(value)
    return "true" if value is True else _quote(str(value))


def _block(header: str, arguments: Mapping[str, str]) -> list[str]:
    return [f"{header} {{", *_aligned(arguments, "  "), "}"]


def _map(entries: Mapping[str, str]) -> str:
    lines = _aligned({_quote(key): _quote(value) for key, value in entries.items()}, "    ")
    return "\n".join(["{", *lines, "  }"]) if lines else "{}"


def _aligned(pairs: Mapping[str, str], indent: str) -> list[str]:
    """Align the equals signs as `terraform fmt` does. A value of several lines must come last."""
    one_line = {name for name, value in pairs.items() if "\n" not in value}
    width = max(map(len, one_line), default=0)
    return [
        f"{indent}{name.ljust(width) if name in one_line else name} = {value}"
        for name, value in pairs.items()
    ]


def _quote(text: str) -> str:
    """Return `text` as an HCL string, in which "${" and "%{" begin no template."""
    escaped = re.sub(r'["\\]', r"\\\g<0>", text)
    printable = "".join(each if each.isprintable() else _code_point(each) for each in escaped)
    return '"' + re.sub(r"[$%]+(?=\{)", _escape_template_signs, printable) + '"'


def _escape_template_signs(match: re.Match[str]) -> str:
    # Doubling escapes one sign, but HCL misreads a doubled sign that follows another.
    signs = match[0]
    return signs * 2 if len(signs) == 1 else "".join(map(_code_point, signs))


def _code_point(character: str) -> str:
    return f"\\u{ord(character):04x}" if ord(character) <= 0xFFFF else f"\\U{ord(character):08x}"
