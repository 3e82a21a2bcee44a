"""A user's resource options, made to mean for us what they mean for pulumi-aws."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pulumi import Alias, Input, Output, ResourceOptions

from pulumi_routekeeper.plugin.state import camel
from routekeeper.model import values


def with_aws_aliases(aliases: Sequence[Input[str | Alias]], aws_type: str) -> list[Any]:
    """Without these, a swap from pulumi-aws makes pulumi-aws delete the live resource.

    Aliases do not combine, so each of the user's needs a twin of the old type.
    """
    twins = [
        Output.from_input(alias).apply(lambda known: _as_type(known, aws_type)) for alias in aliases
    ]
    return [*aliases, Alias(type_=aws_type), *twins]


def _as_type(alias: Any, aws_type: str) -> str | Alias:
    if isinstance(alias, str):
        stack, project, types, name = alias.split("::", 3)
        return "::".join([stack, project, "$".join([*types.split("$")[:-1], aws_type]), name])
    twin: Alias = copy.copy(alias)
    twin.type_ = aws_type
    return twin


def stored_paths(paths: Iterable[str] | None, names: Iterable[str]) -> list[str]:
    """Property paths in state's spelling. "*" covers the user's arguments, not our own."""
    spelled: list[str] = []
    for path in paths or ():
        head = path.split(".")[0].split("[")[0]
        spelled += map(camel, names) if path == "*" else [camel(head) + path[len(head) :]]
    return spelled


def timeouts(opts: ResourceOptions) -> dict[str, float]:
    """The engine does not pass `custom_timeouts` to a dynamic provider, so we do."""
    given = vars(opts.custom_timeouts) if opts.custom_timeouts else {}
    return {
        verb: values.duration(each) for verb, each in given.items() if not values.is_unset(each)
    }


def has_aws_provider(opts: ResourceOptions) -> bool:
    providers = opts.providers or ()
    explicit = [
        opts.provider,
        *(providers.values() if isinstance(providers, Mapping) else providers),
    ]
    inherited = opts.parent and opts.parent.get_provider("aws:ec2/route:Route")
    return bool(inherited) or any(provider and provider.package == "aws" for provider in explicit)
