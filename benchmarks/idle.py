"""A dynamic provider that does nothing."""

from typing import Any

from pulumi import dynamic


class Idle(dynamic.ResourceProvider):
    serialize_as_secret_always = False

    def create(self, props: dict[str, Any]) -> dynamic.CreateResult:
        return dynamic.CreateResult("idle", props)


class IdleResource(dynamic.Resource):
    """Pulumi gives a type token to subclasses only."""
