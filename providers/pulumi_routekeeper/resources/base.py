"""What all our resources share in the program: arguments in, outputs out."""

import copy
from asyncio import ensure_future
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any, ClassVar, Generic, TypedDict, TypeVar

import pulumi
from pulumi import Input, Output, ResourceOptions, dynamic

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.access import Access, access_props
from pulumi_routekeeper.plugin.state import OURS, Props, camel
from pulumi_routekeeper.provider import Provider
from pulumi_routekeeper.resources import options
from routekeeper.errors import RoutekeeperError
from routekeeper.model.forms import Form
from routekeeper.model.values import is_unset

T = TypeVar("T")


class Placement(TypedDict, total=False):
    region: Input[str] | None
    access: Access | None


class SlotOptions(Placement, total=False):
    on_conflict: Input[str] | None


class output(Generic[T]):
    """An output, worked out when first used, so that state need not store what it implies."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, resource: "Resource | None", owner: type) -> Output[T]:
        if resource is None:
            return self  # type: ignore[return-value]
        given: Output[T] | None = vars(resource).get(camel(self._name))
        if given is not None:
            return given

        def implied(props: Props) -> Any:
            return None if state.is_mocked(props) else resource.implied(props).get(self._name)

        return resource.props.apply(implied)


class Resource(dynamic.Resource):
    _aws_type: ClassVar[str | None] = None

    region = output[str]()
    state = output[str]()
    adopted = output[bool]()

    def __init__(
        self,
        name: str,
        arguments: Mapping[str, Any],
        opts: ResourceOptions,
        names: Collection[str],
        ours: Mapping[str, Any],
    ) -> None:
        """`names` are the arguments that this class takes, and `ours` its kind and the like."""
        props = {camel(key): value for key, value in arguments.items()}
        if "access" in props:
            props["access"] = access_props(props["access"])
        opts = copy.copy(opts)
        # Adoption makes it needless, and its deletes come before the ledger has seen the program.
        opts.delete_before_replace = False
        opts.ignore_changes = options.stored_paths(opts.ignore_changes, names)
        opts.additional_secret_outputs = options.stored_paths(opts.additional_secret_outputs, names)
        if self._aws_type:
            opts.aliases = options.with_aws_aliases(opts.aliases or (), self._aws_type)
        urn = pulumi.create_urn(name, f"pulumi-python:{self._resource_type_name}", opts.parent)
        # Only the value: as an output it would make us depend on all of a parent's children.
        ours = {"urn": ensure_future(urn.future()), "timeouts": options.timeouts(opts), **ours}
        self._prop_names = [*props, OURS, "state", "adopted"]
        bookkeeping = ensure_future(_bookkeeping(ours, props, opts.additional_secret_outputs))
        super().__init__(
            Provider(), name, props | {OURS: bookkeeping, "state": None, "adopted": None}, opts
        )

    @property
    def props(self) -> Output[Props]:
        """All that state holds for this resource."""
        return Output.all(id=self.id, **{name: vars(self)[name] for name in self._prop_names})

    def implied(self, props: Props) -> Mapping[str, Any]:
        record = state.stored(props)
        return {"region": record["region"], **record.get("details", {})}


async def _bookkeeping(
    ours: Mapping[str, Any], props: Props, also_secret: list[str]
) -> Input[Props]:
    """Secret if an argument is, because the record that we keep there repeats the target."""
    outputs = {k: Output.from_input(v) for k, v in props.items() if not isinstance(v, str)}
    secrets = [name for name, value in outputs.items() if await value.is_secret()]
    secrets = sorted({*secrets, *also_secret} - {"access"})
    kept = {k: v for k, v in {**ours, "secrets": secrets}.items() if isinstance(v, Output) or v}
    return Output.secret(kept) if secrets else kept


def gather(
    resource: str,
    args: object,
    opts: ResourceOptions | None,
    keywords: Mapping[str, Any],
    names: Collection[str],
) -> tuple[Props, ResourceOptions]:
    """The set arguments and the options, from any of the ways to call a pulumi-aws class."""
    if isinstance(args, ResourceOptions):
        args, opts = None, args
    opts = opts or ResourceOptions()
    if args is not None and not has_fields(args):
        raise RoutekeeperError(f"{resource}: give arguments by keyword, as in route_table_id=...")
    given = {**fields_of(args or {}), **keywords}
    arguments = {name: value for name, value in given.items() if not is_unset(value)}
    problems = [_no_such(name, names) for name in given if name not in names]
    if not isinstance(arguments.get("access", Access()), Access):
        problems.append("access takes Access(profile=..., role_arn=..., external_id=...)")
    if options.has_aws_provider(opts) and not arguments.keys() & {"region", "access"}:
        problems.append(
            "an aws.Provider's settings cannot reach Routekeeper. Repeat them in region= and, "
            "for other credentials, access="
        )
    if opts.import_ or opts.id:
        problems.append("import_ and id are not supported. Declare it as it is, and it is adopted")
    try:
        options.timeouts(opts)
    except ValueError as error:
        problems.append(f"custom_timeouts: {error}")
    if problems:
        raise RoutekeeperError(f"{resource}: {'; '.join(problems)}.")
    return arguments, opts


def has_fields(args: object) -> bool:
    return isinstance(args, Mapping) or type(args).__name__.endswith("Args")


def fields_of(args: object) -> dict[str, Any]:
    """The fields of a dict, or of one of pulumi-aws's argument classes."""
    fields = args if isinstance(args, Mapping) else vars(args)
    return {state.snake(name): value for name, value in fields.items()}


def _no_such(name: str, names: Collection[str]) -> str:
    guess = get_close_matches(name, names, n=1)
    return f"there is no argument {name}" + (f" (did you mean {guess[0]}?)" if guess else "")


class SlotResource(Resource):
    _form: ClassVar[Form]

    def __init__(
        self, name: str, args: object, opts: ResourceOptions | None, keywords: Mapping[str, Any]
    ) -> None:
        names = (*self._form.names, *SlotOptions.__annotations__)
        arguments, opts = gather(f"{type(self).__name__} {name!r}", args, opts, keywords, names)
        targets = {camel(each) for each in self._form.targets if each in arguments}
        ignored = set(options.stored_paths(opts.ignore_changes, names))
        # The short form's argument has two names: its own, and that of its kind of target.
        if "target" in ignored | targets and ignored & set(map(camel, self._form.targets)):
            opts = ResourceOptions.merge(opts, ResourceOptions(ignore_changes=sorted(targets)))
            ignored |= targets
        super().__init__(
            name,
            arguments,
            self._ordered(arguments, opts),
            names,
            {"kind": self._form.kind, "ignoreTarget": bool(ignored & targets)},
        )

    def _ordered(self, arguments: Props, opts: ResourceOptions) -> ResourceOptions:
        return opts
