"""Says which settings a component reads EC2 with, in the process of the user's program."""

import pulumi
from pulumi import ResourceOptions

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin.aws_providers import label_of
from pulumi_routekeeper.plugin.config import StackConfig
from pulumi_routekeeper.resources import identity
from pulumi_routekeeper.resources.table import TableResource
from routekeeper.errors import RoutekeeperError


async def config_of(component: pulumi.Resource, stack: StackConfig) -> StackConfig:
    """Return `stack`, with the settings of the aws.Provider that the component's tables use."""
    # A transformation may give the provider to the children, and not to the component.
    tables = [each for each in sdk.children_of(component) if isinstance(each, TableResource)]
    if first := min(tables, key=lambda table: table.pulumi_resource_name, default=None):
        provider = (await first.declared_identity()).provider
    else:
        provider = (await identity.find(ResourceOptions(parent=component))).provider
    if not provider:
        return stack
    if not (settings := await identity.settings(provider)):
        raise RoutekeeperError(f"The settings of its {label_of(provider)} are not known yet.")
    return settings.config(stack)
