"""A layout: the tables that a component asks for, and what each holds and serves."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pulumi_routekeeper.layout.arguments import is_deferred
from pulumi_routekeeper.layout.routes import RouteLayout
from pulumi_routekeeper.layout.spec import Value
from routekeeper.model import values

# A table's: (tier, zone), (tier, SHARED), MAIN, INGRESS or (segment,). A user's: its table's, or
# (tier, zone) or (segment, key). A source's: VPN, (an endpoint's key,) or (segment, key).
Path = tuple[str, ...]

MAIN, INGRESS, SHARED = ("main",), ("ingress",), "shared"
VPN: Path = ()


@dataclass(frozen=True)
class TableLayout:
    path: Path
    serves: Mapping[Path, Value]  # subnets or attachments, or the VPC, or the internet gateway
    tags: Mapping[str, Value]
    routes: Sequence[RouteLayout] = ()
    sources: Mapping[Path, Value] = field(default_factory=dict)  # these write their own routes
    adopt_id: Value | None = None
    is_public: bool = False  # it leaves by the internet gateway, so NAT gateways may live here
    previous_name: str | None = None  # of its tier or segment


@dataclass(frozen=True)
class Layout:
    parent_id: Value  # the VPC or the transit gateway
    tables: Sequence[TableLayout]
    nat_gateways: frozenset[Value] = frozenset()
    is_transit: bool = False

    def is_nat(self, target: Value) -> bool:
        if isinstance(target, str):
            return values.prefix_of(target) == "nat"
        return target in self.nat_gateways

    def members(self) -> Iterator[tuple[Path, Value]]:
        """The subnets of its tiers, or the attachments of its segments."""
        return (each for t in self.tables for each in t.serves.items() if len(each[0]) == 2)

    def deferred(self) -> list[Value]:
        """The Outputs that say what it routes where."""
        given: list[Value | None] = [self.parent_id]
        for table in self.tables:
            given += [*table.serves.values(), *table.sources.values(), table.adopt_id]
            given += [each for route in table.routes for each in (route.destination, route.target)]
        return list(dict.fromkeys(v for v in given if v is not None and is_deferred(v)))
