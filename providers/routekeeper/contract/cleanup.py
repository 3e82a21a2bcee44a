"""Removing what a run made, in rounds, until all is gone or nothing more will go."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import NamedTuple

from routekeeper.contract.belongings import RUN_TAG, Belongings, Thing
from routekeeper.contract.calls import Calls, Halted, reason_for
from routekeeper.contract.sorts import SORTS, Sort, is_going, tags_of

# For this long after a create, "no such thing" may mean "not yet".
_NEW_SECONDS = 300.0
# How long to go on while nothing goes. A short --wait must not leave things behind.
_PATIENCE_SECONDS = 600.0
# The rounds draw on the same request limits as the rest of the account.
_GAP_SECONDS = (2.0, 15.0)
# With no record of a run, only reads say what it made. They are repeated for this long.
_SEARCH_SECONDS = 30.0
_QUIET_SECONDS = 20.0


class Leftover(NamedTuple):
    sort: str
    id: str  # empty if there only may be one
    reason: str

    def __str__(self) -> str:
        return f"{self.sort} {self.id or '(perhaps)'}: {self.reason}"


class Cleanup:
    def __init__(self, calls: Calls, made: Belongings, say: Callable[[str], None]) -> None:
        self._calls, self._made, self._say = calls, made, say
        self._unsearched: dict[Sort, str] = {}

    def run(self, *, has_record: bool = True) -> list[Leftover]:
        made, wait_seconds = self._made, max(self._calls.wait_seconds, _PATIENCE_SECONDS)
        progress, progress_at, spoken = (0, 0), self._calls.clock.now(), None
        for _ in self._calls.rounds(inf, _GAP_SECONDS):
            self._round(tuple(+made.unanswered) if has_record else SORTS)
            left, now = self._leftovers(), self._calls.clock.now()
            if progress != (len(made.live), len(made.gone)):
                progress, progress_at = (len(made.live), len(made.gone)), now
            idle = now - progress_at
            if idle >= wait_seconds or (not left and (has_record or idle >= _SEARCH_SECONDS)):
                break
            if left and idle >= _QUIET_SECONDS and spoken != progress:
                spoken = progress
                self._say(f"Waiting up to {wait_seconds:g} s for the {left[0]}.")
        return left

    def _round(self, searched: tuple[Sort, ...]) -> None:
        self._unsearched = {}
        try:
            for sort in searched:
                self._search(sort)
            for thing in self._in_order():
                self._remove(thing)
        except Halted as halt:
            self._unsearched = dict.fromkeys(searched, str(halt))
            for thing in self._made.live.values():
                thing.obstacle = str(halt)

    def _search(self, sort: Sort) -> None:
        made = self._made
        wanted = {f"tag:{RUN_TAG}": made.run_id} if sort.has_tag_filter else {}
        try:
            rows = sort.find(self._calls, wanted)
        except Exception as failure:
            self._unsearched[sort] = reason_for(failure)
            return
        for row in rows:
            identifier = row[sort.id_field]
            is_news = identifier not in made.live and identifier not in made.gone
            if is_news and tags_of(row).get(RUN_TAG) == made.run_id and not is_going(row):
                made.own(sort, identifier, self._calls.clock.now())
                made.unanswered -= Counter([sort])

    def _remove(self, thing: Thing) -> None:
        try:
            if self._delete(thing):
                self._made.forget(thing.id)
        except Exception as failure:
            thing.obstacle = reason_for(failure)

    def _delete(self, thing: Thing) -> bool:
        calls, (action, params) = self._calls, thing.sort.deletion(thing.id)
        # Only the delete's answer counts, so what cannot be read or released is passed over.
        with suppress(Exception):
            if thing.sort.release and (row := thing.sort.read(calls, thing.id)):
                for write in thing.sort.release(calls, row):
                    self._made.ask(calls, *write)
        answer = self._made.ask(calls, action, params)
        if not answer.code:
            return True
        thing.obstacle = f"{action} answered {answer}"
        if answer.code.endswith("NotFound"):
            age = calls.clock.now() - thing.known_since
            return thing.is_known_to_writes or age >= _NEW_SECONDS
        thing.is_known_to_writes = True
        return is_going(thing.sort.read(calls, thing.id))

    def _in_order(self) -> list[Thing]:
        return sorted(self._made.live.values(), key=lambda thing: SORTS.index(thing.sort))

    def _leftovers(self) -> list[Leftover]:
        unseen = "its create got no answer, and no read has shown it"
        doubts = dict.fromkeys(+self._made.unanswered, unseen) | self._unsearched
        return [
            *(Leftover(thing.sort.name, thing.id, thing.obstacle) for thing in self._in_order()),
            *(Leftover(sort.name, "", reason) for sort, reason in doubts.items()),
        ]
