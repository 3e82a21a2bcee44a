"""Declares a route table. Its inline routes and propagations are child resources."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, Unpack, cast

import pulumi
from pulumi import Alias, Input, Output, ResourceOptions

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin.inline import ChildNames, InlineKey, name_children, stored_numbers
from pulumi_routekeeper.plugin.report import Report
from pulumi_routekeeper.plugin.stack_state import StackState
from pulumi_routekeeper.plugin.state import camel
from pulumi_routekeeper.resources import engine, inline, paths, tasks
from pulumi_routekeeper.resources.arguments import SlotOptions
from pulumi_routekeeper.resources.base import Draft, output
from pulumi_routekeeper.resources.inline import GATEWAYS, ROUTES, Entry, Inline
from pulumi_routekeeper.resources.routes import Route, RouteTableRoute
from pulumi_routekeeper.resources.slot import SlotResource
from pulumi_routekeeper.resources.table import TableResource
from routekeeper.ec2.kinds.propagation import PROPAGATION
from routekeeper.ec2.kinds.route import ROUTE
from routekeeper.ec2.tables.vpc import VPC_TABLE
from routekeeper.model.arguments import snake

Child = TypeVar("Child", bound=SlotResource)

_SHARED = tuple(SlotOptions.__annotations__)


class RouteTableArguments(SlotOptions, total=False):
    """Lists the keyword arguments of `RouteTable`."""

    vpc_id: Input[str] | None
    tags: Input[Mapping[str, Input[str]]] | None
    routes: Input[Sequence[Any]] | None
    propagating_vgws: Input[Sequence[Input[str]]] | None
    adopt_id: Input[str] | None


class Propagation(SlotResource, module="routekeeper", name="Propagation"):
    """Gives a table the routes of a gateway in its `propagating_vgws`, or of a component's."""

    _signature = PROPAGATION

    gateway_id = output[str]()

    def __init__(self, name: str, arguments: Mapping[str, Any], opts: ResourceOptions) -> None:
        self._register_slot(name, None, opts, arguments)


