"""Describes all the routing of a VPC or a transit gateway at one moment, whoever made it."""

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
    """Says where a route came from. Of two routes to one destination, EC2 uses the lower origin."""

    LOCAL = auto()
    STATIC = auto()
    SERVICE = auto()  # a gateway endpoint's, or another AWS service's
    PROPAGATED = auto()


@dataclass(frozen=True, slots=True)
class Route:
    """Describes one route in a table."""

    destination: str
    target: str
    origin: Origin = Origin.STATIC
    is_blackhole: bool = False
    also_known_as: str = ""  # the instance behind an interface

    @property
    def is_chosen(self) -> bool:
        """Tell whether somebody wrote this route, as opposed to EC2 or a service adding it."""
        return self.origin <= Origin.STATIC and self.target != LOCAL

    def leads_to(self, target: str) -> bool:
        return bool(target) and target in (self.target, self.also_known_as)


@dataclass(frozen=True)
class RouteTable:
    """Describes a VPC's or a transit gateway's table, with its routes."""

    id: str
    parent_id: str  # its VPC or transit gateway
    routes: Sequence[Route] = ()
    users: frozenset[str] = frozenset()  # what is associated, and for a main table its VPC
    # A source writes its own routes here. It is a VPN gateway, an endpoint or an attachment.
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
        """Return the route that carries the traffic, for each destination."""
        worst_first = sorted(self.routes, key=lambda route: route.origin, reverse=True)
        return {route.destination: route for route in worst_first}


@dataclass(frozen=True)
class Subnet:
    """Describes a subnet."""

    id: str
    vpc_id: str
    zone: str = ""
    blocks: Sequence[str] = ()
    name: str = ""


@dataclass(frozen=True)
class Attachment:
    """Describes a transit gateway's attachment."""

    id: str
    type: str  # EC2's word, such as vpc, vpn or peering
    resource_id: str
    name: str = ""
    created_at: float = 0.0  # by EC2's clock


@dataclass(frozen=True)
class Snapshot:
    """Holds a network's tables, subnets and attachments, each by its ID."""

    tables: Mapping[str, RouteTable] = field(default_factory=dict)
    subnets: Mapping[str, Subnet] = field(default_factory=dict)
    attachments: Mapping[str, Attachment] = field(default_factory=dict)
    # These local and advertised routes are known, though no table need have them yet.
    latent: Sequence[Route] = ()
    # These are the blocks of each prefix list that has been read.
    prefix_lists: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @cached_property
    def associations(self) -> dict[str, RouteTable]:
        """Return the table of everything that is associated with one."""
        return {user: table for table in self.tables.values() for user in table.users}

    @cached_property
    def advertised(self) -> dict[str, list[Route]]:
        """Return the routes of each source, which writes the same ones to all its tables."""
        found: dict[str, list[Route]] = {}
        for route in dict.fromkeys(self._all_routes()):
            if route.origin > Origin.STATIC:
                found.setdefault(route.target, []).append(route)
        return found

    @cached_property
    def local_blocks(self) -> list[str]:
        """Return the VPC's own blocks."""
        return sorted(
            {route.destination for route in self._all_routes() if route.origin is Origin.LOCAL}
        )

    def table_of(self, user: str, parent_id: str) -> RouteTable | None:
        """Return the table that `user` is associated with, or else the VPC's main table."""
        return self.associations.get(user) or self.associations.get(parent_id)

    def with_entries(self, parent_id: str, entries: Mapping[Slot, str | None]) -> "Snapshot":
        """Return the snapshot as it would be after writing these targets to these slots.

        A target of None empties its slot. A table that the snapshot lacks is added to it.
        """
        associations = {slot.place: target for slot, target in entries.items() if not slot.key}
        writes_by_table: dict[str, dict[str, str | None]] = {}
        for slot, target in entries.items():
            if slot.key:
                writes_by_table.setdefault(slot.place, {})[slot.key] = target
        local_routes = [Route(block, LOCAL, Origin.LOCAL) for block in self.local_blocks]
        table_ids = [*self.tables, *writes_by_table, *filter(None, associations.values())]
        arrivals_by_table: dict[str | None, set[str]] = {}
        for user, target in associations.items():
            arrivals_by_table.setdefault(target, set()).add(user)
        tables = {}
        for table_id in dict.fromkeys(table_ids):
            table = self.tables.get(table_id) or RouteTable(table_id, parent_id, local_routes)
            arrivals = arrivals_by_table.get(table_id, set())
            table = replace(table, users=table.users.difference(associations) | arrivals)
            tables[table_id] = self._after_writes(table, writes_by_table.get(table_id, {}))
        return replace(self, tables=tables)

    def _all_routes(self) -> Iterator[Route]:
        return chain(self.latent, *(table.routes for table in self.tables.values()))

    def _after_writes(self, table: RouteTable, writes: Mapping[str, str | None]) -> RouteTable:
        """Apply writes to one table. The key of each is a destination or a source."""
        sources = {key: target for key, target in writes.items() if not is_destination(key)}
        enabled = {source for source, target in sources.items() if target}
        own = {route.destination: route for route in table.routes if route.origin <= Origin.STATIC}
        for destination in writes.keys() - sources.keys():
            previous = own.pop(destination, None)
            if route := self._route_after_write(destination, writes[destination], previous):
                own[destination] = route
        kept = [
            route
            for route in table.routes
            if route.origin > Origin.STATIC and route.target not in sources
        ]
        learned = [route for source in sorted(enabled) for route in self.advertised.get(source, ())]
        sources_after = table.sources.difference(sources) | enabled
        return replace(table, routes=[*own.values(), *kept, *learned], sources=sources_after)

    def _route_after_write(
        self, destination: str, target: str | None, previous: Route | None
    ) -> Route | None:
        is_local = destination in self.local_blocks
        if not target:
            if not is_local:
                return None
            target = LOCAL  # deleting a retargeted local route restores it
        if previous and previous.leads_to(target):
            return previous
        origin = Origin.LOCAL if is_local else Origin.STATIC
        return Route(destination, target, origin, is_blackhole=target == BLACKHOLE)
