"""Keep track of the resources that one run has created.

Every write passes through here. A create is tagged and remembered, and no write may name a resource
that the run did not create.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from routekeeper.contract.client import Answer, Client, Json, is_read
from routekeeper.contract.errors import NotTried, RunStopped, UnansweredWrite
from routekeeper.contract.resource_types import RESOURCE_TYPES, ResourceType

RUN_TAG = "routekeeper:check"
_CREATED_BY = {resource_type.create_action: resource_type for resource_type in RESOURCE_TYPES}


@dataclass
class Resource:
    """A Resource is something that the run has created, and must delete."""

    type: ResourceType
    id: str
    known_since: float
    obstacle: str = "it was not tried"  # why it has not been deleted
    is_known_to_writes: bool = False  # once True, NotFound means that it is really gone


@dataclass
class CreatedResources:
    """CreatedResources lists a run's resources, and keeps its writes away from all others."""

    run_id: str
    live: dict[str, Resource] = field(default_factory=dict)
    deleted: set[str] = field(default_factory=set)
    # This counts the creates that got no answer, and whose resource no read has found.
    unanswered: Counter[ResourceType] = field(default_factory=Counter)

    @property
    def tags(self) -> list[Json]:
        return [
            {"Key": RUN_TAG, "Value": self.run_id},
            {"Key": "Name", "Value": f"routekeeper-check-{self.run_id}"},
        ]

    @property
    def unanswered_types(self) -> tuple[ResourceType, ...]:
        """Return the types of which an unanswered create may have left a resource."""
        return tuple(each for each, count in self.unanswered.items() if count > 0)

    def ask(self, client: Client, action: str, params: Json) -> Answer:
        """Make a call, and note what it creates or deletes. Refuse to write to anything else."""
        foreign = set(_ids_in(params)) - self.live.keys() - self.deleted
        if foreign and not is_read(action):
            raise NotTried(f"{action} was not sent, as this run did not make {min(foreign)}")
        if resource_type := _CREATED_BY.get(action):
            return self._create(client, resource_type, params)
        answer = client.ask(action, params)
        for resource in list(self.live.values()):
            if not answer.code and resource.type.deletion(resource.id) == (action, params):
                self.mark_deleted(resource.id)
        return answer

    def add(self, resource_type: ResourceType, identifier: str, now: float) -> None:
        self.live.setdefault(identifier, Resource(resource_type, identifier, now))

    def mark_deleted(self, identifier: str) -> None:
        self.live.pop(identifier, None)
        self.deleted.add(identifier)

    def _create(self, client: Client, resource_type: ResourceType, params: Json) -> Answer:
        tagged = {
            "TagSpecifications": [{"ResourceType": resource_type.tag_type, "Tags": self.tags}]
        }
        # Count the create first, so that the cleanup looks for it whatever goes wrong.
        self.unanswered[resource_type] += 1
        try:
            answer = client.ask(resource_type.create_action, params | tagged)
        except (NotTried, RunStopped) as failure:
            if not isinstance(failure, UnansweredWrite):
                self.unanswered[resource_type] -= 1
            raise
        if not answer.code:
            self.add(
                resource_type,
                answer.reply[resource_type.reply_key][resource_type.id_field],
                client.clock.now(),
            )
        self.unanswered[resource_type] -= 1
        return answer


def _ids_in(params: Json) -> Iterator[str]:
    """Yield the resource IDs in a call's parameters.

    An association's ID is left out, because it has no tags and only ever comes from one of the
    run's own tables.
    """
    for name, value in params.items():
        if name.endswith(("Id", "Ids", "Resources")) and name != "AssociationId":
            yield from [value] if isinstance(value, str) else value
