"""The routing of every account and region, and the writes that are still on their way to it."""

from bisect import insort
from collections.abc import Callable
from random import Random

from botocore import xform_name
from botocore.exceptions import ClientError

from routekeeper.sandbox.inventory import Inventory
from routekeeper.sandbox.request import Json, Request
from routekeeper.sandbox.transit_routing import TransitRouting
from routekeeper.sandbox.vpc_routing import VpcRouting

# An account and a region.
Home = tuple[str, str]

# Those that the server takes from moto, which says more of an attachment than we can.
ACTIONS = [
    name.title().replace("_", "")
    for service in (VpcRouting, TransitRouting)
    for name in vars(service)
    if not name.startswith("_") and not name.endswith("_attachments")
]


class Backend:
    def __init__(self, ids: Random) -> None:
        self._ids = ids
        self._homes: dict[Home, tuple[VpcRouting, TransitRouting]] = {}
        self._late: list[tuple[str, Request, Home]] = []

    def apply(self, action: str, request: Request, home: Home) -> Json:
        if home not in self._homes:
            inventory = Inventory(*home)
            self._homes[home] = VpcRouting(inventory, home[0], self._ids), TransitRouting(inventory)
        service = self._homes[home]["TransitGateway" in action]
        handler: Callable[[Request], Json] = getattr(service, xform_name(action))
        reply = handler(request)
        if request.call:
            request.call.applied = request.call.is_write
        return reply

    def postpone(self, action: str, request: Request, home: Home) -> None:
        """Keep a write until `request.now`."""
        insort(self._late, (action, request, home), key=lambda late: late[1].now)

    def land_late_writes(self, now: float) -> None:
        while self._late and self._late[0][1].now <= now:
            action, request, home = self._late.pop(0)
            try:
                self.apply(action, request, home)
            except ClientError as error:
                # Only the log is left to hear it.
                if request.call:
                    request.call.error = error.response["Error"]["Code"]
