"""A route table. Its inline routes and propagations are children, each a slot of its own."""

from asyncio import ensure_future
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Unpack

import pulumi
from pulumi import Input, Output, ResourceOptions

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.config import read_default_tags
from pulumi_routekeeper.plugin.state import Props, all_tags
from pulumi_routekeeper.resources import options
from pulumi_routekeeper.resources.base import (
    Resource,
    SlotOptions,
    SlotResource,
    fields_of,
    gather,
    has_fields,
    output,
)
from pulumi_routekeeper.resources.routes import Route
from routekeeper.ec2.connection import partition_of
from routekeeper.ec2.kinds.propagation import PROPAGATION
from routekeeper.ec2.kinds.route import INLINE_ROUTE_NAMES, ROUTE
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.tables import TABLE

_FOR_CHILDREN = ("routes", "propagating_vgws", "on_conflict")
Sources = tuple[Output[Any], ...]


class RouteTableArguments(SlotOptions, total=False):
    vpc_id: Input[str] | None
    tags: Input[Mapping[str, Input[str]]] | None
    routes: Input[Sequence[Any]] | None
    propagating_vgws: Input[Sequence[Input[str]]] | None
    adopt_id: Input[str] | None


class Propagation(SlotResource, module="routekeeper", name="Propagation"):
    _form = PROPAGATION


class RouteTable(Resource, module="routekeeper", name="RouteTable"):
    """A table that manages the routes it lists, and never touches any other."""

    _aws_type = "aws:ec2/routeTable:RouteTable"

    vpc_id = output[str]()
    arn = output[str]()
    owner_id = output[str]()
    tags = output[Mapping[str, str]]()
    tags_all = output[Mapping[str, str]]()
    adopt_id = output[str | None]()

    def __init__(
        self,
        resource_name: str,
        args: object = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[RouteTableArguments],
    ) -> None:
        names = tuple(RouteTableArguments.__annotations__)
        self._label = f"RouteTable {resource_name!r}"
        given, opts = gather(self._label, args, opts, arguments, names)
        for name in ("routes", "propagating_vgws"):
            if not isinstance(given.get(name, []), list | tuple | set | Output | Awaitable):
                raise RoutekeeperError(f"{self._label}: {name} takes a list. Put it in [ ].")
        own = {name: value for name, value in given.items() if name not in _FOR_CHILDREN}
        ours = {"kind": TABLE, "defaultTags": _default_tags()}
        super().__init__(resource_name, own, opts, names, ours)

        self._shared: Props = {k: v for k, v in given.items() if k in SlotOptions.__annotations__}
        self._child_opts = ResourceOptions(
            parent=self,
            custom_timeouts=opts.custom_timeouts,
            # They go with the table, or stay with it if it is retained or cannot be deleted.
            deleted_with=self,
            retain_on_delete=False,
        )
        self._ignores_routes = "routes" in options.stored_paths(opts.ignore_changes, names)
        self._routes: dict[str, Route] = {}
        self._propagations: dict[str, Propagation] = {}
        self._declared = Output.all(
            _for_each(given.get("routes", ()), self._add_route),
            _for_each(given.get("propagating_vgws", ()), self._add_propagation),
        )
        are_known: Output[bool] = Output.from_input(ensure_future(self._declared.is_known()))
        are_known.apply(self._guard_children)

    @property
    def routes(self) -> Output[list[dict[str, Any]]]:
        """The inline routes, with the keys that `routes=` takes."""
        return self._declared.apply(lambda _: Output.all(*map(_inline, self._routes.values())))

    @property
    def propagating_vgws(self) -> Output[list[str]]:
        return self._declared.apply(lambda _: list(self._propagations))

    async def children(self) -> list[SlotResource]:
        """Once all are declared: one whose name is an output is declared when that resolves."""
        await self._declared.future()
        return [*self._routes.values(), *self._propagations.values()]

    def implied(self, props: Props) -> Mapping[str, Any]:
        known = super().implied(props)
        region, owner = known["region"], known["owner_id"]
        arn = f"arn:{partition_of(region)}:ec2:{region}:{owner}:route-table/{props['id']}"
        return {**known, "arn": arn, "tags": {}, "tags_all": all_tags(props)}

    def _guard_children(self, are_known: bool) -> None:
        """The engine deletes a child that was not declared, unless the program fails."""
        if are_known:
            return
        unknown = f"{self._label}: some routes or propagating_vgws are not known"
        if not pulumi.runtime.is_dry_run():
            raise pulumi.RunError(f"{unknown}, as what they come from failed or was left out.")
        pulumi.log.info(f"{unknown} yet. The preview omits them, or wrongly shows them as deleted.")

    def _add_route(self, inline: object, sources: Sources) -> object:
        if not has_fields(inline):
            raise RoutekeeperError(
                f'{self._label}: a route looks like {{"cidr_block": ..., "gateway_id": ...}}.'
            )
        route = {INLINE_ROUTE_NAMES.get(k, k): v for k, v in fields_of(inline).items()}

        def declare(destinations: list[object]) -> None:
            key = next((each for each in destinations if not values.is_unset(each)), "route")
            name = child_name(self.pulumi_resource_name, str(key))
            if name in self._routes:
                raise RoutekeeperError(f"{self._label}: routes has {key} twice. Keep one.")
            ignoring = ResourceOptions(ignore_changes=["target"] if self._ignores_routes else None)
            given = {k: _from(sources, v) for k, v in route.items() if not values.is_unset(v)}
            arguments = given | self._shared | {"route_table_id": self.id}
            self._routes[name] = Route(name, arguments, self._child_opts.merge(ignoring))

        return Output.all(*(route.get(name) for name in ROUTE.keys)).apply(declare)

    def _add_propagation(self, gateway_id: object, sources: Sources) -> None:
        gateway = str(gateway_id).strip().lower()
        if not values.is_unset(gateway_id) and gateway not in self._propagations:
            pair = {"route_table_id": self.id, "gateway_id": _from(sources, gateway)}
            arguments = self._shared | pair
            name = child_name(self.pulumi_resource_name, gateway)
            self._propagations[gateway] = Propagation(name, None, self._child_opts, arguments)


