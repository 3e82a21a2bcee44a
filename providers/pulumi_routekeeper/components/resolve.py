"""Waits for the Outputs of a layout, in a way that also works in a preview."""

from collections.abc import Iterable
from typing import Any

from pulumi import Output

from pulumi_routekeeper.layout.resolved import ResolvedLayout
from pulumi_routekeeper.layout.spec import Value
from pulumi_routekeeper.layout.tables import Layout
from pulumi_routekeeper.resources import tasks


class LayoutResolver:
    """Resolves the Outputs of one component's layout. An unknown Output is left without a text."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._all = tasks.start(self.only(layout.outputs()))

    async def all(self) -> ResolvedLayout:
        """Wait for every Output of the layout."""
        return await self._all

    async def only(self, values: Iterable[Value]) -> ResolvedLayout:
        """Wait for `values` alone, so that one slow resource does not hold up every child."""
        texts, secrets = {}, []
        for value in values:
            output: Output[Any] = Output.from_input(value)
            if await output.is_secret():
                secrets.append(value)
            if await output.is_known():
                texts[value] = str(await output.future() or "")
        return ResolvedLayout(self.layout, texts, secrets=secrets)
