"""One route of a pack, as the resource that it would be by itself. The engine never hears of it.

So `component.routes[...]` has the same outputs, and serves in `depends_on`, packed or not.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import pulumi
from pulumi import Output

from pulumi_routekeeper.plugin import pack_state, state
from pulumi_routekeeper.plugin.pack_state import VPC_PACK, PackForm, Way
from pulumi_routekeeper.plugin.state import METADATA, Props
from pulumi_routekeeper.resources.routes import Route, TransitGatewayRoute
from pulumi_routekeeper.resources.slot import SlotResource
from pulumi_routekeeper.resources.transit import TransitGatewayPrefixListReference
from routekeeper.model.values import BLACKHOLE, is_prefix_list


class Contents:
    """A pack's state, read once for all its routes."""

    def __init__(self, props: Props) -> None:
        self._props, self._ways = props, {way.key: way for way in pack_state.ways(props)}
        stored = () if state.is_mocked(props) else pack_state.records_of(props)
        self._records = {record.slot.key: record for record in stored}

    def of(self, key: str) -> object:
        way = self._ways.get(key)
        if way and state.is_mocked(self._props):
            return _as_declared(self._props, way)
        # A run that leaves the pack out gives what state has, which may be without this route.
        record = way and self._records.get(way.destination)
        return pack_state.as_single(self._props, record) if record else pulumi.UNKNOWN


def _as_declared(pack: Props, way: Way) -> Props:
    """Mocks give a resource its inputs back, and make up IDs of any form."""
    if pack[METADATA]["kind"] == VPC_PACK.kind:
        route = {"destination": way.destination, "target": way.target}
    else:
        key = "prefixListId" if is_prefix_list(way.destination) else "destinationCidrBlock"
        target = {"transitGatewayAttachmentId": way.target}
        route = {key: way.destination} | ({BLACKHOLE: True} if way.target == BLACKHOLE else target)
    table_id = pack[pack_state.table_property(pack)]
    return pack | route | {"id": f"{table_id}_{way.destination}", METADATA: {}}


LazyContents = Callable[[], Output[Contents]]


class _InPack(SlotResource):
    def __init__(
        self, key: str, seal: pulumi.Resource, contents: LazyContents, ignores_target: bool
    ) -> None:
        self._key, self._seal, self._contents = key, seal, contents
        self._ignores_target = ignores_target
        self._outputs = {}

    def __getattr__(self, name: str) -> Any:
        """Whatever Pulumi asks of it as a dependency or a parent, the seal answers."""
        return getattr(self._seal, name)

    @property
    def urn(self) -> Output[str]:
        return self._seal.urn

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
    pass


class _TransitRoute(_InPack, TransitGatewayRoute):
    pass


class _Reference(_InPack, TransitGatewayPrefixListReference):
    pass


def packed_route(
    form: PackForm, way: Way, seal: pulumi.Resource, contents: LazyContents, is_ignoring: bool
) -> SlotResource:
    is_list = isinstance(way.destination, str) and is_prefix_list(way.destination)
    kind = _Route if form is VPC_PACK else _Reference if is_list else _TransitRoute
    return kind(way.key, seal, contents, is_ignoring)