def child_name(parent: str, key: str) -> str:
    """Permanent, as names are stored. Colons go, since "::" separates the parts of a URN."""
    with suppress(ValueError):
        key = values.destination(key)
    return f"{parent}-{key.strip().replace(':', '_')}"


def _for_each(items: Any, then: Callable[[Any, Sources], object]) -> object:
    """Resolve the list and its items, but no deeper: an unknown target must not hide its route."""

    def when_known(value: Any, sources: Sources, use: Callable[[Any, Sources], object]) -> object:
        if not isinstance(value, Output | Awaitable):
            return use(value, sources)
        source = Output.from_input(value)
        return source.apply(lambda known: use(known, (*sources, source)))

    def for_each(known: Any, sources: Sources) -> object:
        return Output.all(*(when_known(each, sources, then) for each in known or ()))

    return when_known(items, (), for_each)


def _from(sources: Sources, value: object) -> object:
    """`value` with the dependencies and the secrecy of the outputs that it came out of."""
    return Output.all(*sources).apply(lambda _: value) if sources else value


def _inline(route: Route) -> Output[dict[str, Any]]:
    inline_names = {name: inline for inline, name in INLINE_ROUTE_NAMES.items()}

    def describe(props: Props) -> dict[str, Any]:
        record = state.load_record(props)
        name = values.destination_argument(record.slot.key)
        return {
            inline_names.get(name, name): record.slot.key,
            values.target_argument(record.target): record.target,
        }

    return route.props.apply(describe)


def _default_tags() -> Input[Mapping[str, str]]:
    tags = read_default_tags(pulumi.runtime.get_config)
    return Output.secret(tags) if pulumi.runtime.is_config_secret("aws:defaultTags") else tags
