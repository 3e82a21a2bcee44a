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
    """A name that passes from one whole segment to another keeps its table, and not its members.

    Every attachment would move, and until it had, its table would hold the other segment's routes.
    """
    for name in sorted(declared.keys() & deployed.keys() & set(kept)):
        heirs = (each for each in declared if each != name and declared[each] == deployed[name])
        takes_another = any(declared[name] == each for each in deployed.values() if each)
        if deployed[name] and takes_another and (heir := next(heirs, None)):
            raise RoutekeeperError(
                f"All the attachments of {name} pass to {heir}, and {name} takes all of another "
                "segment's. Nothing was written. To rename, free the name in one run and reuse it "
                "in the next. To exchange the attachments, move one segment's at a time."
            )
