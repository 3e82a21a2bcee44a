"""Define what the code for a routing action is given."""

from collections import Counter
from dataclasses import dataclass, field

from routekeeper.sandbox.formats import Json
from routekeeper.sandbox.log import Call, Change, Kind
from routekeeper.sandbox.timeline import Timeline
from routekeeper.sandbox.weather import Weather


@dataclass(frozen=True)
class Request:
    """A Request holds one action's parameters, its time, its weather and the logs to add to."""

    params: Json
    now: float
    as_of: float  # the time up to which the replica that serves a read has seen writes
    weather: Weather
    faults: Counter[str] = field(default_factory=Counter)
    history: list[Change] = field(default_factory=list)
    call: Call | None = None

    @property
    def seen_at(self) -> float:
        """Return the moment whose state this request sees, which is earlier if it lags."""
        return min(self.as_of, self.now)

    @property
    def filters(self) -> dict[str, list[str]]:
        return {each["Name"]: each["Values"] for each in self.params.get("Filters", ())}

    @property
    def specified_tags(self) -> dict[str, str]:
        """Return the tags in a create's TagSpecifications."""
        specifications = self.params.get("TagSpecifications", ())
        return {
            tag["Key"]: tag.get("Value", "")
            for each in specifications
            for tag in each.get("Tags", ())
        }

    def usual_or_other(self, usual: str, other: str) -> str:
        """Choose by the weather between two answers, where nobody knows which EC2 gives."""
        return other if self.weather.other_answers else usual

    def accepts_identical_create(self) -> bool:
        """Tell whether the weather accepts a repeated create, and count that as a fault."""
        self.faults[f"identical create {self.weather.identical_create}"] += 1
        return self.weather.identical_create == "accepted"

    def is_entry_too_new(self, created_at: float) -> bool:
        """Tell whether a route or an association is too new for this write to see."""
        seconds = self.weather.new_entry_seconds
        is_missed = seconds > 0 and self.now < created_at + seconds
        if is_missed:
            self.faults["unseen new entry"] += 1
        return is_missed

    def is_table_too_new(self, created_at: float) -> bool:
        """Tell whether a table is too new for this write to see."""
        is_missed = self.now < created_at + self.weather.new_table_seconds
        if is_missed:
            self.faults["unseen new table"] += 1
        return is_missed

    def can_see_entry(self, entries: Timeline[str], key: str) -> bool:
        """Tell whether an entry exists and is old enough for this write to see."""
        return key in entries.now and not self.is_entry_too_new(entries.added_at(key))

    def entries_with_states(self, entries: Timeline[str]) -> dict[str, tuple[str, str | None]]:
        """Map each entry that this read shows to its value and its state.

        The state is "pending", "modifying" or "deleting" after a recent write, and otherwise None.
        """
        recent = dict(entries.recent(self.seen_at, self.weather.pending_seconds))
        leaving = {key: (former, "deleting") for key, former in recent.items() if former}
        states = {key: "modifying" if former else "pending" for key, former in recent.items()}
        present = entries.at(self.as_of).items()
        return leaving | {key: (value, states.get(key)) for key, value in present}

    def count_state(self, state: str) -> None:
        """Count a fault if a read is about to show an entry as coming or going."""
        if state in ("pending", "modifying", "associating", "enabling"):
            self.faults["pending entry"] += 1
        elif state in ("deleting", "disassociating", "disabling"):
            self.faults["leaving entry"] += 1

    def record(
        self, kind: Kind, place: str, key: str, before: str | None, after: str | None
    ) -> None:
        """Add a change to the history, unless nothing changed."""
        if before != after:
            self.history.append(Change(self.now, kind, place, key, before, after, self.call))

    def page(self, items: list[Json], default_size: int) -> tuple[list[Json], Json]:
        """Return the requested page, and a dictionary with the NextToken if there is more."""
        start = int(self.params.get("NextToken", 0))
        end = start + self.params.get("MaxResults", default_size)
        return items[start:end], {"NextToken": str(end)} if end < len(items) else {}
