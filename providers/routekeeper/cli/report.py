"""Prints the result of an audit as text or as JSON, without secrets."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from routekeeper.cli.console import counted, print_json
from routekeeper.cli.region_audit import RegionAudit
from routekeeper.model.slots import Slot
from routekeeper.model.values import is_destination
from routekeeper.network.findings import Finding, most_serious_first
from routekeeper.network.stored import StateResource
from routekeeper.run import Run
from routekeeper.timing.doubt import Age

# This matches a whole ARN, ID or block, so a value that only begins like a secret is left alone.
_ID_OR_BLOCK = re.compile(r"arn:[\w:/-]+|[a-z]+(?:-[a-z]+)?-[0-9a-f]+\b|[0-9a-f:.]+/\d+")


class Report:
    """Gathers the findings and notes of an audit. `accepted` has the patterns of --accept."""

    def __init__(self, accepted: Iterable[str], secrets: Collection[str]) -> None:
        self.findings: list[Finding] = []
        self.notes: list[str] = []
        self._checked = Counter(table=0, route=0, association=0, propagation=0)
        without_spaces = ("".join(pattern.lower().split()) for pattern in accepted)
        self._accepted_patterns = [pattern for pattern in without_spaces if pattern]
        self._secrets = secrets

    @property
    def failing(self) -> list[Finding]:
        """Return the findings that the user has not accepted."""
        return [each for each in most_serious_first(self.findings) if not self.is_accepted(each)]

    def is_accepted(self, finding: Finding) -> bool:
        return any(self._matches(finding, pattern) for pattern in self._accepted_patterns)

    def redacted(self, text: str) -> str:
        """Return `text` with each secret ID or block replaced by "(secret)"."""
        return _ID_OR_BLOCK.sub(
            lambda value: "(secret)" if value[0] in self._secrets else value[0], text
        )

    def note_encrypted(self, resources: Collection[StateResource]) -> None:
        if resources:
            self.notes.append(
                f"Not fully checked: {counted(len(set(resources)), 'resource')} with encrypted "
                "values. Export with --show-secrets, and pipe that in: no secret is printed."
            )

    def note_incomplete(self, resources: Iterable[StateResource]) -> None:
        self.notes += (
            f"Some writes of {resource} failed. A route that it could not create is not checked. "
            "Run `pulumi up` to finish."
            for resource in resources
        )

    def note_region(self, audit: RegionAudit) -> None:
        """Count what was checked in one region, and note what could not be."""
        self._checked["table"] += len(audit.stored_table_ids)
        declared = audit.stored.declared()
        self._checked.update(_noun(entry.slot) for entry in declared)
        if trusted := sorted({entry.slot.place for entry in declared if entry.is_from_refresh}):
            self.notes.append(
                f"The routes in {', '.join(trusted)} were taken on trust: aws_route_table lists "
                "what it last read, so a stray from before the last apply passes for declared."
            )
        if not audit.stored_table_ids & audit.live_tables.keys():
            self.notes.append(
                f"No table was found in {audit.region}. Check --region and --profile."
            )
        for table in audit.live_tables.values():
            if table.is_partial:
                self.notes.append(
                    f"EC2 did not list all of {table.id}, so it may have more strays."
                )

    def show(self, run: Run, *, as_json: bool) -> None:
        notes = [self.redacted(note) for note in self._all_notes(run)]
        accepted = [each for each in most_serious_first(self.findings) if self.is_accepted(each)]
        if as_json:
            self._print_json(accepted, notes)
        else:
            self._print_text(accepted, notes)

    def _print_json(self, accepted: Sequence[Finding], notes: Sequence[str]) -> None:
        print_json(
            {
                "findings": [self._as_json(finding) for finding in self.failing],
                "accepted": [self._as_json(finding) for finding in accepted],
                "checked": {f"{noun}s": number for noun, number in self._checked.items()},
                "notes": notes,
            }
        )

    def _print_text(self, accepted: Sequence[Finding], notes: Sequence[str]) -> None:
        failing = self.failing
        for finding in failing:
            lines = [
                f"{finding.kind}: {finding.message}",
                *(f"  see     {resource}" for resource in finding.resources),
                f"  accept  {finding.id}",
            ]
            print(self.redacted("\n".join(lines)), end="\n\n")
        for note in notes:
            print(f"note: {note}")
        verdict = counted(len(failing), "finding") if failing else "No findings"
        if accepted:
            verdict += f", and {len(accepted)} accepted"
        checked = [counted(number, noun) for noun, number in self._checked.items() if number]
        print(f"{verdict}. Checked {', '.join(checked) or 'nothing'}.")

    def _all_notes(self, run: Run) -> Iterator[str]:
        yield from self.notes
        if not self._checked.total():
            yield "These states hold no routing."
        for pattern in self._accepted_patterns:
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
            "kind": finding.kind,
            "place": finding.slot.place,
            "key": finding.slot.key,
            "expected": finding.expected,
            "found": finding.found,
            "message": finding.message,
        }
        resources = [
            {"state": each.state_file, "resource": self.redacted(each.name)}
            for each in finding.resources
        ]
        redacted = {name: self.redacted(text) or None for name, text in texts.items()}
        return {**redacted, "resources": resources}


def _noun(slot: Slot) -> str:
    """Return the heading under which the summary counts `slot`."""
    if not slot.key or slot.kind.endswith("association"):
        return "association"
    return "route" if is_destination(slot.key) else "propagation"
