"""Holds what all of Routekeeper's resources share in the program: arguments in, outputs out."""

from asyncio import Future, ensure_future
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar, cast

import pulumi
from pulumi import Output, ResourceOptions, dynamic

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.access import access_props
from pulumi_routekeeper.plugin.state import (
    IN_LAYOUT,
    METADATA,
    PROVIDER,
    PROVIDER_SETTINGS,
    TABLE_ACCESS,
    Props,
    camel,
)
from pulumi_routekeeper.provider import Provider
from pulumi_routekeeper.resources import (
    engine,
    identity,
    options,
    parents,
    paths,
    reporting,
    tasks,
    transformations,
    transforms,
)
from pulumi_routekeeper.resources.arguments import gather, tidied
from pulumi_routekeeper.resources.errors import without_traceback
from pulumi_routekeeper.resources.identity import Identity
from routekeeper.model.type_names import TypeNames

T = TypeVar("T")

sdk.after_each_transform(transforms.follow_provider)


class output(Generic[T]):
    """Declares an output that is worked out on first use, so that state need not store it."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, resource: "Resource | None", owner: type) -> Output[T]:
        if resource is None:
            return self  # type: ignore[return-value]
        if not resource.is_registered:
            return cast(Output[T], None)
        name = camel(self._name)
        given: Output[T] | None = vars(resource).get(name)
        if given is not None:
            return given

        def implied(props: Props) -> Any:
            return props.get(name) or resource.implied(props).get(self._name)

        return resource.props.apply(implied)


@dataclass
class Draft:
    """Holds what a resource will register, after the user's transformations have run."""

    arguments: Props
    opts: ResourceOptions
    identity: "Future[Identity]"
    metadata: Props = field(default_factory=dict)  # for the `routekeeper` property; may be futures
    hints: Props = field(default_factory=dict)  # inputs for the provider, which are not outputs


