"""A layout as a Mermaid flowchart: subnets or attachments, their tables, then where those lead."""

import re
from collections.abc import Mapping
from itertools import groupby

from routekeeper.network.laid import MAIN, VPN, LaidTable, Layout
from routekeeper.network.spec import Value

_NOT_YET = "(known after up)"


def mermaid(layout: Layout, known: Mapping[Value, str]) -> str:
    """`known` has the text of each Output that may be shown. The rest get a placeholder."""

    def label(value: Value, placeholder: str = _NOT_YET) -> str:
        return _escaped(value if isinstance(value, str) else known.get(value, placeholder))

    nodes: dict[Value, str] = {}
    # A segment's attachments share a box, and what leads to one of them leads there.
    boxed = {
        known.get(each, each): (f"s{i}", _escaped(path[1]))
        for i, table in enumerate(layout.tables if layout.is_transit else ())
        for path, each in table.serves.items()
    }

    def node(target: Value) -> str:
        return nodes.setdefault(known.get(target, target), f"g{len(nodes)}")

    boxes, arrows = [], []
    numbered = enumerate(layout.tables)
    for group, (title, tables) in enumerate(groupby(numbered, lambda each: each[1].path[0])):
        boxes.append(f'subgraph b{group}["{_escaped(title)}"]')
        for i, table in tables:
            if layout.is_transit:
                users = [f"{_escaped(path[1])}: {label(v)}" for path, v in table.serves.items()]
            else:
                users = (
                    ["any other subnet"]
                    if table.path == MAIN
                    else [*map(label, table.serves.values())]
                )
            box = f's{i}(["{"<br>".join(users)}"]) --> ' if users else ""
            boxes.append(f'  {box}t{i}["{_title(table)}"]')
            for route in table.routes:
                destination = label(route.destination, route.name)
                if member := boxed.get(known.get(route.target, route.target)):
                    arrows.append(f't{i} -->|"{destination} by {member[1]}"| {member[0]}')
                else:
                    arrows.append(f't{i} -->|"{destination}"| {node(route.target)}')
            for path, source in table.sources.items():
                member = boxed.get(known.get(source, source))
                how = "propagated" if member or path == VPN else _escaped(path[0])
                arrows.append(f't{i} -.->|"{how}"| {member[0] if member else node(source)}')
        boxes.append("end")
    targets = [f'{name}{{{{"{label(target)}"}}}}' for target, name in nodes.items()]
    return "\n  ".join(["flowchart LR", *boxes, *targets, *dict.fromkeys(arrows)])


def _title(table: LaidTable) -> str:
    return _escaped(" ".join(table.path))


def _escaped(text: str) -> str:
    """Mermaid reads quotes, HTML and Markdown even inside a label, but not as entity codes."""
    return re.sub(r"[^a-zA-Z0-9 ./:()-]", lambda match: f"#{ord(match[0])};", text)
