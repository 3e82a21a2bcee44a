"""All the routing of a VPC or a transit gateway at one moment, whoever made it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from functools import cached_property
from itertools import chain

from routekeeper.model.slots import Slot
from routekeeper.model.tags import Tags
from routekeeper.model.values import BLACKHOLE, is_destination, prefix_of

LOCAL = "local"  # the target of a VPC's own blocks


class Origin(IntEnum):
    """In the order that EC2 prefers routes to one destination."""

    LOCAL = auto()
    STATIC = auto()
    SERVICE = auto()  # a gateway endpoint's, or another AWS service's
    PROPAGATED = auto()


@dataclass(frozen=True, slots=True)
class Route:
    destination: str
    target: str
    origin: Origin = Origin.STATIC
    is_blackhole: bool = False
    also_known_as: str = ""  # the instance behind an interface

    @property
    def is_chosen(self) -> bool:
        """Whether somebody wrote this very route."""
        return self.origin <= Origin.STATIC and self.target != LOCAL

    def leads_to(self, target: str) -> bool:
        return bool(target) and target in (self.target, self.also_known_as)


@dataclass(frozen=True)
class RouteTable:
    id: str
    parent_id: str  # its VPC or transit gateway
    routes: Sequence[Route] = ()
    users: frozenset[str] = frozenset()  # what is associated, and for a main table its VPC
    # What writes its own routes here: VPN gateways, gateway endpoints and attachments.
    sources: frozenset[str] = frozenset()
    tags: Tags = field(default_factory=dict)
    is_default: bool = False  # a transit gateway's, for new attachments
    is_partial: bool = False  # EC2 would not list all of its routes

    @property
    def is_main(self) -> bool:
        return self.parent_id in self.users

    @property
    def is_transit(self) -> bool:
        return prefix_of(self.parent_id) == "tgw"

    @cached_property
    def preferred(self) -> dict[str, Route]:
        """For each destination, the route that carries its traffic."""
        worst_first = sorted(self.routes, key=lambda route: route.origin, reverse=True)
        return {route.destination: route for route in worst_first}


@dataclass(frozen=True)
class Subnet:
    id: str
    vpc_id: str
    zone: str = ""
    blocks: Sequence[str] = ()
    name: str = ""


@dataclass(frozen=True)
class Attachment:
    id: str
    type: str  # EC2's word, such as vpc, vpn or peering
    resource_id: str
    name: str = ""


@dataclass(frozen=True)
class Snapshot:
    tables: Mapping[str, RouteTable] = field(default_factory=dict)
    subnets: Mapping[str, Subnet] = field(default_factory=dict)
    attachments: Mapping[str, Attachment] = field(default_factory=dict)
    # Local and advertised routes that are known, though no table need have them yet.
    latent: Sequence[Route] = ()

    @cached_property
    def associations(self) -> dict[str, RouteTable]:
        return {user: table for table in self.tables.values() for user in table.users}

    @cached_property
    def advertised(self) -> dict[str, list[Route]]:
        """By source. It writes the same routes to every table that has it."""
        found: dict[str, list[Route]] = {}
        for route in dict.fromkeys(self._all_routes()):
            if route.origin > Origin.STATIC:
                found.setdefault(route.target, []).append(route)
        return found

    @cached_property
    def local_blocks(self) -> list[str]:
        return sorted({r.destination for r in self._all_routes() if r.origin is Origin.LOCAL})

    def table_of(self, user: str, parent_id: str) -> RouteTable | None:
        """Its own, or else the main one."""
        return self.associations.get(user) or self.associations.get(parent_id)

    def with_entries(self, parent_id: str, entries: Mapping[Slot, str | None]) -> "Snapshot":
        """After these writes. None empties a slot, and a table that is named appears."""
        moved = {slot.place: target for slot, target in entries.items() if not slot.key}
        written: dict[str, dict[str, str | None]] = {}
        for slot, target in entries.items():
            if slot.key:
                written.setdefault(slot.place, {})[slot.key] = target
        tables, local = {}, [Route(block, LOCAL, Origin.LOCAL) for block in self.local_blocks]
        for table_id in dict.fromkeys([*self.tables, *written, *filter(None, moved.values())]):
            table = self.tables.get(table_id) or RouteTable(table_id, parent_id, local)
            arrivals = {user for user, target in moved.items() if target == table_id}
            table = replace(table, users=table.users.difference(moved) | arrivals)
            tables[table_id] = self._rewritten(table, written.get(table_id, {}))
        return replace(self, tables=tables)

    def _all_routes(self) -> Iterator[Route]:
        return chain(self.latent, *(table.routes for table in self.tables.values()))

    def _rewritten(self, table: RouteTable, written: Mapping[str, str | None]) -> RouteTable:
        sources = {key: target for key, target in written.items() if not is_destination(key)}
        enabled = {source for source, target in sources.items() if target}
        own = {r.destination: r for r in table.routes if r.origin <= Origin.STATIC}
        for key in written.keys() - sources.keys():
            is_local, was = key in self.local_blocks, own.pop(key, None)
            if target := written[key] or (LOCAL if is_local else None):
                origin = Origin.LOCAL if is_local else Origin.STATIC
                new = Route(key, target, origin, is_blackhole=target == BLACKHOLE)
                own[key] = was if was and was.leads_to(target) else new
        kept = [r for r in table.routes if r.origin > Origin.STATIC and r.target not in sources]
        learned = [route for source in sorted(enabled) for route in self.advertised.get(source, ())]
        sources_after = table.sources.difference(sources) | enabled
        return replace(table, routes=[*own.values(), *kept, *learned], sources=sources_after)
