"""What one run has made. Every create passes through here, to be tagged and remembered."""

from collections import Counter
from dataclasses import dataclass, field

from routekeeper.contract.calls import Answer, Calls, Json, Unanswered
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

    def write(self, calls: Calls, action: str, params: Json) -> Answer:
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
        del self.live[identifier]
        self.gone.add(identifier)

    def _create(self, calls: Calls, sort: Sort, params: Json) -> Answer:
        tagged = {"TagSpecifications": [{"ResourceType": sort.resource_type, "Tags": self.tags}]}
        try:
            answer = calls.ask(sort.create, params | tagged)
        except Unanswered:
            self.unanswered[sort] += 1
            raise
        if not answer.code:
            self.own(sort, answer.reply[sort.key][sort.id_field], calls.clock.now())
        return answer
