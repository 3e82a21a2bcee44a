"""All the routing of some network at one moment, whoever made it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from functools import cached_property

from routekeeper.model.slots import Slot
from routekeeper.model.tags import Tags
from routekeeper.model.values import prefix_of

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

    def leads_to(self, target: str) -> bool:
        return bool(target) and target in (self.target, self.also_known_as)


@dataclass(frozen=True)
class RouteTable:
    id: str
    vpc_id: str = ""  # empty for a transit gateway's
    routes: Sequence[Route] = ()
    users: frozenset[str] = frozenset()  # subnets and gateways, and for the main table its VPC
    propagating: frozenset[str] = frozenset()
    tags: Tags = field(default_factory=dict)
    is_partial: bool = False  # EC2 would not list all of its routes

    @property
    def is_main(self) -> bool:
        return self.vpc_id in self.users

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
class Snapshot:
    tables: Mapping[str, RouteTable] = field(default_factory=dict)
    subnets: Mapping[str, Subnet] = field(default_factory=dict)
    prefix_lists: Mapping[str, Sequence[str]] = field(default_factory=dict)  # their blocks
    homes: Mapping[str, str] = field(default_factory=dict)  # a NAT gateway's or firewall's subnet

    @cached_property
    def associations(self) -> dict[str, RouteTable]:
        return {user: table for table in self.tables.values() for user in table.users}

    def table_of(self, subnet_id: str, vpc_id: str) -> RouteTable | None:
        """Its own, or else the main one."""
        return self.associations.get(subnet_id) or self.associations.get(vpc_id)

    def with_entries(self, vpc_id: str, entries: Mapping[Slot, str | None]) -> "Snapshot":
        """One VPC after these writes. None empties a slot, and a table that is named appears."""
        moved = {slot.place: target for slot, target in entries.items() if not slot.key}
        written: dict[str, dict[str, str | None]] = {}
        for slot, target in entries.items():
            if slot.key:
                written.setdefault(slot.place, {})[slot.key] = target
        tables = {}
        for table_id in dict.fromkeys([*self.tables, *written, *filter(None, moved.values())]):
            table = self.tables.get(table_id) or RouteTable(table_id, vpc_id, self._local_routes)
            arrivals = {user for user, target in moved.items() if target == table_id}
            table = replace(table, users=table.users.difference(moved) | arrivals)
            tables[table_id] = self._rewritten(table, written.get(table_id, {}))
        return replace(self, tables=tables)

    def _rewritten(self, table: RouteTable, written: Mapping[str, str | None]) -> RouteTable:
        gateways = {key: target for key, target in written.items() if prefix_of(key) == "vgw"}
        enabled = {gateway for gateway, target in gateways.items() if target}

        def stays(route: Route) -> bool:
            if route.origin is Origin.PROPAGATED:
                return route.target not in gateways
            unchanged = route.leads_to(written.get(route.destination, route.target) or "")
            return unchanged or route.origin is not Origin.STATIC

        routes = [
            *(Route(key, to) for key, to in written.items() if to and key not in gateways),
            *filter(stays, table.routes),
            # A gateway advertises the same routes to every table that listens.
            *(route for route in self._propagated_routes if route.target in enabled),
        ]
        once = {(route.destination, route.origin): route for route in routes}
        propagating = table.propagating.difference(gateways) | enabled
        return replace(table, routes=list(once.values()), propagating=propagating)

    @cached_property
    def _local_routes(self) -> list[Route]:
        blocks = {route.destination for route in self._routes_from(Origin.LOCAL)}
        return [Route(block, LOCAL, Origin.LOCAL) for block in sorted(blocks)]

    @cached_property
    def _propagated_routes(self) -> list[Route]:
        return self._routes_from(Origin.PROPAGATED)

    def _routes_from(self, origin: Origin) -> list[Route]:
        routes = (route for table in self.tables.values() for route in table.routes)
        return list(dict.fromkeys(route for route in routes if route.origin is origin))
