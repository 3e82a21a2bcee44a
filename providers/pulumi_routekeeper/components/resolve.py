"""Looking into a layout's Outputs."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from pulumi import Output

from pulumi_routekeeper.layout.resolved import ResolvedLayout
from pulumi_routekeeper.layout.spec import Value
from pulumi_routekeeper.layout.tables import Layout


class Known(NamedTuple):
    texts: dict[Value, str]  # without those that are unknown
    secrets: list[Value]


async def look_into(values: Iterable[Value]) -> Known:
    known = Known({}, [])
    for value in values:
        output: Output[Any] = Output.from_input(value)
        if await output.is_secret():
            known.secrets.append(value)
        if await output.is_known():
            known.texts[value] = str(await output.future() or "")
    return known


async def forecast(layout: Layout, values: Iterable[Value]) -> ResolvedLayout:
    """One that waits only for `values`."""
    return ResolvedLayout(layout, (await look_into(values)).texts)
