"""Which table each subnet, gateway, address pool and VPC uses, and how a read lists that."""

from collections import defaultdict
from dataclasses import dataclass, replace

from routekeeper.sandbox.log import Change, Kind
from routekeeper.sandbox.request import Json, Request, not_found
from routekeeper.sandbox.timeline import Timeline

MAIN = "Main"


@dataclass(frozen=True)
class Association:
    id: str
    table_id: str
    role: str  # MAIN, or the field that names the user
    user: str  # the main association's is the VPC
    created_at: float
    failure: str | None = None
    is_leaving: bool = False

    def state(self, request: Request) -> Json:
        if self.is_leaving:
            return {"State": "disassociating"}
        if self.failure is not None:
            return {"State": "failed", "StatusMessage": self.failure}
        is_pending = request.seen_at < self.created_at + request.weather.pending_seconds
        return {"State": "associating" if is_pending else "associated"}

    def describe(self, request: Request) -> Json:
        state = self.state(request)
        request.count_state(state["State"])
        return {
            "RouteTableAssociationId": self.id,
            "RouteTableId": self.table_id,
            "Main": self.role == MAIN,
            "AssociationState": state,
        } | ({} if self.role == MAIN else {self.role: self.user})


class Associations(Timeline[Association]):
    """By user."""

    def change(self, request: Request, user: str, new: Association | None) -> None:
        old = self.put(user, new, request.now)
        before, after = (
            each.table_id if each and each.failure is None else None for each in (old, new)
        )
        # Also when the table stays the same: the old ID has stopped working.
        if before or after:
            kind: Kind = "main association" if user.startswith("vpc-") else "association"
            request.history.append(Change(request.now, kind, user, "", before, after, request.call))

    def named_by(self, request: Request) -> Association:
        wanted = request.params["AssociationId"]
        found = next((each for each in self.now.values() if each.id == wanted), None)
        if found is None or request.misses_entry(found.created_at):
            raise not_found("InvalidAssociationID.NotFound", wanted)
        return found

    def by_table(self, request: Request) -> defaultdict[str, list[Association]]:
        leaving = {
            former.id: replace(former, is_leaving=True)
            for _, former in self.recent(request.seen_at, request.weather.pending_seconds)
            if former
        }
        present = {each.id: each for each in self.at(request.as_of).values()}
        tables = defaultdict(list)
        for each in (leaving | present).values():
            tables[each.table_id].append(each)
        return tables
