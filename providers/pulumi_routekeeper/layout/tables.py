"""The layout of a component: its tables, with the routes and the associations of each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pulumi_routekeeper.layout.arguments import is_deferred
from pulumi_routekeeper.layout.routes import RouteLayout
from pulumi_routekeeper.layout.spec import Value
from routekeeper.model import values

# A path says where something is in a layout. The names of children are built from paths.
#   A table:                  (tier, zone), (tier, SHARED), (segment,), MAIN or INGRESS
#   What a table serves:      (tier, zone), (segment, key), MAIN or INGRESS
#   A source of routes:       (endpoint's key,), (segment, key) or VPN
Path = tuple[str, ...]

MAIN: Path = ("main",)
INGRESS: Path = ("ingress",)
VPN: Path = ()
SHARED = "shared"


@dataclass(frozen=True)
class TableLayout:
    """One route table that a component declares, with all that belongs to the table."""

    path: Path
    # The subnets or attachments to associate. MAIN has the VPC, and INGRESS the internet gateway.
    serves: Mapping[Path, Value]
    tags: Mapping[str, Value]
    routes: Sequence[RouteLayout] = ()
    # The endpoints, VPN gateway or attachments that put their own routes into the table.
    sources: Mapping[Path, Value] = field(default_factory=dict)
    adopt_id: Value | None = None
    is_public: bool = False  # whether its default route leads to the internet gateway
    previous_name: str | None = None  # of its tier or segment


@dataclass(frozen=True)
class Layout:
    """All the tables that a component declares in one VPC or transit gateway."""

    parent_id: Value  # the VPC or the transit gateway
    tables: Sequence[TableLayout]
    nat_gateways: frozenset[Value] = frozenset()
    is_transit: bool = False

    def is_nat(self, target: Value) -> bool:
        """Tell whether `target` is a NAT gateway. An Output is one only if it was listed as one."""
        if isinstance(target, str):
            return values.prefix_of(target) == "nat"
        return target in self.nat_gateways

    def members(self) -> Iterator[tuple[Path, Value]]:
        """Yield each subnet of a tier, or each attachment of a segment, with its path."""
        for table in self.tables:
            for path, member in table.serves.items():
                if path not in (MAIN, INGRESS):
                    yield path, member

    def outputs(self) -> list[Value]:
        """Return each Output that bears on routing, once. Tags do not."""
        given: list[Value | None] = [self.parent_id]
        for table in self.tables:
            given += [*table.serves.values(), *table.sources.values(), table.adopt_id]
            for route in table.routes:
                given += [route.destination, route.target]
        return list(dict.fromkeys(each for each in given if each is not None and is_deferred(each)))
