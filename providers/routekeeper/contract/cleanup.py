"""Delete what a run created, in rounds, until all is gone or nothing more can be deleted."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import NamedTuple

from routekeeper.contract.client import Client
from routekeeper.contract.created import RUN_TAG, CreatedResources, Resource
from routekeeper.contract.errors import RunStopped, reason_for
from routekeeper.contract.resource_types import RESOURCE_TYPES, ResourceType
from routekeeper.contract.rows import is_deleted_or_deleting, tags_of

# For this long after a create, NotFound may only mean that EC2 cannot see the resource yet.
_NEW_SECONDS = 300.0
# Keep trying this long after the last progress. A short --wait must not leave things behind.
_PATIENCE_SECONDS = 600.0
# The rounds draw on the same request limits as the rest of the account.
_GAP_SECONDS = (2.0, 15.0)
# With no record of a run, only reads say what it made. They are repeated for this long.
_SEARCH_SECONDS = 30.0
# After this long without progress, tell the user what the cleanup is waiting for.
_QUIET_SECONDS = 20.0


class Leftover(NamedTuple):
    """A Leftover is a resource that the cleanup could not delete, or could not rule out."""

    type_name: str
    id: str  # empty if the resource may or may not exist
    reason: str

    def __str__(self) -> str:
        return f"{self.type_name} {self.id or '(perhaps)'}: {self.reason}"


class Cleanup:
    """A Cleanup deletes one run's resources, and retries those that EC2 refuses."""

    def __init__(
        self, client: Client, created: CreatedResources, say: Callable[[str], None]
    ) -> None:
        self._client, self._created, self._say = client, created, say
        self._search_failures: dict[ResourceType, str] = {}

    def run(self, *, has_record: bool = True) -> list[Leftover]:
        """Clean up, and return what is left. Without a record, find the resources by their tag."""
        created, wait_seconds = self._created, max(self._client.wait_seconds, _PATIENCE_SECONDS)
        progress, progress_at, announced = (0, 0), self._client.clock.now(), None
        for _ in self._client.rounds(inf, _GAP_SECONDS):
            self._round(created.unanswered_types if has_record else RESOURCE_TYPES)
            left, now = self._leftovers(), self._client.clock.now()
            if progress != (len(created.live), len(created.deleted)):
                progress, progress_at = (len(created.live), len(created.deleted)), now
            idle = now - progress_at
            if idle >= wait_seconds or (not left and (has_record or idle >= _SEARCH_SECONDS)):
                break
            if left and idle >= _QUIET_SECONDS and announced != progress:
                announced = progress
                self._say(f"Waiting up to {wait_seconds:g} s for the {left[0]}.")
        return left

    def _round(self, searched: tuple[ResourceType, ...]) -> None:
        """Search for resources of the given types, and then try each delete once."""
        self._search_failures = {}
        try:
            for resource_type in searched:
                self._search(resource_type)
            for resource in self._in_deletion_order():
                self._remove(resource)
        except RunStopped as stop:
            self._search_failures = dict.fromkeys(searched, str(stop))
            for resource in self._created.live.values():
                resource.obstacle = str(stop)

    def _search(self, resource_type: ResourceType) -> None:
        """Add each resource of this type that has the run's tag and is not yet known."""
        created = self._created
        wanted = {f"tag:{RUN_TAG}": created.run_id} if resource_type.has_tag_filter else {}
        try:
            rows = resource_type.find(self._client, wanted)
        except Exception as failure:
            self._search_failures[resource_type] = reason_for(failure)
            return
        for row in rows:
            identifier = row[resource_type.id_field]
            is_new = identifier not in created.live and identifier not in created.deleted
            has_run_tag = tags_of(row).get(RUN_TAG) == created.run_id
            if is_new and has_run_tag and not is_deleted_or_deleting(row):
                created.add(resource_type, identifier, self._client.clock.now())
                created.unanswered -= Counter([resource_type])

    def _remove(self, resource: Resource) -> None:
        """Try to delete a resource, and note either that it is gone or why it is not."""
        try:
            if self._delete(resource):
                self._created.mark_deleted(resource.id)
        except Exception as failure:
            resource.obstacle = reason_for(failure)

    def _delete(self, resource: Resource) -> bool:
        """Detach and delete a resource, and tell whether it is gone or on its way."""
        client, (action, params) = self._client, resource.type.deletion(resource.id)
        # Only the delete's answer counts, so what cannot be read or released is passed over.
        with suppress(Exception):
            if resource.type.release and (row := resource.type.read(client, resource.id)):
                for write in resource.type.release(client, row):
                    self._created.ask(client, *write)
        answer = self._created.ask(client, action, params)
        if not answer.code:
            return True
        resource.obstacle = f"{action} answered {answer}"
        if answer.code.endswith("NotFound"):
            age = client.clock.now() - resource.known_since
            return resource.is_known_to_writes or age >= _NEW_SECONDS
        resource.is_known_to_writes = True
        return is_deleted_or_deleting(resource.type.read(client, resource.id))

    def _in_deletion_order(self) -> list[Resource]:
        return sorted(
            self._created.live.values(), key=lambda resource: RESOURCE_TYPES.index(resource.type)
        )

    def _leftovers(self) -> list[Leftover]:
        unseen = "its create got no answer, and no read has shown it"
        doubts = dict.fromkeys(self._created.unanswered_types, unseen) | self._search_failures
        known = [Leftover(r.type.name, r.id, r.obstacle) for r in self._in_deletion_order()]
        return known + [Leftover(each.name, "", reason) for each, reason in doubts.items()]
