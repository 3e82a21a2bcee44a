"""The classes with which a user describes a network."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Protocol, TypeAlias, runtime_checkable


@runtime_checkable
class OutputLike(Protocol):
    """A `pulumi.Output`, which the layout passes along and never looks into."""

    async def is_known(self) -> bool: ...

    def apply(self, func: Callable[[Any], Any]) -> Any: ...


@runtime_checkable
class ResourceLike(Protocol):
    """A `pulumi.Resource`, which a route may depend on."""

    @property
    def urn(self) -> OutputLike: ...


Value: TypeAlias = str | OutputLike | Awaitable[str]
ByZone: TypeAlias = Mapping[str, Value]
# Destinations, or those of each tier, segment, subnet or attachment. "all" stands for every one.
Losses: TypeAlias = Sequence[str] | Mapping[str, Sequence[str]]
# A zone whose value is None is left out.
SomeZones: TypeAlias = Mapping[str, Value | None]


@dataclass(frozen=True)
class Via:
    """A route's target, with options.

    Set `destination` if the destination is an Output. The route's key is then only its name.
    """

    target: Value | SomeZones
    _: KW_ONLY
    destination: Value | None = None
    depends_on: Sequence[Any] | ResourceLike | None = ()


RouteMap: TypeAlias = Mapping[str, Value | SomeZones | Via]


@dataclass(frozen=True, kw_only=True)
class Tier:
    """Subnets that are routed alike, one in each zone.

    `egress` is "internet", "nat" or "none", or else the target of the default route.
    """

    subnets: ByZone
    egress: Value | SomeZones | Via
    routes: RouteMap | None = None
    ipv6: bool | None = None  # unset follows the VPC's
    nat64: bool = False
    propagate_vpn: bool = False
    gateway_endpoints: Mapping[str, Value] | None = None
    tags: Mapping[str, Value] | None = None
    adopt_ids: Value | SomeZones | None = None
    shared_table: bool = False
    previous_name: str | None = None


@dataclass(frozen=True, kw_only=True)
class Vpc:
    """The arguments of `VpcRouting` that decide its layout."""

    vpc_id: Value
    tiers: Mapping[str, Tier]
    internet_gateway_id: Value | None = None
    nat_gateway_ids: Value | ByZone | None = None
    egress_only_gateway_id: Value | None = None
    vpn_gateway_id: Value | None = None
    ipv6: bool = False
    ingress_routes: RouteMap | None = None
    isolate_main_table: bool = False
    tags: Mapping[str, Value] | None = None


@dataclass(frozen=True, kw_only=True)
class Segment:
    """Attachments that share a table. `propagate_from` names the segments that they can reach."""

    attachments: Mapping[str, Value] | None = None
    propagate_from: Sequence[str] | str | None = None
    routes: Mapping[str, Value | Via] | None = None
    static_only: Sequence[str] | str | None = None  # keys of attachments that never propagate
    tags: Mapping[str, Value] | None = None
    adopt_id: Value | None = None
    previous_name: str | None = None