class Resource(dynamic.Resource):
    """Registers a slot, a table or a pack. A subclass's constructor calls `_register`."""

    _signature: ClassVar[TypeNames | None] = None
    # Outputs to listen for even if they were no argument, as one of `transforms` may set them.
    _optional: ClassVar[Collection[str]] = ()

    region = output[str]()
    state = output[str]()
    adopted = output[bool]()

    def _register(
        self,
        name: str,
        args: object,
        opts: ResourceOptions | None,
        keywords: Mapping[str, Any],
        names: Collection[str],
    ) -> None:
        """Check the arguments against `names`, and register the resource.

        This is no `__init__`, and skips the one of `dynamic.Resource`. Pulumi stores a stack trace
        with each resource, from the third `__init__` up, and rewrites all of state at each step.
        """
        self._label = label = f"{type(self).__name__} {name!r}"
        optional = _output_names(type(self)) if sdk.is_mocked() else self._optional
        provider = {sdk.PROVIDER_KEY: sdk.pickled(Provider)}
        registered: Props = {}
        hints: set[str] = set()

        def finish(
            props: Mapping[str, Any], opts: ResourceOptions
        ) -> tuple[Props, ResourceOptions]:
            arguments = tidied(label, transformations.taken_back(props, given, names))
            opts = options.with_dynamic_provider(options.checked(label, opts))
            access = access_props(arguments["access"]) if "access" in arguments else None
            draft = Draft(arguments, opts, ensure_future(identity.find(opts, access)))
            draft.opts.ignore_changes = paths.ignored(draft.opts.ignore_changes, names)
            self._complete(draft)
            self._identity = draft.identity
            draft.hints[PROVIDER_SETTINGS] = tasks.start(identity.settings_input(draft.identity))
            registered.update(self._inputs(name, draft, names))
            hints.update(draft.hints)
            return dict.fromkeys(optional) | registered | draft.hints | provider, draft.opts

        with without_traceback():
            given, opts = gather(label, args, opts, keywords, names)
            for path in paths.not_arguments(opts.ignore_changes, names):
                pulumi.log.warn(
                    f"{label}: ignore_changes has {path}, which is no argument. Remove it."
                )
            engine.stack_state()  # This begins the read that `_metadata` waits for.
            offered = transformations.offered(given | provider)
            opts = transformations.ending_with(finish, self, opts)
            sdk.register(self, name, offered, opts)
        for hint in hints.difference(optional):
            del vars(self)[hint]
        self._outputs = {"id": self.id} | {name: vars(self)[name] for name in registered}
        for each in set(optional) - registered.keys():
            self._outputs[each] = vars(self).pop(each).apply(_or_none, run_with_unknowns=True)
        if engine.is_writing():
            tasks.require(reporting.report(label, self, registered, self._outputs))

    def _complete(self, draft: Draft) -> None:
        """Add what this kind of resource works out from its arguments and options."""

    def _inputs(self, name: str, draft: Draft, names: Collection[str]) -> Props:
        props, opts = {camel(key): value for key, value in draft.arguments.items()}, draft.opts
        if "access" in props:
            props["access"] = access_props(props["access"])
        # Adoption makes it needless, and its deletes come before the program has been seen.
        opts.delete_before_replace = False
        opts.additional_secret_outputs = paths.stored(opts.additional_secret_outputs, names)
        if self._signature and self._signature.pulumi_aws_type:
            aws_type = self._signature.pulumi_aws_type
            opts.aliases = options.with_aws_aliases(opts.aliases or (), aws_type)
        metadata = ensure_future(_metadata(name, props, draft))
        return props | {METADATA: metadata, "state": None, "adopted": None}

    async def identity_in_use(self) -> Identity:
        """Return whose credentials the resource uses, once the engine has dealt with it."""
        return await identity.as_registered(self, self._identity)

    async def declared_identity(self) -> Identity:
        """Return the same without waiting for the engine, and so before any `transforms`."""
        return await self._identity

    @property
    def is_registered(self) -> bool:
        """Tell whether outputs exist yet. A transformation finds None in each, as in pulumi-aws."""
        return "_outputs" in vars(self)

    @property
    def props(self) -> Output[Props]:
        """Return all that state holds for this resource."""
        return self._props

    @cached_property
    def _props(self) -> Output[Props]:
        return Output.all(**self._outputs)

    def implied(self, props: Props) -> Mapping[str, Any]:
        """Return the outputs that state does not store, as they follow from `props`."""
        if state.is_mocked(props):
            return {}
        record = state.stored(props)
        return {"region": record["region"], **record.get("details", {})}


def _output_names(kind: type) -> list[str]:
    """List every output of a class, so that mocks can give any, as they can for pulumi-aws."""
    return [camel(name) for name in dir(kind) if isinstance(getattr(kind, name), output)]


def _or_none(value: object) -> object:
    # A preview takes an absent output for an unknown one.
    return None if sdk.is_unknown(value) else value


async def _metadata(name: str, props: Props, draft: Draft) -> Props:
    """Return the `routekeeper` property, once the provider knows all that it needs to check."""
    opts = draft.opts
    await engine.stack_state()
    if parent := parents.FACTS.get(opts.parent) if opts.parent else None:
        await parent.has_reported
    secrets = {key for key in props for each in _outputs_in(props[key]) if await each.is_secret()}
    provider, access = await draft.identity
    metadata = {k: await v if isinstance(v, Future) else v for k, v in draft.metadata.items()} | {
        PROVIDER: provider,
        TABLE_ACCESS: None if "access" in props else access,
        "timeouts": options.timeouts(opts),
        "secrets": sorted(secrets.union(opts.additional_secret_outputs or ()) - {"access"}),
        IN_LAYOUT: parent is not None and name in parent.layout_children,
    }
    return {key: value for key, value in metadata.items() if isinstance(value, Output) or value}


def _outputs_in(value: object) -> Iterator[Output[Any]]:
    """Yield each part of `value` that may be secret. Plain text is not, and a pack has much."""
    if isinstance(value, dict):
        for each in value.values():
            yield from _outputs_in(each)
    elif not isinstance(value, str):
        yield Output.from_input(value)
