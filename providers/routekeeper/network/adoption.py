"""What code must declare to take on a VPC's routing as it is, in no particular language."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from unicodedata import is_normalized

from routekeeper.model.snapshot import LOCAL, Origin, Route, RouteTable, Snapshot, Subnet
from routekeeper.model.tags import OWNER_TAG, IgnoredTags, Tags, parse_tags
from routekeeper.model.values import prefix_of
from routekeeper.network.prefixes import in_order

_LONGEST_NAME = 40


@dataclass(frozen=True)
class AdoptedUser:
    name: str
    argument: str  # subnet_id or gateway_id
    id: str
    remark: str


@dataclass(frozen=True)
class AdoptedTable:
    name: str  # lowercase words joined by "_", and used once in the VPC
    id: str
    tags: Tags | None  # None if the table itself is left unmanaged
    routes: Mapping[str, str]
    propagating: Sequence[str]
    users: Sequence[AdoptedUser]
    remarks: Sequence[str]
    warnings: Sequence[str]  # of what the code leaves out, or may fight over


@dataclass(frozen=True)
class Adoption:
    vpc_id: str
    region: str
    tables: Sequence[AdoptedTable]


def adoption(snapshot: Snapshot, vpc_id: str, region: str) -> Adoption:
    table_names, user_names = set[str](), set[str]()

    def user(identifier: str) -> AdoptedUser:
        if prefix_of(identifier) != "subnet":
            return AdoptedUser(
                _name("", identifier, user_names), "gateway_id", identifier, "Inbound traffic"
            )
        subnet = snapshot.subnets.get(identifier, Subnet(identifier, vpc_id))
        name = _name(subnet.name, identifier, user_names)
        return AdoptedUser(name, "subnet_id", identifier, _about(subnet))

    tables = []
    for table in sorted(snapshot.tables.values(), key=lambda t: (t.tags.get("Name", ""), t.id)):
        name = _name(table.tags.get("Name", "main" if table.is_main else ""), table.id, table_names)
        tags, obstacle = _declarable_tags(table)
        ours = (each for each in table.users if prefix_of(each) in ("subnet", "igw", "vgw"))
        routes = sorted(table.routes, key=lambda route: in_order(route.destination))
        tables.append(
            AdoptedTable(
                name,
                table.id,
                tags,
                {each.destination: each.target for each in routes if _is_declarable(each)},
                sorted(table.propagating),
                [user(each) for each in sorted(ours)],
                [*_as_main(snapshot, table), *filter(None, map(_remark, routes))],
                [*filter(None, [obstacle, _rival(table), *(_dead(table, r) for r in routes)])],
            )
        )
    return Adoption(vpc_id, region, tables)


def _name(tag: str, identifier: str, taken: set[str]) -> str:
    words = "_".join(re.findall("[a-z0-9]+", tag.lower()))[:_LONGEST_NAME].strip("_")
    name = f"{prefix_of(identifier)}_{words}" if words[:1].isdigit() else words
    if not name or name in taken:
        name = f"{name}_{identifier}".replace("-", "_").lstrip("_")
    taken.add(name)
    return name


def _is_declarable(route: Route) -> bool:
    return route.origin is Origin.STATIC and not route.is_blackhole


def _declarable_tags(table: RouteTable) -> tuple[Tags | None, str]:
    """Or else why there are none. A table's resource sets all its tags, so it takes all or none."""
    tags = dict(sorted(IgnoredTags().removed_from(table.tags).items()))
    try:
        parse_tags(tags)
        if not all(is_normalized("NFC", text) for pair in tags.items() for text in pair):
            raise ValueError("Terraform would respell an accent in one")
    except ValueError as error:
        left = "its tags and propagations are" if table.propagating else "its tags are"
        return None, f"{table.id} is used by its ID, and {left} not managed: {error}."
    return tags, ""


def _as_main(snapshot: Snapshot, table: RouteTable) -> list[str]:
    if not table.is_main:
        return []
    implicit = [each for each in snapshot.subnets.values() if each.id not in snapshot.associations]
    return [
        "The main table. It stays so, and serves each subnet that has no association.",
        *(f"Used so by {each.id}: {_about(each)}" for each in sorted(implicit, key=_about)),
    ]


def _about(subnet: Subnet) -> str:
    return ", ".join(filter(None, [subnet.name, *subnet.blocks, subnet.zone]))


def _remark(route: Route) -> str:
    way = f"{route.destination} -> {route.target}"
    if route.origin is Origin.SERVICE:
        return f"Not declared, as an endpoint or a service manages it: {way}"
    if route.origin is Origin.LOCAL and route.target != LOCAL:
        return f"Not declared, as it is the VPC's local route: {way}"
    return ""


def _dead(table: RouteTable, route: Route) -> str:
    """EC2 refuses a route to a target that is gone, even one that it already has."""
    if route.origin is not Origin.STATIC or not route.is_blackhole:
        return ""
    return (
        f"{route.destination} -> {route.target} in {table.id} is a blackhole, and is not declared. "
        "Delete it, or repair it and add it."
    )


def _rival(table: RouteTable) -> str:
    if OWNER_TAG in table.tags:
        return f"{table.id} has Routekeeper's tag. Make sure that no other state still holds it."
    if "aws:cloudformation:stack-id" in table.tags:
        return f"{table.id} is CloudFormation's. Remove it from that stack first, retaining it."
    return ""
