"""Keep track of which table each attachment uses."""

from dataclasses import dataclass
from math import inf

from routekeeper.sandbox.request import Request
from routekeeper.sandbox.timeline import Timeline


@dataclass(frozen=True)
class TransitAssociation:
    """A TransitAssociation ties an attachment to a table, until its disassociation ends."""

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


class TransitAssociations(Timeline[TransitAssociation]):
    """This timeline maps the ID of each attachment to its association."""

    def change(self, request: Request, attachment_id: str, new: TransitAssociation | None) -> None:
        """Set an attachment's association, or remove it with None, and record the change."""
        old = self.put(attachment_id, new, request.now)
        before, after = _table_in_effect(old), _table_in_effect(new)
        request.record("transit association", attachment_id, "", before, after)

    def seen_by(self, request: Request) -> dict[str, TransitAssociation]:
        """Return the associations that a request sees, even those that are leaving."""
        associations = self.at(request.as_of).items()
        return {
            resource_id: association
            for resource_id, association in associations
            if request.seen_at < association.gone_at
        }


def _table_in_effect(association: TransitAssociation | None) -> str | None:
    # Traffic loses its table as soon as a disassociation begins.
    return association.table_id if association and not association.is_leaving else None
