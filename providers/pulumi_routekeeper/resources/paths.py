"""Reads property paths, as in `ignore_changes`, in any of Pulumi's spellings and either case."""

import re
from collections.abc import Collection, Iterable

from pulumi_routekeeper.plugin.state import METADATA, camel

EVERY = "*"
_STEP = re.compile(r'\["((?:[^"\\]|\\.)*)"\]|\[([^\]]*)\]|([^.\[]+)')
# A table's own tags have a path, so this is what `tagsAll` adds to them.
_ELSEWHERE = {"tagsAll": f"{METADATA}.defaultTags"}


def steps(path: str) -> list[str]:
    return [camel("".join(groups)) for groups in _STEP.findall(path)]


def stored(paths: Iterable[str] | None, names: Iterable[str]) -> list[str]:
    """Spell paths as state does. A "*" covers the user's arguments, and not the metadata."""
    spelled: list[str] = []
    for path in paths or ():
        if first := _STEP.match(path):
            head, rest = steps(path)[0], path[first.end() :]
            heads = map(camel, names) if head == EVERY else [head]
            # A tag's key is the user's own word, but a field of `access` is ours.
            spelled += [each + (camel(rest) if each == "access" else rest) for each in heads]
    return spelled


def ignored(paths: Iterable[str] | None, names: Iterable[str]) -> list[str]:
    """Spell paths as `stored` does, but so that each leads to where the engine finds the input."""
    split = ((steps(path)[0], path) for path in stored(paths, names))
    return [_ELSEWHERE.get(head, head) + path[len(head) :] for head, path in split]


def ignores_value(
    ignored: Iterable[str], given: Iterable[str], names: Iterable[str], short: str
) -> bool:
    """Tell whether a value is ignored that can be given under any of `names`.

    `short` is the name that stands for all of them, such as "target".
    """
    group = set(map(camel, names))
    named, used = group.intersection(ignored), group.intersection(map(camel, given))
    return bool(named & used or (named and used and short in named | used))


def not_arguments(paths: Iterable[str] | None, names: Collection[str]) -> list[str]:
    """Return the paths that lead into no argument."""
    known = {*map(camel, names), *(_ELSEWHERE if "tags" in names else ())}
    return [path for path in stored(paths, names) if steps(path)[0] not in known]
