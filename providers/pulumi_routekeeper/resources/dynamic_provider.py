"""Registers the one `pulumi-python` provider that all resources share, if the engine will not.

With `pulumi:disable-default-providers`, each resource must name its provider. Each provider is a
process, and a second process would have a second ledger.
"""

import pulumi
from pulumi import Output

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin.config import disables_default_provider, keys_in_use
from pulumi_routekeeper.resources import tasks

PACKAGE = "pulumi-python"


@tasks.one_for_each_run
def explicit() -> pulumi.ProviderResource | None:
    """Return this run's provider, or None if the default one serves."""
    lookup = pulumi.runtime.get_config
    if sdk.is_mocked() or not disables_default_provider(lookup, PACKAGE):
        return None
    # Only a default provider is given the stack's config.
    config = {key: Output.secret(value) for key, value in keys_in_use(lookup).items()}
    # This gives it the default provider's URN. So in a run that turns the setting on or off, the
    # old resources are deleted by the same process that has created the new ones.
    return pulumi.ProviderResource(PACKAGE, "default", config)
