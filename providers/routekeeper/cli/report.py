"""An audit's result, for people or for programs, with what is accepted set apart."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase

from routekeeper.cli.console import counted, print_json
from routekeeper.cli.inspection import Inspection
from routekeeper.model.slots import Slot
from routekeeper.model.values import is_destination
from routekeeper.network.audit import Finding, gravest_first
from routekeeper.network.holdings import Holder, Holdings
from routekeeper.run import Run
from routekeeper.timing.doubt import Age

# An ID or an ARN, or else a block. A longer word that only begins like a secret is not one.
_VALUE = re.compile(r"arn:[\w:/-]+|[a-z]+(?:-[a-z]+)?-[0-9a-f]+\b|[0-9a-f:.]+/\d+")


class Report:
    def __init__(self, accepted: Iterable[str], secrets: Collection[str]) -> None:
        self.findings: list[Finding] = []
        self.notes: list[str] = []
        self._checked = Counter(table=0, route=0, association=0, propagation=0)
        self._accepted = list(filter(None, ("".join(each.lower().split()) for each in accepted)))
        self._secrets = secrets

    @property
    def failing(self) -> list[Finding]:
        return [each for each in gravest_first(self.findings) if not self.is_accepted(each)]

    def is_accepted(self, finding: Finding) -> bool:
        return any(self._matches(finding, pattern) for pattern in self._accepted)

    def redacted(self, text: str) -> str:
        return _VALUE.sub(lambda value: "(secret)" if value[0] in self._secrets else value[0], text)

    def note_encrypted(self, holders: Collection[Holder]) -> None:
        if holders:
            self.notes.append(
                f"Not fully checked: {counted(len(set(holders)), 'resource')} with encrypted "
                "values. Export with --show-secrets, and pipe that in: no secret is printed."
            )

    def note_incomplete(self, holders: Iterable[Holder]) -> None:
        self.notes += (
            f"Some writes of {holder} failed. A route that it could not create is not checked. "
            "Run `pulumi up` to finish."
            for holder in holders
        )

    def note_read(self, region: str, holdings: Holdings, inspection: Inspection) -> None:
        self._checked["table"] += len(inspection.table_ids)
        declared = holdings.declared()
        self._checked.update(_noun(entry.slot) for entry in declared)
        if trusted := sorted({entry.slot.place for entry in declared if entry.is_echo}):
            self.notes.append(
                f"The routes in {', '.join(trusted)} were taken on trust: aws_route_table lists "
                "what it last read, so a stray from before the last apply passes for declared."
            )
        if not inspection.table_ids & inspection.tables.keys():
            self.notes.append(f"No table was found in {region}. Check --region and --profile.")
        for table in inspection.tables.values():
            if table.is_partial:
                self.notes.append(
                    f"EC2 did not list all of {table.id}, so it may have more strays."
                )

    def show(self, run: Run, *, as_json: bool) -> None:
        failing, notes = self.failing, [self.redacted(note) for note in self._all_notes(run)]
        accepted = [each for each in gravest_first(self.findings) if self.is_accepted(each)]
        if as_json:
            print_json(
                {
                    "findings": list(map(self._as_json, failing)),
                    "accepted": list(map(self._as_json, accepted)),
                    "checked": {f"{noun}s": number for noun, number in self._checked.items()},
                    "notes": notes,
                }
            )
            return
        for finding in failing:
            holders = (f"  see     {holder}" for holder in finding.holders)
            lines = [f"{finding.sort}: {finding.message}", *holders, f"  accept  {finding.id}", ""]
            print(self.redacted("\n".join(lines)))
        for note in notes:
            print(f"note: {note}")
        checked = ", ".join(counted(n, noun) for noun, n in (+self._checked).items()) or "nothing"
        verdict = counted(len(failing), "finding") if failing else "No findings"
        verdict += f", and {len(accepted)} accepted" if accepted else ""
        print(f"{verdict}. Checked {checked}.")

    def _all_notes(self, run: Run) -> Iterator[str]:
        yield from self.notes
        if not self._checked.total():
            yield "These states hold no routing."
        for pattern in self._accepted:
            if not any(self._matches(finding, pattern) for finding in self.findings):
                yield f"{pattern} is accepted, and no longer found. Remove it."
        settle, now = run.settings.settle_seconds, run.clock.now()
        if any(Age(each.written_at, settle, now).is_young for each in self.failing):
            yield (
                f"Some of these were written in the last {settle / 60:g} minutes, so EC2's reads "
                "may still be behind. To reread for longer, raise --wait."
            )

    def _matches(self, finding: Finding, pattern: str) -> bool:
        return fnmatchcase(self.redacted(finding.id).lower(), pattern)

    def _as_json(self, finding: Finding) -> dict[str, object]:
        texts = {
            "id": finding.id,
            "kind": finding.sort,
            "place": finding.slot.place,
            "key": finding.slot.key,
            "expected": finding.expected,
            "found": finding.found,
            "message": finding.message,
        }
        resources = [
            {"state": each.state, "resource": self.redacted(each.resource)}
            for each in finding.holders
        ]
        return {k: self.redacted(v) or None for k, v in texts.items()} | {"resources": resources}


def _noun(slot: Slot) -> str:
    if not slot.key or slot.kind.endswith("association"):
        return "association"
    return "route" if is_destination(slot.key) else "propagation"
