"""Tells the user of the losses that traffic would meet, and stops the run if the rules say so."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import pulumi

from pulumi_routekeeper.components.member_use import MemberUse, Use
from pulumi_routekeeper.layout import loss_messages
from pulumi_routekeeper.layout.loss_rules import Finding


class LossReport:
    """Logs the findings of one component, and leaves out the members that carry no traffic."""

    def __init__(
        self, component: pulumi.Resource, use: MemberUse, table_names: Mapping[str, str]
    ) -> None:
        self._component, self._use, self._table_names = component, use, table_names
        # The program may yet declare the resources of these members, so they are judged last.
        self.undecided: list[Finding] = []

    async def reasons_to_stop(
        self, findings: Iterable[Finding], *, is_last: bool = False
    ) -> list[str]:
        """Log each finding that does not stop the run, and describe those that do.

        `is_last` says that the program has declared all its resources.
        """
        stopping = []
        for finding in findings:
            by_use = await self._split_by_use(finding)
            if empty := by_use.get(Use.EMPTY):
                pulumi.log.info(loss_messages.describe_empty(empty), self._component)
            if (leaving := by_use.get(Use.LEAVING)) and is_last:
                pulumi.log.info(loss_messages.describe_leaving(leaving), self._component)
            elif leaving:
                self.undecided.append(leaving)
            if (in_use := by_use.get(Use.IN_USE)) and in_use.stopping:
                stopping.append(in_use)
            elif in_use:
                message = loss_messages.describe_losses(in_use, self._table_names)
                pulumi.log.warn(message, self._component)
        return self._describe(stopping) if stopping else []

    async def _split_by_use(self, finding: Finding) -> dict[Use, Finding]:
        uses = await asyncio.gather(*map(self._use.of, finding.members))
        members = dict(zip(finding.members, uses, strict=True))
        return {
            use: replace(finding, members=[each for each in members if members[each] is use])
            for use in set(uses)
        }

    def _describe(self, findings: Sequence[Finding]) -> list[str]:
        lines = [loss_messages.describe_losses(each, self._table_names) for each in findings]
        if failure := self._use.failure:
            lines.append(f"A subnet counts as in use if its interfaces cannot be read. {failure}")
        if any(self._use.may_be_leaving(member) for each in findings for member in each.members):
            lines.append(
                "If this run also deletes what it drops, leave out --refresh, which hides that "
                "from the program."
            )
        return [*lines, loss_messages.how_to_accept(findings)]
