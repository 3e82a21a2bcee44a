"""Refuses, in the preview, an identity that a resource cannot or may not use."""

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.aws_providers import provider_urn, settings_in
from pulumi_routekeeper.plugin.call import Call
from pulumi_routekeeper.plugin.config import NO_DEFAULT_PROVIDERS
from pulumi_routekeeper.plugin.context import Context
from pulumi_routekeeper.plugin.state import PROVIDER_SETTINGS, Props
from routekeeper.errors import RoutekeeperError


class IdentityChecks:
    """Checks who a resource that writes to EC2 would call as."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._changed: set[str] = set()  # the URNs whose provider is not as state has it

    def check(self, call: Call, olds: Props, news: Props) -> None:
        """Refuse a provider's bad settings, and the stack's own credentials if they are barred."""
        context, settings = self._context, news.get(PROVIDER_SETTINGS)
        if provider_urn(news):
            if sdk.is_unknown(settings):
                return
            context.providers.of(news)[0].config(context.config)
        elif context.config.needs_aws_provider and not state.access_of(news):
            raise RoutekeeperError(
                f"It has no aws.Provider, and {NO_DEFAULT_PROVIDERS} forbids the default one. "
                "Give it or its parent opts=ResourceOptions(provider=...)."
            )
        if olds and settings_in(olds) != settings_in(news):
            self._changed.add(call.urn)

    def verify_account(self, call: Call, olds: Props, news: Props) -> None:
        """Sign in with a provider that has changed, and refuse it if it reaches another account.

        New settings reach state with no update. If they were wrong, nothing could delete the entry.
        """
        if call.urn not in self._changed or state.is_from_pulumi_aws(olds):
            return
        if sdk.has_unknown(state.access_of(news)):
            return
        location = state.stored_location(olds)
        reached = self._context.driver(news, location._replace(account_id=None)).account_id
        if location.account_id and reached and reached != location.account_id:
            source = (
                "its aws.Provider leads" if provider_urn(news) else "the stack's credentials lead"
            )
            raise RoutekeeperError(
                f"This resource lives in account {location.account_id}, but {source} to account "
                f"{reached}. Nothing was changed. Give it a provider for {location.account_id}"
                + ("." if provider_urn(olds) else ", or none, as it was deployed without one.")
            )
