"""A layout as a Mermaid flowchart: subnets or attachments, their tables, then where those lead.

Each table is a tree of its own. If tables shared a target's box, arrows would cross and hide each
other's labels, and two segments that reach a third would seem to reach each other.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from pulumi_routekeeper.layout.spec import Value
from pulumi_routekeeper.layout.tables import MAIN, VPN, Layout, TableLayout

_NOT_YET = "(known after up)"


def mermaid(layout: Layout, known: Mapping[Value, str]) -> str:
    """`known` has the text of each Output that may be shown. The rest get a placeholder."""
    members = layout.members() if layout.is_transit else ()
    attachments = {known.get(each, each): ": ".join(path) for path, each in members}

    def text(value: Value, placeholder: str = _NOT_YET) -> str:
        return value if isinstance(value, str) else known.get(value, placeholder)

    def users(table: TableLayout) -> list[str]:
        if layout.is_transit:
            return [f"{key}: {text(each)}" for (_, key), each in table.serves.items()]
        return ["any other subnet"] if table.path == MAIN else [*map(text, table.serves.values())]

    def ways(table: TableLayout) -> Iterator[tuple[str, list[str], list[str]]]:
        """Each arrow, what is written on it, and where it leads."""
        by_target = defaultdict(list)
        for route in table.routes:
            target = known.get(route.target, route.target)
            by_target[target].append(text(route.destination, route.name))
        for target, destinations in by_target.items():
            yield "-->", destinations, [attachments.get(target) or text(target)]
        if not layout.is_transit:
            for path, source in table.sources.items():
                yield "-.->", ["propagated" if path == VPN else path[0]], [text(source)]
        elif table.sources:
            yield "-.->", ["propagated"], [": ".join(path) for path in table.sources]

    lines, numbers = ["flowchart LR"], count()
    for i, table in enumerate(layout.tables):
        served = f"s{i}([{_label(users(table))}]) --> " if table.serves else ""
        lines.append(f"{served}t{i}[{_label([' '.join(table.path)])}]")
        for arrow, how, where in ways(table):
            lines.append(f"t{i} {arrow}|{_label(how)}| g{next(numbers)}{{{{{_label(where)}}}}}")
        if not (table.routes or table.sources):
            # It holds the row, or the next table's arrows would pass behind this one.
            lines.append(f't{i} -.- n{i}("no routes")')
    return "\n  ".join(lines)


def _label(lines: Sequence[str]) -> str:
    return '"' + "<br>".join(map(_escaped, lines)) + '"'


def _escaped(text: str) -> str:
    """Mermaid reads quotes, HTML, Markdown and icons inside a label, but not as entity codes."""
    return re.sub(r"[^a-zA-Z0-9 ./:()-]|:(?=fa-)", lambda match: f"#{ord(match[0])};", text)
