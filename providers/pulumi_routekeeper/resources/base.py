"""What all our resources share in the program: arguments in, outputs out."""

from asyncio import ensure_future
from collections.abc import Awaitable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar, cast

import pulumi
from pulumi import Input, Output, ResourceOptions, dynamic
from pulumi.dynamic.dynamic import PROVIDER_KEY
from pulumi.output import Unknown

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.access import access_props
from pulumi_routekeeper.plugin.state import METADATA, Props, camel
from pulumi_routekeeper.provider import Provider
from pulumi_routekeeper.resources import (
    briefing,
    engine,
    options,
    paths,
    roll_call,
    transformations,
)
from pulumi_routekeeper.resources.arguments import gather, tidied

T = TypeVar("T")


class output(Generic[T]):
    """An output, worked out when first used, so that state need not store what it implies."""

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
    """What a resource will register, once the user's transformations have had their say."""

    arguments: Props
    opts: ResourceOptions
    ours: Props = field(default_factory=dict)  # for the `routekeeper` property
    hints: Props = field(default_factory=dict)  # inputs for the provider, which are not outputs
    keeps_secrets: Awaitable[bool] | None = None  # that are no longer among its arguments


class Resource(dynamic.Resource):
    _aws_type: ClassVar[str | None] = None
    # Outputs to listen for even if they were no argument, as one of `transforms` may set them.
    _optional: ClassVar[Collection[str]] = ()

    region = output[str]()
    state = output[str]()
    adopted = output[bool]()

    def __init__(
        self,
        name: str,
        args: object,
        opts: ResourceOptions | None,
        keywords: Mapping[str, Any],
        names: Collection[str],
    ) -> None:
        """`names` are the arguments that this class takes."""
        self._label = label = f"{type(self).__name__} {name!r}"
        given, opts = gather(label, args, opts, keywords, names)
        for path in paths.strangers(opts.ignore_changes, names):
            pulumi.log.warn(f"{label}: ignore_changes has {path}, which is no argument. Remove it.")
        offered = transformations.offered(given)
        optional = _output_names(type(self)) if engine.is_mocked() else self._optional
        registered: Props = {}
        hints: set[str] = set()

        def finish(
            props: Mapping[str, Any], opts: ResourceOptions
        ) -> tuple[Props, ResourceOptions]:
            arguments = transformations.taken_back(props, given, names)
            draft = Draft(tidied(label, arguments), options.checked(label, opts))
            draft.opts.ignore_changes = paths.ignored(draft.opts.ignore_changes, names)
            self._complete(draft)
            registered.update(self._inputs(name, draft, names))
            hints.update(draft.hints)
            provider = {PROVIDER_KEY: offered[PROVIDER_KEY]}
            return dict.fromkeys(optional) | registered | draft.hints | provider, draft.opts

        super().__init__(Provider(), name, offered, transformations.ending_with(finish, self, opts))
        for hint in hints.difference(optional):
            del vars(self)[hint]
        self._outputs = {"id": self.id} | {name: vars(self)[name] for name in registered}
        for each in set(optional) - registered.keys():
            self._outputs[each] = vars(self).pop(each).apply(_or_none, run_with_unknowns=True)
        roll_call.attend(label, self, registered, self._outputs)

    def _complete(self, draft: Draft) -> None:
        """Add what this kind of resource works out from its arguments and options."""

    def _inputs(self, name: str, draft: Draft, names: Collection[str]) -> Props:
        props, opts = {camel(key): value for key, value in draft.arguments.items()}, draft.opts
        if "access" in props:
            props["access"] = access_props(props["access"])
        # Adoption makes it needless, and its deletes come before the ledger has seen the program.
        opts.delete_before_replace = False
        opts.additional_secret_outputs = paths.stored(opts.additional_secret_outputs, names)
        if self._aws_type:
            opts.aliases = options.with_aws_aliases(opts.aliases or (), self._aws_type)
        urn = pulumi.create_urn(name, f"pulumi-python:{self._resource_type_name}", opts.parent)
        # Only the value: as an output it would make us depend on all of a parent's children.
        ours = {"urn": ensure_future(urn.future()), "timeouts": options.timeouts(opts)} | draft.ours
        bookkeeping = ensure_future(_bookkeeping(ours, props, draft))
        return props | {METADATA: bookkeeping, "state": None, "adopted": None}

    @property
    def is_registered(self) -> bool:
        """Until then a transformation finds None in each output, as it does in pulumi-aws."""
        return "_outputs" in vars(self)

    @property
    def props(self) -> Output[Props]:
        """All that state holds for this resource."""
        return self._props

    @property
    def bookkeeping(self) -> Output[Props]:
        """As `props`, with only our own property."""
        return self._outputs[METADATA].apply(lambda ours: {METADATA: ours})

    @cached_property
    def _props(self) -> Output[Props]:
        return Output.all(**self._outputs)

    def implied(self, props: Props) -> Mapping[str, Any]:
        if state.is_mocked(props):
            return {}
        record = state.stored(props)
        return {"region": record["region"], **record.get("details", {})}


def _output_names(kind: type) -> list[str]:
    """So that mocks can give any of them, as they can for pulumi-aws."""
    return [camel(name) for name in dir(kind) if isinstance(getattr(kind, name), output)]


def _or_none(value: object) -> object:
    """A preview takes an absent output for an unknown one."""
    return None if isinstance(value, Unknown) else value


async def _bookkeeping(ours: Mapping[str, Any], props: Props, draft: Draft) -> Input[Props]:
    """Secret if an argument is, because the record that we keep there repeats the target."""
    opts = draft.opts
    await briefing.heard(opts.parent)
    secrets = [name for name in props for each in _outputs(props[name]) if await each.is_secret()]
    secrets = sorted({*secrets, *(opts.additional_secret_outputs or ())} - {"access"})
    kept = {k: v for k, v in {**ours, "secrets": secrets}.items() if isinstance(v, Output) or v}
    keeps_secrets = draft.keeps_secrets and await draft.keeps_secrets
    return Output.secret(kept) if secrets or keeps_secrets else kept


def _outputs(value: object) -> Iterator[Output[Any]]:
    """None for plain text, of which a pack has thousands."""
    if isinstance(value, dict):
        for each in value.values():
            yield from _outputs(each)
    elif not isinstance(value, str):
        yield Output.from_input(value)
