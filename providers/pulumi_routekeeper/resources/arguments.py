"""Reads a resource's arguments in the program, before the provider sees their values."""

from collections.abc import Awaitable, Collection, Mapping
from difflib import get_close_matches
from functools import partial
from typing import Any, TypedDict

from pulumi import Input, Output, ResourceOptions

from pulumi_routekeeper.plugin.access import Access
from pulumi_routekeeper.plugin.state import Props
from pulumi_routekeeper.resources import options
from routekeeper.errors import RoutekeeperError
from routekeeper.model.arguments import snake
from routekeeper.model.values import is_unset


class Placement(TypedDict, total=False):
    """Lists the arguments that say in which region and account a resource is."""

    region: Input[str] | None
    access: Access | None


class TableOptions(Placement, total=False):
    """Lists the arguments that every table takes."""

    delete_adopted: Input[bool] | None


class SlotOptions(TableOptions, total=False):
    """Lists the arguments that every slot takes."""

    on_conflict: Input[str] | None


def gather(
    resource: str, args: object, opts: object, keywords: Mapping[str, Any], names: Collection[str]
) -> tuple[Props, ResourceOptions]:
    """Return the arguments and the options, from any of the ways to call a pulumi-aws class."""
    if isinstance(args, ResourceOptions):
        args, opts = None, args
    if args is not None and not has_fields(args):
        raise RoutekeeperError(f"{resource}: give arguments by keyword, as in route_table_id=...")
    given = {**fields_of(args or {}), **keywords}
    arguments = tidied(resource, given)
    problems = [_no_such(name, names) for name in given if name not in names]
    opts = options.checked(resource, opts, problems)
    if opts.import_ or opts.id:
        problems.append("import_ and id are not supported. Declare it as it is, and it is adopted")
    if problems:
        raise RoutekeeperError(f"{resource}: {'; '.join(problems)}.")
    return arguments, opts


def tidied(resource: str, given: Mapping[str, Any]) -> Props:
    """Return the arguments that are set, in a form that Pulumi can send."""
    arguments = {name: reusable(value) for name, value in given.items() if not is_unset(value)}
    if "access" in arguments:
        arguments["access"] = _access(resource, arguments["access"])
    if isinstance(tags := arguments.get("tags"), Output):
        arguments["tags"] = tags.apply(partial(_tags, resource))
    elif tags is not None:
        arguments["tags"] = _tags(resource, tags)
    return arguments


def reusable(value: object) -> object:
    """Turn a coroutine, which can be awaited only once, into an Output."""
    return Output.from_input(value) if isinstance(value, Awaitable) else value


def has_fields(args: object) -> bool:
    return isinstance(args, Mapping) or type(args).__name__.endswith("Args")


def fields_of(args: object) -> dict[str, Any]:
    """Return the fields of a dict, or of one of pulumi-aws's argument classes."""
    fields = args if isinstance(args, Mapping) else vars(args)
    return {snake(str(name)): value for name, value in fields.items()}


def _access(resource: str, given: object) -> Access:
    if isinstance(given, Mapping) and fields_of(given).keys() <= vars(Access()).keys():
        return Access(**fields_of(given))
    if not isinstance(given, Access):
        raise RoutekeeperError(
            f"{resource}: access takes Access(profile=..., role_arn=..., external_id=...)."
        )
    return given


def _tags(resource: str, tags: object) -> object:
    if not isinstance(tags, Mapping):
        return tags
    if wrong := [key for key in tags if not isinstance(key, str | Output)]:
        raise RoutekeeperError(f"{resource}: tags: the key {wrong[0]!r} must be text. Quote it.")
    return {key: reusable(tag) for key, tag in tags.items()}


def _no_such(name: str, names: Collection[str]) -> str:
    guess = get_close_matches(name, names, n=1)
    if name in vars(ResourceOptions()):
        return f"{name} is an option. Write opts=ResourceOptions({name}=...)"
    return f"there is no argument {name}" + (f" (did you mean {guess[0]}?)" if guess else "")
