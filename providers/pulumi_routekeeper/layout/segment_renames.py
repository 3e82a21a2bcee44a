"""Which deployed table each segment keeps. No attachment can move to another without a gap."""

from collections import Counter
from collections.abc import Collection, Mapping, Set

from routekeeper.errors import RoutekeeperError

# The attachments of each table, by its name.
Members = Mapping[str, Set[str]]


def renamed(new: Members, left: Members) -> dict[str, str]:
    """For each `new` name, the one that is `left` with which it shares the most attachments."""
    shared = Counter({(now, was): len(new[now] & left[was]) for now in new for was in sorted(left)})
    found: dict[str, str] = {}
    for (now, was), count in shared.most_common():
        if count and now not in found and was not in found.values():
            found[now] = was
    return found


def refuse_relabelling(declared: Members, deployed: Members, kept: Collection[str]) -> None:
    """A name that passes from one segment to another keeps its table, and not its members.

    Until those had moved, they would share that table, and its routes, with the newcomers.
    """
    everyone = set().union(*declared.values())
    for name in sorted(declared.keys() & deployed.keys() & set(kept)):
        old, new = deployed[name], declared[name]
        if new and old.isdisjoint(new) and not old.isdisjoint(everyone):
            raise RoutekeeperError(
                f"{name} keeps none of its attachments and takes others, which would meet them in "
                "its table. Nothing was written. Rename that segment, or move its attachments, in "
                "one run, and reuse the name in the next."
            )
