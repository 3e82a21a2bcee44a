"""What a routing action is given, and how it says no."""

import ipaddress
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from botocore.exceptions import ClientError

from routekeeper.sandbox.log import Call, Change, Kind
from routekeeper.sandbox.timeline import Timeline
from routekeeper.sandbox.weather import Weather

Json = dict[str, Any]


@dataclass(frozen=True)
class Request:
    params: Json
    now: float
    as_of: float  # how far the replica that serves a read has got
    weather: Weather
    faults: Counter[str] = field(default_factory=Counter)
    history: list[Change] = field(default_factory=list)
    call: Call | None = None

    @property
    def seen_at(self) -> float:
        return min(self.as_of, self.now)

    @property
    def filters(self) -> dict[str, list[str]]:
        return {each["Name"]: each["Values"] for each in self.params.get("Filters", ())}

    @property
    def specified_tags(self) -> dict[str, str]:
        specifications = self.params.get("TagSpecifications", ())
        return {
            tag["Key"]: tag.get("Value", "")
            for each in specifications
            for tag in each.get("Tags", ())
        }

    def either(self, usual: str, other: str) -> str:
        """One of two answers, where nobody knows which EC2 gives."""
        return other if self.weather.other_answers else usual

    def accepts_identical_create(self) -> bool:
        self.faults[f"identical create {self.weather.identical_create}"] += 1
        return self.weather.identical_create == "accepted"

    def misses_entry(self, created_at: float) -> bool:
        """Whether a route or an association is too new for this write to see."""
        seconds = self.weather.new_entry_seconds
        is_missed = seconds > 0 and self.now < created_at + seconds
        if is_missed:
            self.faults["unseen new entry"] += 1
        return is_missed

    def misses_table(self, created_at: float) -> bool:
        is_missed = self.now < created_at + self.weather.new_table_seconds
        if is_missed:
            self.faults["unseen new table"] += 1
        return is_missed

    def sees(self, entries: Timeline[str], key: str) -> bool:
        """Whether an entry is there, and old enough for this write to see."""
        return key in entries.now and not self.misses_entry(entries.added_at(key))

    def listed(self, entries: Timeline[str]) -> dict[str, tuple[str, str | None]]:
        """Each entry that this read shows, and its state if that is a passing one."""
        recent = dict(entries.recent(self.seen_at, self.weather.pending_seconds))
        leaving = {key: (former, "deleting") for key, former in recent.items() if former}
        states = {key: "modifying" if former else "pending" for key, former in recent.items()}
        present = entries.at(self.as_of).items()
        return leaving | {key: (value, states.get(key)) for key, value in present}

    def count_state(self, state: str) -> None:
        """Note a state that a read is about to show."""
        if state in ("pending", "modifying", "associating", "enabling"):
            self.faults["pending entry"] += 1
        elif state in ("deleting", "disassociating", "disabling"):
            self.faults["leaving entry"] += 1

    def record(
        self, kind: Kind, place: str, key: str, before: str | None, after: str | None
    ) -> None:
        if before != after:
            self.history.append(Change(self.now, kind, place, key, before, after, self.call))

    def page(self, items: list[Json], default_size: int) -> tuple[list[Json], Json]:
        start = int(self.params.get("NextToken", 0))
        end = start + self.params.get("MaxResults", default_size)
        return items[start:end], {"NextToken": str(end)} if end < len(items) else {}


def refusal(code: str, message: str) -> ClientError:
    return ClientError({"Error": {"Code": code, "Message": message}}, "sandbox")


def not_found(code: str, identifier: str) -> ClientError:
    return refusal(code, f"The ID '{identifier}' does not exist")


def tag_list(tags: dict[str, str]) -> list[Json]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def masked(block: str) -> str:
    """EC2 drops host bits without a word."""
    try:
        return str(ipaddress.ip_network(block, strict=False))
    except ValueError:
        raise refusal("InvalidParameterValue", f"'{block}' is not a valid CIDR block") from None
