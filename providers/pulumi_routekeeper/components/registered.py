"""Asks the engine what this run has made of a resource so far."""

import asyncio
from typing import NamedTuple

import grpc

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin.stack_state import StoredResource
from routekeeper.errors import RoutekeeperError


class Registered(NamedTuple):
    """Holds a resource as this run has it. In a preview, a change leaves its outputs unknown."""

    id: object
    resource: StoredResource


async def registered(urn: str) -> Registered | None:
    """Return the resource at `urn`, or None if this run has neither declared nor refreshed it."""
    try:
        reply = await asyncio.to_thread(sdk.invoke, "pulumi:pulumi:getResource", {"urn": urn})
    except grpc.RpcError as error:
        if "unknown resource" in str(error.details()):
            return None
        raise RoutekeeperError(
            f"Routekeeper could not tell what becomes of {urn}, and so what traffic this run "
            f"would lose. Run again. The engine said: {error.details()}"
        ) from None
    return Registered(reply.get("id"), StoredResource(urn, reply.get("state") or {}))
