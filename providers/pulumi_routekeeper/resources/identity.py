"""Finds the `aws.Provider` that a resource was given, and turns its settings into an input."""

from collections.abc import Awaitable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pulumi
from pulumi import Output, ResourceOptions

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin.aws_providers import AwsProvider, label_of
from pulumi_routekeeper.plugin.config import read_default_tags
from pulumi_routekeeper.plugin.state import Props
from pulumi_routekeeper.resources import engine, options, tasks

_DEFAULT_TAGS = "defaultTags"


class Identity(NamedTuple):
    """Says whose credentials a resource uses. With neither field, they are the stack's."""

    provider: str | None = None  # the URN of an aws.Provider
    access: Props | None = None


@dataclass
class FromTransforms:
    """Holds the URNs of the providers that `transforms` have set, by each resource's `key`."""

    # For Routekeeper's own resources and components, where a transform outranks the options.
    given: dict[str, str] = field(default_factory=dict)
    # For any resource, the provider that the engine would pass to a child that has none.
    inherited: dict[str, str] = field(default_factory=dict)


from_transforms = tasks.one_for_each_run(FromTransforms)


def key(urn: str) -> str:
    """Return a URN without its stack and project, which the engine does not tell a transform."""
    return urn.split("::", 2)[2]


async def find(opts: ResourceOptions, access: Props | None = None) -> Identity:
    """Return the identity of a resource that has these options and this `access`."""
    provider = options.own_provider(opts, "aws")
    if opts.parent and not provider:
        # The engine has run the parent's transforms by the time that it gives a URN.
        parent = key(str(await opts.parent.urn.future()))
        if given := from_transforms().given.get(parent):
            return Identity(given, access)
        if not (provider := options.inherited_provider(opts, "aws")):
            return Identity(from_transforms().inherited.get(parent), access)
    return Identity(await provider.urn.future() if provider else None, access)


async def as_registered(resource: pulumi.Resource, declared: Awaitable[Identity]) -> Identity:
    """Return a resource's identity after `transforms`, once the engine has dealt with it."""
    urn, identity = str(await resource.urn.future()), await declared
    return identity._replace(provider=from_transforms().given.get(key(urn), identity.provider))


async def settings(provider: str) -> AwsProvider | None:
    """Return a provider's settings, or None if it has failed or a preview does not know them."""
    outputs = await engine.provider_outputs(provider)
    found = AwsProvider.from_outputs(provider, outputs) if outputs else None
    return found if found and found.is_known else None


async def settings_text(provider: str) -> str | None:
    """Return the settings as a resource stores them, or None if a preview does not know them."""
    found = await settings(provider)
    # An update would drop an unknown input, and the resource must still depend on its provider.
    return found.to_text() if found else None if pulumi.runtime.is_dry_run() else ""


async def settings_input(identity: Awaitable[Identity]) -> Output[Any] | None:
    """Return the secret input that has the settings, or None if there is no provider."""
    if not (provider := (await identity).provider):
        return None
    text = await settings_text(provider)
    value = pulumi.UNKNOWN if text is None else Output.secret(text)
    # With this dependency, the role that the provider assumes outlives what is deleted with it.
    return sdk.depending_on(provider).apply(lambda _: value)


async def default_tags(provider: str | None) -> tuple[dict[str, str] | None, bool]:
    """Return the provider's default tags, or else the stack's, and whether they are secret.

    The tags are None if a preview does not know them.
    """
    if not provider:
        name = f"aws:{_DEFAULT_TAGS}"
        return read_default_tags(pulumi.runtime.get_config), pulumi.runtime.is_config_secret(name)
    marked = (await engine.provider_outputs(provider)).get(_DEFAULT_TAGS)
    if sdk.has_unknown(marked):
        return None, False
    plain, name = sdk.without_secret_marks(marked), f"{label_of(provider)}, default_tags"
    return read_default_tags(lambda _: plain, name, is_secret=plain != marked), plain != marked
