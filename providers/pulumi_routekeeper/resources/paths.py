"""Property paths, as in `ignore_changes`, in any of Pulumi's spellings and either case."""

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
    """In state's spelling. "*" covers the user's arguments, not our own."""
    spelled: list[str] = []
    for path in paths or ():
        if first := _STEP.match(path):
            head, rest = steps(path)[0], path[first.end() :]
            heads = map(camel, names) if head == EVERY else [head]
            # A tag's key is the user's own word, but a field of `access` is ours.
            spelled += [each + (camel(rest) if each == "access" else rest) for each in heads]
    return spelled


def ignored(paths: Iterable[str] | None, names: Iterable[str]) -> list[str]:
    """As `stored`, and leading to where the engine will find the input."""
    split = ((steps(path)[0], path) for path in stored(paths, names))
    return [_ELSEWHERE.get(head, head) + path[len(head) :] for head, path in split]


def ignores_value(
    ignored: Iterable[str], given: Iterable[str], names: Iterable[str], short: str
) -> bool:
    """`names` are all names for one value, and `short` is the one that stands for any of them."""
    group = set(map(camel, names))
    named, used = group.intersection(ignored), group.intersection(map(camel, given))
    return bool(named & used or (named and used and short in named | used))


def strangers(paths: Iterable[str] | None, names: Collection[str]) -> list[str]:
    """Those that lead into no argument."""
    known = {*map(camel, names), *(_ELSEWHERE if "tags" in names else ())}
    return [path for path in stored(paths, names) if steps(path)[0] not in known]
