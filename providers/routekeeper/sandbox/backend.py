"""Hold the routing of every account and region, and the late writes that have yet to land."""

from bisect import insort
from random import Random

from botocore.exceptions import ClientError

from routekeeper.sandbox.formats import Json
from routekeeper.sandbox.inventory import Inventory
from routekeeper.sandbox.request import Request
from routekeeper.sandbox.routing import Routing

# This is an account ID and a region.
AccountRegion = tuple[str, str]


class Backend:
    """A Backend passes each action to the routing of the caller's account and region."""

    def __init__(self, ids: Random) -> None:
        self._ids = ids
        self._routings: dict[AccountRegion, Routing] = {}
        self._late_writes: list[tuple[str, Request, AccountRegion]] = []

    def apply(self, action: str, request: Request, account_region: AccountRegion) -> Json:
        """Run an action now, and mark its logged call as applied if it is a write."""
        reply = self._routing(account_region).apply(action, request)
        if request.call:
            request.call.applied = request.call.is_write
        return reply

    def sync_with_moto(self, request: Request, account_region: AccountRegion) -> None:
        """Take in moto's changes in every account, since accounts can share a gateway."""
        self._routing(account_region)
        for routing in self._routings.values():
            routing.sync_with_moto(request)

    def postpone(self, action: str, request: Request, account_region: AccountRegion) -> None:
        """Hold a write back until the time `request.now`."""
        insort(self._late_writes, (action, request, account_region), key=lambda late: late[1].now)

    def land_late_writes(self, now: float) -> None:
        """Apply each postponed write that is due by `now`, oldest first."""
        while self._late_writes and self._late_writes[0][1].now <= now:
            action, request, account_region = self._late_writes.pop(0)
            try:
                self.apply(action, request, account_region)
            except ClientError as error:
                # The caller has gone, so only the log learns of the error.
                if request.call:
                    request.call.error = error.response["Error"]["Code"]

    def _routing(self, account_region: AccountRegion) -> Routing:
        if account_region not in self._routings:
            self._routings[account_region] = Routing(Inventory(*account_region), self._new_id)
        return self._routings[account_region]

    def _new_id(self, prefix: str) -> str:
        return f"{prefix}-{self._ids.getrandbits(68):017x}"
