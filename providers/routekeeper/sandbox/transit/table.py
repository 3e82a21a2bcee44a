"""Hold the contents of one transit gateway route table."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from math import inf

from routekeeper.sandbox.request import Request
from routekeeper.sandbox.timeline import Timeline

BLACKHOLE = "blackhole"
ENABLED = "enabled"


@dataclass
class TransitTable:
    """A TransitTable changes through its methods, which record each change in the history."""

    id: str
    gateway_id: str
    created_at: float
    deleted_at: float = inf
    creation_time: datetime = field(default_factory=lambda: datetime.now(UTC))
    routes: Timeline[str] = field(default_factory=Timeline)
    references: Timeline[str] = field(default_factory=Timeline)
    propagating: Timeline[str] = field(default_factory=Timeline)
    tags: Timeline[str] = field(default_factory=Timeline)

    @property
    def is_deleted(self) -> bool:
        return self.deleted_at < inf

    def state(self, request: Request) -> str:
        time, seconds = request.seen_at, request.weather.pending_seconds
        if time >= self.deleted_at:
            return "deleting" if time < self.deleted_at + seconds else "deleted"
        return "pending" if time < self.created_at + seconds else "available"

    def set_route(self, request: Request, block: str, target: str | None) -> None:
        former = self.routes.put(block, target, request.now)
        request.record("transit route", self.id, block, former, target)

    def set_reference(self, request: Request, list_id: str, target: str | None) -> None:
        former = self.references.put(list_id, target, request.now)
        request.record("reference", self.id, list_id, former, target)

    def set_propagation(self, request: Request, attachment_id: str, *, enabled: bool) -> None:
        after = ENABLED if enabled else None
        before = self.propagating.put(attachment_id, after, request.now)
        request.record("transit propagation", self.id, attachment_id, before, after)

    def set_tag(self, request: Request, key: str, value: str | None) -> None:
        request.record("tag", self.id, key, self.tags.put(key, value, request.now), value)

    def delete(self, request: Request) -> None:
        """Remove each entry, so that the history shows its loss, and mark the table deleted."""
        for block in list(self.routes.now):
            self.set_route(request, block, None)
        for list_id in list(self.references.now):
            self.set_reference(request, list_id, None)
        for attachment_id in list(self.propagating.now):
            self.set_propagation(request, attachment_id, enabled=False)
        for key in list(self.tags.now):
            self.set_tag(request, key, None)
        self.deleted_at = request.now
        request.record("transit table", self.id, "", self.gateway_id, None)
