"""What one run has made.

Every write passes through here. A create is tagged and remembered, and no write may name
anything else.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from routekeeper.contract.calls import Answer, Calls, Halted, Json, Unanswered, Untried, is_read
from routekeeper.contract.sorts import SORTS, Sort

RUN_TAG = "routekeeper:check"
_CREATED_BY = {sort.create: sort for sort in SORTS}


@dataclass
class Thing:
    sort: Sort
    id: str
    known_since: float
    obstacle: str = "it was not tried"  # to its removal
    is_known_to_writes: bool = False


@dataclass
class Belongings:
    run_id: str
    live: dict[str, Thing] = field(default_factory=dict)
    gone: set[str] = field(default_factory=set)
    # Creates that got no answer, and that no read has accounted for.
    unanswered: Counter[Sort] = field(default_factory=Counter)

    @property
    def tags(self) -> list[Json]:
        return [
            {"Key": RUN_TAG, "Value": self.run_id},
            {"Key": "Name", "Value": f"routekeeper-check-{self.run_id}"},
        ]

    def ask(self, calls: Calls, action: str, params: Json) -> Answer:
        foreign = set(_named_in(params)) - self.live.keys() - self.gone
        if foreign and not is_read(action):
            raise Untried(f"{action} was not sent, as this run did not make {min(foreign)}")
        if sort := _CREATED_BY.get(action):
            return self._create(calls, sort, params)
        answer = calls.ask(action, params)
        for thing in list(self.live.values()):
            if not answer.code and thing.sort.deletion(thing.id) == (action, params):
                self.forget(thing.id)
        return answer

    def own(self, sort: Sort, identifier: str, now: float) -> None:
        self.live.setdefault(identifier, Thing(sort, identifier, now))

    def forget(self, identifier: str) -> None:
        self.live.pop(identifier, None)
        self.gone.add(identifier)

    def _create(self, calls: Calls, sort: Sort, params: Json) -> Answer:
        tagged = {"TagSpecifications": [{"ResourceType": sort.resource_type, "Tags": self.tags}]}
        # Counted first, so that whatever goes wrong, the cleanup looks for it.
        self.unanswered[sort] += 1
        try:
            answer = calls.ask(sort.create, params | tagged)
        except (Untried, Halted) as failure:
            if not isinstance(failure, Unanswered):
                self.unanswered[sort] -= 1
            raise
        if not answer.code:
            self.own(sort, answer.reply[sort.key][sort.id_field], calls.clock.now())
        self.unanswered[sort] -= 1
        return answer


def _named_in(params: Json) -> Iterator[str]:
    """An association is not counted: it has no tags, and is only ever read off a table of ours."""
    for name, value in params.items():
        if name.endswith(("Id", "Ids", "Resources")) and name != "AssociationId":
            yield from [value] if isinstance(value, str) else value
