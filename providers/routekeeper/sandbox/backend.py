"""The routing of every account and region, and the writes that are still on their way to it."""

from bisect import insort
from random import Random

from botocore.exceptions import ClientError

from routekeeper.sandbox.inventory import Inventory
from routekeeper.sandbox.request import Json, Request
from routekeeper.sandbox.routing import Routing

# An account and a region.
Home = tuple[str, str]


class Backend:
    def __init__(self, ids: Random) -> None:
        self._ids = ids
        self._homes: dict[Home, Routing] = {}
        self._late: list[tuple[str, Request, Home]] = []

    def apply(self, action: str, request: Request, home: Home) -> Json:
        reply = self._routing(home).apply(action, request)
        if request.call:
            request.call.applied = request.call.is_write
        return reply

    def notice(self, request: Request, home: Home) -> None:
        """Take in what moto has done, in `home` and wherever else that reaches."""
        self._routing(home)
        for routing in self._homes.values():
            routing.notice(request)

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

    def _routing(self, home: Home) -> Routing:
        if home not in self._homes:
            self._homes[home] = Routing(Inventory(*home), self._new_id)
        return self._homes[home]

    def _new_id(self, prefix: str) -> str:
        return f"{prefix}-{self._ids.getrandbits(68):017x}"
