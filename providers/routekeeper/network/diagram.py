"""A layout as a Mermaid flowchart: subnets, then their tables, then where those lead."""

import re
from collections.abc import Mapping
from itertools import groupby

from routekeeper.network.layout import MAIN, LaidTable, Layout
from routekeeper.network.spec import Value

_NOT_YET = "(known after up)"


def mermaid(layout: Layout, known: Mapping[Value, str]) -> str:
    """`known` has the text of each Output that may be shown. The rest get a placeholder."""

    def label(value: Value, placeholder: str = _NOT_YET) -> str:
        return _escaped(value if isinstance(value, str) else known.get(value, placeholder))

    nodes: dict[Value, str] = {}

    def node(target: Value) -> str:
        return nodes.setdefault(known.get(target, target), f"g{len(nodes)}")

    boxes, arrows = [], []
    numbered = enumerate(layout.tables)
    for group, (title, tables) in enumerate(groupby(numbered, lambda each: each[1].path[0])):
        boxes.append(f'subgraph b{group}["{_escaped(title)}"]')
        for i, table in tables:
            users = map(label, table.serves.values())
            serves = "any other subnet" if table.path == MAIN else "<br>".join(users)
            boxes.append(f'  s{i}(["{serves}"]) --> t{i}["{_title(table)}"]')
            for route in table.routes:
                destination = label(route.destination, route.name)
                arrows.append(f't{i} -->|"{destination}"| {node(route.target)}')
            if table.propagating is not None:
                arrows.append(f't{i} -.->|"propagated"| {node(table.propagating)}')
        boxes.append("end")
    targets = [f'{name}{{{{"{label(target)}"}}}}' for target, name in nodes.items()]
    return "\n  ".join(["flowchart LR", *boxes, *targets, *arrows])


def _title(table: LaidTable) -> str:
    return _escaped(" ".join(table.path))


def _escaped(text: str) -> str:
    """Mermaid reads quotes, HTML and Markdown even inside a label, but not as entity codes."""
    return re.sub(r"[^a-zA-Z0-9 ./:()-]", lambda match: f"#{ord(match[0])};", text)
