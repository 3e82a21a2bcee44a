"""Declares which table a subnet, a gateway or a whole VPC uses."""

import asyncio
from collections.abc import Sequence
from typing import Any, Unpack
from weakref import WeakKeyDictionary, WeakSet

import pulumi
from pulumi import Input, Output, ResourceOptions

from pulumi_routekeeper.resources import engine
from pulumi_routekeeper.resources.arguments import SlotOptions
from pulumi_routekeeper.resources.base import Draft, output
from pulumi_routekeeper.resources.route_table import RouteTable
from pulumi_routekeeper.resources.slot import ComponentAssociation, SlotResource
from routekeeper.ec2.kinds.association import ASSOCIATION
from routekeeper.ec2.kinds.main_association import MAIN_ASSOCIATION

# The associations that each run has declared. Inline programs share a process, but not a loop.
_declared: "WeakKeyDictionary[asyncio.AbstractEventLoop, WeakSet[RouteTableAssociation]]"
_declared = WeakKeyDictionary()


class _Association(SlotResource):
    """Waits for the inline routes of its table."""

    route_table_id = output[str]()
    association_id = output[str]()

    def _complete(self, draft: Draft) -> None:
        super()._complete(draft)
        # Traffic must never land on a table that does not have its routes yet.
        routes: Any = _inline_routes(draft.arguments.get("route_table_id"))
        after = ResourceOptions(depends_on=Output.from_input(routes))
        draft.opts = ResourceOptions.merge(draft.opts, after)


async def _inline_routes(table_id: object) -> Sequence[pulumi.Resource]:
    sources = await table_id.resources() if isinstance(table_id, Output) else ()
    tables = [source for source in sources if isinstance(source, RouteTable)]
    return [child for table in tables for child in await table.children()]


class RouteTableAssociationArguments(SlotOptions, total=False):
    """Lists the keyword arguments of `RouteTableAssociation`."""

    route_table_id: Input[str] | None
    subnet_id: Input[str] | None
    gateway_id: Input[str] | None


class RouteTableAssociation(_Association, module="routekeeper", name="RouteTableAssociation"):
    """Sets a subnet's or a gateway's table. A change of table is one atomic call."""

    _signature = ASSOCIATION

    subnet_id = output[str | None]()
    gateway_id = output[str | None]()

    def __init__(
        self,
        resource_name: str,
        args: object = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[RouteTableAssociationArguments],
    ) -> None:
        self._register_slot(resource_name, args, opts, arguments)

    def _complete(self, draft: Draft) -> None:
        super()._complete(draft)
        _declared.setdefault(asyncio.get_event_loop(), WeakSet()).add(self)


class TierAssociation(
    ComponentAssociation, RouteTableAssociation, module="routekeeper", name="RouteTableAssociation"
):
    """Associates a subnet of a `VpcRouting`."""


class MainRouteTableAssociationArguments(SlotOptions, total=False):
    """Lists the keyword arguments of `MainRouteTableAssociation`."""

    route_table_id: Input[str] | None
    vpc_id: Input[str] | None


class MainRouteTableAssociation(
    _Association, module="routekeeper", name="MainRouteTableAssociation"
):
    """Sets a VPC's main table. Deleting this restores the one that it had before."""

    _signature = MAIN_ASSOCIATION

    vpc_id = output[str]()
    original_route_table_id = output[str]()

    def __init__(
        self,
        resource_name: str,
        args: object = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[MainRouteTableAssociationArguments],
    ) -> None:
        self._register_slot(resource_name, args, opts, arguments)

    def _complete(self, draft: Draft) -> None:
        super()._complete(draft)
        # A subnet uses the old main table until it has its own. An association that is declared
        # later may depend on this one, so to wait for that could hang the run.
        if engine.is_writing():
            failed: Any = _failed(list(_declared.get(asyncio.get_event_loop(), ())))
            after = ResourceOptions(depends_on=Output.from_input(failed))
            draft.opts = ResourceOptions.merge(draft.opts, after)


async def _failed(associations: Sequence[RouteTableAssociation]) -> list[pulumi.Resource]:
    """Wait for `associations`, and return those that were not made.

    The others are no dependency, so a preview and an update agree on dependencies.
    """
    made = (each for each in associations if each.is_registered)
    return [each for each in made if not await each.state.is_known()]
