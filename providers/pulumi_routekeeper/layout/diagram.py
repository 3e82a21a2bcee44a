"""Draws a layout as a Mermaid flowchart: subnets or attachments, their tables, and their targets.

Each table is a tree of its own. If tables shared a target's box, arrows would cross and hide each
other's labels, and two segments that reach a third would seem to reach each other.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from pulumi_routekeeper.layout.spec import Value
from pulumi_routekeeper.layout.tables import MAIN, VPN, Layout, TableLayout

_NOT_KNOWN = "(known after up)"
_SOLID, _DOTTED = "-->", "-.->"


class _Arrow(NamedTuple):
    """An arrow from a table to the box of a target. The label and the box have several lines."""

    style: str
    label: list[str]
    box: list[str]


def mermaid(layout: Layout, texts: Mapping[Value, str]) -> str:
    """Draw `layout`. An Output that is not in `texts` is shown as a placeholder."""
    labels = _Labels(layout, texts)
    lines = ["flowchart LR"]
    box_numbers = count()
    for number, table in enumerate(layout.tables):
        node = f"t{number}"
        served = f"s{number}([{_quote(labels.served_by(table))}]) --> " if table.serves else ""
        lines.append(f"{served}{node}[{_quote([' '.join(table.path)])}]")
        for arrow in labels.arrows_from(table):
            box = f"g{next(box_numbers)}" + "{{" + _quote(arrow.box) + "}}"
            lines.append(f"{node} {arrow.style}|{_quote(arrow.label)}| {box}")
        if not (table.routes or table.sources):
            # Without a box in this row, the next table's arrows would pass behind this table.
            lines.append(f'{node} -.- n{number}("no routes")')
    return "\n  ".join(lines)


class _Labels:
    """Chooses the text for the boxes and arrows of one layout."""

    def __init__(self, layout: Layout, texts: Mapping[Value, str]) -> None:
        self._is_transit, self._texts = layout.is_transit, texts
        attachments = layout.members() if layout.is_transit else ()
        self._attachment_names = {
            texts.get(attachment, attachment): ": ".join(path) for path, attachment in attachments
        }

    def served_by(self, table: TableLayout) -> list[str]:
        if self._is_transit:
            return [f"{key}: {self._text(each)}" for (_, key), each in table.serves.items()]
        if table.path == MAIN:
            return ["any other subnet"]
        return [self._text(each) for each in table.serves.values()]

    def arrows_from(self, table: TableLayout) -> Iterator[_Arrow]:
        destinations_by_target = defaultdict(list)
        for route in table.routes:
            target = self._texts.get(route.target, route.target)
            destinations_by_target[target].append(self._text(route.destination, route.name))
        for target, destinations in destinations_by_target.items():
            name = self._attachment_names.get(target) or self._text(target)
            yield _Arrow(_SOLID, destinations, [name])
        if not self._is_transit:
            for path, source in table.sources.items():
                label = "propagated" if path == VPN else path[0]
                yield _Arrow(_DOTTED, [label], [self._text(source)])
        elif table.sources:
            yield _Arrow(_DOTTED, ["propagated"], [": ".join(path) for path in table.sources])

    def _text(self, value: Value, placeholder: str = _NOT_KNOWN) -> str:
        return value if isinstance(value, str) else self._texts.get(value, placeholder)


def _quote(lines: Sequence[str]) -> str:
    return '"' + "<br>".join(map(_escape, lines)) + '"'


def _escape(text: str) -> str:
    """Write as entity codes the characters that Mermaid would read as markup or as an icon."""
    return re.sub(r"[^a-zA-Z0-9 ./:()-]|:(?=fa-)", lambda match: f"#{ord(match[0])};", text)
