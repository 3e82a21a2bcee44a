"""Checks a user's resource options, and makes them mean what they mean for pulumi-aws."""

import copy
from collections.abc import Awaitable, Iterator, Mapping, Sequence
from typing import Any

import pulumi
from pulumi import Alias, CustomTimeouts, Input, Output, ResourceOptions

from pulumi_routekeeper.resources import dynamic_provider
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values

_VERBS = tuple(vars(CustomTimeouts()))


def checked(resource: str, opts: object, others: Sequence[str] = ()) -> ResourceOptions:
    """Return a copy of `opts` with lists of its own, or raise an error that names each bad option.

    That error also names `others`, which are the call's other problems.
    """
    opts = opts or ResourceOptions()
    if not isinstance(opts, ResourceOptions):
        raise RoutekeeperError(
            f"{resource}: opts takes ResourceOptions(...), not a {type(opts).__name__}. Give "
            "other arguments by keyword."
        )
    own = copy.copy(opts)
    own.ignore_changes = listed(opts.ignore_changes)
    own.additional_secret_outputs = list(opts.additional_secret_outputs or ())
    own.aliases = listed(opts.aliases)
    # These are left over from pulumi-aws. Each would start a second provider, with its own ledger.
    own.version = own.plugin_download_url = None
    if problems := list(_problems(own)):
        raise RoutekeeperError(f"{resource}: {'; '.join([*others, *problems])}.")
    return own


def listed(given: Any) -> list[Any]:
    """Return a list, from one thing or from any collection."""
    is_one = isinstance(given, str | Output) or not hasattr(given, "__iter__")
    return [] if not given else [given] if is_one else list(given)


def _problems(opts: ResourceOptions) -> Iterator[str]:
    if opts.parent is not None and not isinstance(opts.parent, pulumi.Resource):
        yield "parent takes the resource itself, not its ID or URN"
    if not all(isinstance(each, pulumi.ProviderResource) for each in _providers(opts)):
        yield "provider and providers take the providers themselves, not their names"
    elif _has_another_dynamic_provider(opts):
        yield (
            "a provider for pulumi-python would run apart from the one that guards deletes. "
            "Remove it from provider or providers"
        )
    for name in ("ignore_changes", "additional_secret_outputs"):
        if not all(isinstance(path, str) for path in getattr(opts, name)):
            yield f'{name} takes a list of names, as in ["target"]'
    for alias in opts.aliases or ():
        if not isinstance(alias, Alias | Output | Awaitable) and not is_urn(alias):
            yield f"aliases takes an Alias or a whole URN. For a name, write Alias(name={alias!r})"
    try:
        timeouts(opts)
    except ValueError as error:
        yield f"custom_timeouts: {error}"


def is_urn(value: object) -> bool:
    return isinstance(value, str) and value.startswith("urn:pulumi:") and value.count("::") >= 3


def with_aws_aliases(aliases: Sequence[Input[str | Alias]], aws_type: str) -> list[Any]:
    """Add aliases to pulumi-aws's type, without which a swap makes pulumi-aws delete the resource.

    Aliases do not combine, so each of the user's needs a copy that has the old type.
    """
    copies = [
        Output.from_input(alias).apply(lambda known: _as_type(known, aws_type)) for alias in aliases
    ]
    return [*aliases, Alias(type_=aws_type), *copies]


def _as_type(alias: Any, aws_type: str) -> str | Alias:
    if is_urn(alias):
        stack, project, types, name = alias.split("::", 3)
        return "::".join([stack, project, "$".join([*types.split("$")[:-1], aws_type]), name])
    if not isinstance(alias, Alias):
        raise RoutekeeperError("An Output in aliases must give an Alias or a whole URN.")
    retyped = copy.copy(alias)
    retyped.type_ = aws_type
    return retyped


def timeouts(opts: ResourceOptions) -> dict[str, float]:
    """Return `custom_timeouts` in seconds. The engine's request cannot tell 0 from unset."""
    given: object = opts.custom_timeouts or {}
    fields = vars(given) if isinstance(given, CustomTimeouts) else given
    if not isinstance(fields, dict) or fields.keys() - _VERBS:
        raise ValueError(f"expected CustomTimeouts(...), with any of {', '.join(_VERBS)}")
    return {
        verb: values.duration(each) for verb, each in fields.items() if not values.is_unset(each)
    }


def own_provider(opts: ResourceOptions, package: str) -> pulumi.ProviderResource | None:
    """Return the provider for `package` in `provider`, or else the one in `providers`."""
    return next((each for each in _providers(opts) if each.package == package), None)


def inherited_provider(opts: ResourceOptions, package: str) -> pulumi.ProviderResource | None:
    is_child = isinstance(opts.parent, pulumi.Resource)
    return opts.parent.get_provider(f"{package}:index:Any") if opts.parent and is_child else None


def with_dynamic_provider(opts: ResourceOptions) -> ResourceOptions:
    """Return `opts` with the shared `pulumi-python` provider, if the default one is disabled."""
    if not (shared := dynamic_provider.explicit()):
        return opts
    own = copy.copy(opts)
    own.providers = {each.package: each for each in (*_several_providers(opts), shared)}
    return own


def _has_another_dynamic_provider(opts: ResourceOptions) -> bool:
    package = dynamic_provider.PACKAGE
    found = own_provider(opts, package) or inherited_provider(opts, package)
    return found is not None and found is not dynamic_provider.explicit()


def _providers(opts: ResourceOptions) -> list[Any]:
    return [provider for provider in (opts.provider, *_several_providers(opts)) if provider]


def _several_providers(opts: ResourceOptions) -> list[Any]:
    given = opts.providers
    return list(given.values()) if isinstance(given, Mapping) else listed(given)