class RouteTable(TableResource, module="routekeeper", name="RouteTable"):
    """Manages a table and the routes that it lists, and never touches any other route."""

    _signature = VPC_TABLE

    vpc_id = output[str]()

    def __init__(
        self,
        resource_name: str,
        args: object = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[RouteTableArguments],
    ) -> None:
        names = tuple(RouteTableArguments.__annotations__)
        self._register(resource_name, args, opts, arguments, names)
        self._inline_children = tasks.start(self._declare_children())
        tasks.require(self._inline_children)
        if engine.is_writing():
            tasks.require(self._report_adoption())

    def _complete(self, draft: Draft) -> None:
        given, ignored = draft.arguments, draft.opts.ignore_changes or []
        lists = {name: given.pop(name, None) for name in (ROUTES, GATEWAYS)}
        for name, listed in lists.items():
            if not isinstance(listed, Output):
                lists[name] = inline.as_list(self._label, name, listed)
        self._secret_lists = set(map(snake, draft.opts.additional_secret_outputs or ()))
        for path in inline.unsupported_paths(ignored):
            pulumi.log.warn(
                f"{self._label}: ignore_changes cannot honour {path}. Name a list, an entry as in "
                "routes[0], or a target as in routes[0].natGatewayId."
            )
        self._inline = tasks.start(Inline(self._label, ignored).read(lists))
        self._shared = {name: given[name] for name in _SHARED if name in given}
        self._own_opts, self._adopt_id = draft.opts, given.get("adopt_id")
        self._child_opts = ResourceOptions(
            parent=self,
            custom_timeouts=draft.opts.custom_timeouts,
            ignore_changes=[p for p in ignored if paths.steps(p)[0] in map(camel, _SHARED)],
        )
        super()._complete(draft)

    @property
    def routes(self) -> Output[list[RouteTableRoute]]:
        """Return the inline routes, with the names that `routes=` takes."""
        return self._of_each(Route, Route.under_both_names, RouteTableRoute)

    @property
    def propagating_vgws(self) -> Output[list[str]]:
        return self._of_each(Propagation, lambda propagation: propagation.gateway_id, str)

    async def children(self) -> list[SlotResource]:
        """Return the inline entries. One that an Output names is declared when that resolves."""
        return await self._inline_children

    def _of_each(
        self, kind: type[Child], get: Callable[[Child], object], as_type: type
    ) -> Output[list[Any]]:
        async def gathered() -> object:
            found = [get(child) for child in await self.children() if isinstance(child, kind)]
            return found if (await self._inline).is_whole else pulumi.UNKNOWN

        if not self.is_registered:
            return cast(Output[Any], None)
        found: Output[Any] = Output.from_input(gathered())
        return found.apply(lambda known: [as_type(each) for each in known])

    async def _report_adoption(self) -> None:
        """Tell the provider of an adopted table, whose old resource may list dropped routes."""
        children = await self.children()
        retains = (await self._inline).retains or any(child.is_retained for child in children)
        if await self.adopted.future() and not retains:
            await engine.send(Report(adopted_tables=[str(await self.id.future())]))

    async def _declare_children(self) -> list[SlotResource]:
        read = await self._inline
        keys = [InlineKey(each.key, await self._has_secret_key(each)) for each in read.entries]
        stack = await engine.stack_state()
        stored_id = await self._stored_id(stack) if keys else None
        numbers = stored_numbers(stored_id, keys, stack) if keys and stack.has_secrets else {}
        if keys and not await self._may_outlive_its_resource(stored_id, stack):
            # They go with the table, or stay with it if it is retained or cannot be deleted.
            self._child_opts.deleted_with = self
        names = name_children(self.pulumi_resource_name, keys, numbers, stack)
        children = [self._declare(*each) for each in zip(read.entries, names, strict=True)]
        if not read.is_whole:
            self._refuse_unknown_entries()
        return children

    async def _stored_id(self, stack: StackState) -> str | None:
        """Return the ID that state has for this table, under its name or an alias."""
        urns = await sdk.possible_urns(self, self._own_opts)
        return next((stack.resources[urn].table_id for urn in urns if urn in stack.resources), None)

    async def _may_outlive_its_resource(self, stored_id: str | None, stack: StackState) -> bool:
        """Tell whether a delete may leave the table, and so must remove its entries one by one."""
        if self._own_opts.retain_on_delete:
            return False
        table_id = stored_id
        if self._adopt_id is not None:
            table_id = str(await Output.from_input(self._adopt_id).future()).strip().lower()
        elif stored_id is None:
            # The table is new, unless a distant ancestor's alias has renamed it.
            return any(table.preexisting for table in stack.tables.values())
        return table_id not in stack.tables or stack.tables[str(table_id)].preexisting

    async def _has_secret_key(self, entry: Entry) -> bool:
        is_in_secret_list = entry.signature is PROPAGATION and GATEWAYS in self._secret_lists
        return is_in_secret_list or await Output.all(*entry.keys).is_secret()

    def _declare(self, entry: Entry, names: ChildNames) -> SlotResource:
        name, old_name = names
        own = entry.arguments
        if (GATEWAYS if entry.signature is PROPAGATION else ROUTES) in self._secret_lists:
            own = {k: v if k in ROUTE.keys else Output.secret(v) for k, v in own.items()}
        arguments = own | self._shared | {"route_table_id": self.id}
        opts = self._child_opts.merge(ResourceOptions(retain_on_delete=entry.is_retained))
        if old_name:
            opts = opts.merge(ResourceOptions(aliases=[Alias(name=old_name)]))
        if entry.signature is PROPAGATION:
            return Propagation(name, arguments, opts)
        ignoring = ResourceOptions(ignore_changes=["target"] if entry.ignores_target else None)
        return Route(name, arguments, opts.merge(ignoring))

    def _refuse_unknown_entries(self) -> None:
        """Fail an update now, or a subnet may move onto a table that lacks a route."""
        unknown = f"{self._label}: some routes or propagating_vgws are not known"
        if not pulumi.runtime.is_dry_run():
            raise pulumi.RunError(f"{unknown}, as what they come from failed or was left out.")
        pulumi.log.info(f"{unknown} yet. The preview omits them, or wrongly shows them as deleted.")
