"""Which table each attachment uses."""

from dataclasses import dataclass
from math import inf

from routekeeper.sandbox.request import Request
from routekeeper.sandbox.timeline import Timeline


@dataclass(frozen=True)
class Link:
    table_id: str  # a route table or a policy table
    created_at: float
    gone_at: float = inf  # when its disassociation ends

    @property
    def is_leaving(self) -> bool:
        return self.gone_at < inf

    def state(self, request: Request) -> str:
        if self.is_leaving:
            return "disassociating"
        is_pending = request.seen_at < self.created_at + request.weather.pending_seconds
        return "associating" if is_pending else "associated"


class Links(Timeline[Link]):
    """By attachment."""

    def change(self, request: Request, attachment_id: str, new: Link | None) -> None:
        old = self.put(attachment_id, new, request.now)
        # Traffic loses its table when a disassociation begins.
        before, after = (
            each.table_id if each and not each.is_leaving else None for each in (old, new)
        )
        request.record("transit association", attachment_id, "", before, after)

    def seen_by(self, request: Request) -> dict[str, Link]:
        links = self.at(request.as_of).items()
        return {user: link for user, link in links if request.seen_at < link.gone_at}
