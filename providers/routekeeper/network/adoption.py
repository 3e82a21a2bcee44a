"""What code must declare to take on a network's routing as it is, in no particular language."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from unicodedata import is_normalized

from routekeeper.model.snapshot import Attachment, Origin, RouteTable, Snapshot, Subnet
from routekeeper.model.tags import OWNER_TAG, IgnoredTags, parse_tags
from routekeeper.model.values import BLACKHOLE, prefix_of
from routekeeper.network.prefixes import in_order

_LONGEST_NAME = 60
_ATTACHMENT = "transit_gateway_attachment_id"


@dataclass(frozen=True)
class Item:
    """One resource."""

    type: str  # as Terraform names it, without the provider
    name: str  # lowercase words joined by "_", and used once in the type
    arguments: "Mapping[str, Argument]"  # an Item stands for its ID
    comments: Sequence[str] = ()
    import_id: str = ""
    after: Sequence["Item"] = ()
    is_permanent: bool = False  # a main or a default table, which EC2 will not delete

    @property
    def is_table(self) -> bool:
        return self.type.endswith("route_table")


Argument = str | bool | Mapping[str, str] | Item


@dataclass
class Adoption:
    parent_id: str
    region: str
    items: list[Item] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # of what it leaves out, or may fight over


def adoption(snapshot: Snapshot, parent_id: str, region: str) -> Adoption:
    found, drafter = Adoption(parent_id, region), _Drafter(snapshot)
    for table in sorted(snapshot.tables.values(), key=lambda t: (t.tags.get("Name", ""), t.id)):
        warnings = list(_warnings(table))
        found.items += drafter.items(table, warnings)
        found.warnings += warnings
    return found


class _Drafter:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._taken: dict[str, set[str]] = defaultdict(set)

    def items(self, table: RouteTable, warnings: Sequence[str]) -> Iterator[Item]:
        kind = "transit_gateway_" if table.is_transit else ""
        unnamed = "main" if table.is_main else "default" if table.is_default else ""
        name = self._name("table", table.tags.get("Name", unnamed), table.id)
        comments, own = [*self._remarks(table), *warnings], None
        if not _obstacle_in_tags(table):
            arguments: dict[str, Argument] = {
                "transit_gateway_id" if kind else "vpc_id": table.parent_id
            }
            arguments |= {"tags": tags} if (tags := _own_tags(table)) else {}
            is_permanent = table.is_main or table.is_default
            own = Item(f"{kind}route_table", name, arguments, comments, table.id, (), is_permanent)
            yield own
        in_table: dict[str, Argument] = {f"{kind}route_table_id": own or table.id}
        routes = {"routes": _routes(table)}
        filling = [Item(f"{kind}routes", name, in_table | routes, () if own else comments)]
        filling += (self._source(table, name, each, in_table) for each in sorted(table.sources))
        yield from filling
        for user in sorted(table.users):
            if prefix_of(user) in ("subnet", "igw", "vgw", "tgw-attach"):
                yield self._association(table, user, in_table, filling[:1])

    def _source(
        self, table: RouteTable, table_name: str, source: str, in_table: dict[str, Argument]
    ) -> Item:
        type_, argument, import_id = {
            "vgw": ("vpn_gateway_route_propagation", "vpn_gateway_id", f"{source}_{table.id}"),
            "vpce": (
                "vpc_endpoint_route_table_association",
                "vpc_endpoint_id",
                f"{source}/{table.id}",
            ),
            "tgw-attach": (
                "transit_gateway_route_table_propagation",
                _ATTACHMENT,
                f"{table.id}_{source}",
            ),
        }[prefix_of(source)]
        name = self._name(type_, f"{table_name} from {self._label(source) or source}", source)
        return Item(type_, name, in_table | {argument: source}, import_id=import_id)

    def _association(
        self, table: RouteTable, user: str, in_table: dict[str, Argument], routes: Sequence[Item]
    ) -> Item:
        type_, import_id = "route_table_association", f"{user}/{table.id}"
        argument = "subnet_id" if prefix_of(user) == "subnet" else "gateway_id"
        if table.is_transit:
            type_, argument, import_id = (
                f"transit_gateway_{type_}",
                _ATTACHMENT,
                f"{table.id}_{user}",
            )
        name = self._name(type_, self._label(user), user)
        return Item(
            type_, name, {argument: user, **in_table}, [self._about(user)], import_id, routes
        )

    def _remarks(self, table: RouteTable) -> Iterator[str]:
        snapshot = self._snapshot
        if table.is_main:
            yield "The main table. It stays so, and serves each subnet that has no association."
            for subnet_id in sorted(snapshot.subnets.keys() - snapshot.associations.keys()):
                yield f"Used so by {subnet_id}: {self._about(subnet_id)}"
        if table.is_default:
            yield "A default table. It stays so, and new attachments may arrive in it."
        for route in table.routes:
            if route.origin is Origin.SERVICE and route.target not in table.sources:
                yield f"A service manages this: {route.destination} -> {route.target}"

    def _label(self, identifier: str) -> str:
        found = self._snapshot.subnets.get(identifier) or self._snapshot.attachments.get(identifier)
        return found.name if found else ""

    def _about(self, user: str) -> str:
        match self._snapshot.subnets.get(user) or self._snapshot.attachments.get(user):
            case Subnet(name=name, blocks=blocks, zone=zone):
                return ", ".join(filter(None, [name, *blocks, zone]))
            case Attachment(name=name, type=type_, resource_id=resource_id):
                return ", ".join(filter(None, [name, type_, resource_id]))
        return "Inbound traffic" if prefix_of(user).endswith("gw") else ""

    def _name(self, among: str, label: str, identifier: str) -> str:
        words = "_".join(re.findall("[a-z0-9]+", label.lower()))[:_LONGEST_NAME].strip("_")
        plain_id = identifier.replace("-", "_")
        name = f"{plain_id.rpartition('_')[0]}_{words}" if words[:1].isdigit() else words
        while not name or name in self._taken[among]:
            name = f"{name}_{plain_id}".lstrip("_")
        self._taken[among].add(name)
        return name


def _routes(table: RouteTable) -> dict[str, str]:
    """EC2 refuses a route to a target that is gone, even one that it already has."""
    live = (
        r for r in table.routes if r.is_chosen and (r.target == BLACKHOLE or not r.is_blackhole)
    )
    return {r.destination: r.target for r in sorted(live, key=lambda r: in_order(r.destination))}


def _own_tags(table: RouteTable) -> dict[str, str]:
    return dict(sorted(IgnoredTags().removed_from(table.tags).items()))


def _obstacle_in_tags(table: RouteTable) -> str:
    """A table's resource sets all its tags, so it takes all or none."""
    try:
        tags = parse_tags(_own_tags(table))
    except ValueError as error:
        return str(error)
    if all(is_normalized("NFC", text) for pair in tags.items() for text in pair):
        return ""
    return "one has a decomposed accent, which editors and Terraform respell"


def _warnings(table: RouteTable) -> Iterator[str]:
    if obstacle := _obstacle_in_tags(table):
        yield f"{table.id} is used by its ID, and its tags are not managed: {obstacle}."
    if OWNER_TAG in table.tags:
        yield f"{table.id} has Routekeeper's tag. Make sure that no other state still holds it."
    if "aws:cloudformation:stack-id" in table.tags:
        yield f"{table.id} is CloudFormation's. Remove it from that stack first, retaining it."
    if table.is_partial:
        yield f"EC2 did not list all the routes of {table.id}. The rest stay, undeclared."
    for route in table.routes:
        if route.is_chosen and route.is_blackhole and route.target != BLACKHOLE:
            yield (
                f"{route.destination} -> {route.target} in {table.id} is a blackhole, and is not "
                "declared. Delete it, or repair it and add it."
            )
