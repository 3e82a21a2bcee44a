"""Keep track of which table each subnet, gateway, address pool and VPC uses."""

from collections import defaultdict
from dataclasses import dataclass, replace

from routekeeper.sandbox.errors import not_found
from routekeeper.sandbox.formats import Json
from routekeeper.sandbox.log import Change, Kind
from routekeeper.sandbox.request import Request
from routekeeper.sandbox.timeline import Timeline

MAIN = "Main"


@dataclass(frozen=True)
class Association:
    """An Association ties a subnet, a gateway, an address pool or a VPC to a table."""

    id: str
    table_id: str
    id_field: str  # MAIN, or the field that holds resource_id, such as "SubnetId"
    resource_id: str  # the VPC, for a main association
    created_at: float
    failure: str | None = None
    is_leaving: bool = False

    def state(self, request: Request) -> Json:
        """Return the AssociationState that this request sees."""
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
            "Main": self.id_field == MAIN,
            "AssociationState": state,
        } | ({} if self.id_field == MAIN else {self.id_field: self.resource_id})


class Associations(Timeline[Association]):
    """This timeline maps the ID of each associated resource to its association."""

    def change(self, request: Request, resource_id: str, new: Association | None) -> None:
        """Set a resource's association, or remove it with None, and record the change."""
        old = self.put(resource_id, new, request.now)
        before, after = _table_in_effect(old), _table_in_effect(new)
        # Record it even if the table stays the same, because the old ID has stopped working.
        if before or after:
            kind: Kind = "main association" if resource_id.startswith("vpc-") else "association"
            request.history.append(
                Change(request.now, kind, resource_id, "", before, after, request.call)
            )

    def named_by(self, request: Request) -> Association:
        """Return the association that a write names in its AssociationId."""
        wanted = request.params["AssociationId"]
        found = next((each for each in self.now.values() if each.id == wanted), None)
        if found is None or request.is_entry_too_new(found.created_at):
            raise not_found("InvalidAssociationID.NotFound", wanted)
        return found

    def by_table(self, request: Request) -> defaultdict[str, list[Association]]:
        """Return each table's associations as a read sees them, even those that are leaving."""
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


def _table_in_effect(association: Association | None) -> str | None:
    return association.table_id if association and association.failure is None else None
