"""Honours an `aws.Provider` that one of the program's `transforms` sets.

The engine runs those after the SDK has sent a resource, so the constructor never sees what they do.
Left alone, the engine would hand our resource to pulumi-aws's plugin, or the resource would miss
the provider that its parent was given and use the stack's credentials.
"""

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.aws_providers import label_of
from pulumi_routekeeper.plugin.gate import GATE
from pulumi_routekeeper.plugin.state import METADATA, PROVIDER, PROVIDER_SETTINGS, TABLE_ACCESS
from pulumi_routekeeper.resources import identity
from pulumi_routekeeper.resources.errors import ProgramError
from routekeeper.ec2.tables import TABLE_SIGNATURES

_OUR_TYPES = ("pulumi-python:dynamic/routekeeper:", "routekeeper:index:")
_AWS_PROVIDER = "pulumi:providers:aws"


async def follow_provider(step: sdk.TransformStep) -> None:
    """Note the provider that a transform has left a resource with, and pass it on if it is ours."""
    known, key = identity.from_transforms(), _key(step)
    before, after = _aws_provider(step.providers_before), _aws_provider(step.providers_after)
    if provider := after or (step.parent and known.inherited.get(identity.key(step.parent))):
        known.inherited[key] = provider
    if after and after != before and step.type.startswith(_OUR_TYPES):
        known.given[key] = after
        if step.is_custom:
            step.restore_provider()
            await _use_provider(step, after)


async def _use_provider(step: sdk.TransformStep, provider: str) -> None:
    props = step.props
    metadata = sdk.inner_mapping(props[METADATA])
    if metadata.get(PROVIDER) == provider or metadata["kind"] == GATE:
        return
    if metadata.get(state.IN_LAYOUT):
        raise ProgramError(
            f"A transform gives {label_of(provider)} to {step.name!r}, but not to its component, "
            "which reads EC2 before its children exist. Give the provider to the component."
        )
    metadata[PROVIDER] = provider
    metadata.pop(TABLE_ACCESS, None)
    text = await identity.settings_text(provider)
    props[PROVIDER_SETTINGS] = sdk.output_value(text, is_secret=True, depends_on=[provider])
    if metadata["kind"] in TABLE_SIGNATURES:
        tags, is_secret = await identity.default_tags(provider)
        metadata.pop("defaultTags", None)
        if tags != {}:
            metadata["defaultTags"] = sdk.output_value(tags, is_secret=is_secret)
    step.props = props


def _key(step: sdk.TransformStep) -> str:
    """Return what `identity.key` will give for the resource's URN."""
    parent_types = step.parent and step.parent.split("::", 3)[2]
    is_top_level = parent_types in ("", "pulumi:pulumi:Stack")
    return f"{'' if is_top_level else f'{parent_types}$'}{step.type}::{step.name}"


def _aws_provider(urns: list[str]) -> str | None:
    return next((urn for urn in urns if urn.split("::", 3)[2].endswith(_AWS_PROVIDER)), None)
