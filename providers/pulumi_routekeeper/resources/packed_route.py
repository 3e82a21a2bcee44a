"""Gives each route of a pack a stand-in resource, which the engine never hears of.

So `component.routes[...]` has the same outputs, and serves in `depends_on`, packed or not.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import pulumi
from pulumi import Output

from pulumi_routekeeper.plugin import pack_state, state
from pulumi_routekeeper.plugin.pack_state import VPC_PACK, DeclaredRoute, PackKind
from pulumi_routekeeper.plugin.state import METADATA, Props
from pulumi_routekeeper.resources.routes import Route, TransitGatewayRoute
from pulumi_routekeeper.resources.slot import SlotResource
from pulumi_routekeeper.resources.transit import TransitGatewayPrefixListReference
from routekeeper.model.values import BLACKHOLE, is_prefix_list


class PackContents:
    """Holds a pack's state, read once for all its routes."""

    def __init__(self, props: Props) -> None:
        self._props, self._declared = (
            props,
            {declared.key: declared for declared in pack_state.declared_routes(props)},
        )
        stored = () if state.is_mocked(props) else pack_state.records_of(props)
        self._records = {record.slot.key: record for record in stored}

    def of(self, key: str) -> object:
        """Return the outputs that the route under `key` would have as a resource of its own."""
        declared = self._declared.get(key)
        if declared and state.is_mocked(self._props):
            return _as_declared(self._props, declared)
        # A run that leaves the pack out gives what state has, which may be without this route.
        record = declared and self._records.get(declared.destination)
        return pack_state.as_single(self._props, record) if record else pulumi.UNKNOWN


def _as_declared(pack: Props, declared: DeclaredRoute) -> Props:
    """Return a route's outputs under mocks, which give inputs back and make up IDs of any form."""
    if pack[METADATA]["kind"] == VPC_PACK.name:
        route = {"destination": declared.destination, "target": declared.target}
    else:
        key = "prefixListId" if is_prefix_list(declared.destination) else "destinationCidrBlock"
        target = {"transitGatewayAttachmentId": declared.target}
        route = {key: declared.destination} | (
            {BLACKHOLE: True} if declared.target == BLACKHOLE else target
        )
    table_id = pack[pack_state.table_property(pack)]
    return pack | route | {"id": f"{table_id}_{declared.destination}", METADATA: {}}


LazyContents = Callable[[], Output[PackContents]]


class _InPack(SlotResource):
    """Stands in for one route, with outputs that come from its pack."""

    def __init__(
        self, key: str, marker: pulumi.Resource, contents: LazyContents, ignores_target: bool
    ) -> None:
        self._key, self._marker, self._contents = key, marker, contents
        self._ignores_target = ignores_target
        self._outputs = {}

    def __getattr__(self, name: str) -> Any:
        """Let the marker answer whatever Pulumi asks of a dependency or a parent."""
        return getattr(self._marker, name)

    @property
    def urn(self) -> Output[str]:
        return self._marker.urn

    @property
    def id(self) -> Output[str]:
        return self.props.apply(lambda props: props["id"])

    def implied(self, props: Props) -> Mapping[str, Any]:
        return {**super().implied(props), "adopted": props.get("adopted")}

    @cached_property
    def _props(self) -> Output[Props]:
        found: Output[Any] = self._contents().apply(lambda pack: pack.of(self._key))
        return found


class _Route(_InPack, Route):
    """Stands in for a VPC's route."""


class _TransitRoute(_InPack, TransitGatewayRoute):
    """Stands in for a transit gateway's route."""


class _Reference(_InPack, TransitGatewayPrefixListReference):
    """Stands in for a prefix list reference."""


def packed_route(
    kind: PackKind,
    declared: DeclaredRoute,
    marker: pulumi.Resource,
    contents: LazyContents,
    is_ignoring: bool,
) -> SlotResource:
    is_list = isinstance(declared.destination, str) and is_prefix_list(declared.destination)
    stand_in = _Route if kind is VPC_PACK else _Reference if is_list else _TransitRoute
    return stand_in(declared.key, marker, contents, is_ignoring)
