"""Recognises a renamed segment by its attachments, so that the segment keeps its table.

EC2 cannot move an attachment to another table without a gap in its traffic.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Set

from routekeeper.errors import RoutekeeperError

# The attachments of each table, by the table's name.
Members = Mapping[str, Set[str]]


def match_renamed_tables(added: Members, removed: Members) -> dict[str, str]:
    """Map each `added` name to the `removed` one with which it shares the most attachments."""
    shared = Counter(
        {(new, old): len(added[new] & removed[old]) for new in added for old in sorted(removed)}
    )
    old_names: dict[str, str] = {}
    for (new, old), count in shared.most_common():
        if count and new not in old_names and old not in old_names.values():
            old_names[new] = old
    return old_names


def refuse_reused_names(declared: Members, deployed: Members, names: Collection[str]) -> None:
    """Raise an error if one of `names` passes from one segment to another in a single run.

    The name would keep its table. Until the old attachments had moved out, they would share that
    table, and its routes, with the new ones.
    """
    still_declared = set().union(*declared.values())
    for name in sorted(declared.keys() & deployed.keys() & set(names)):
        old, new = deployed[name], declared[name]
        if new and old.isdisjoint(new) and not old.isdisjoint(still_declared):
            raise RoutekeeperError(
                f"{name} keeps none of its attachments and takes others, which would meet them in "
                "its table. Nothing was written. Rename that segment, or move its attachments, in "
                "one run, and reuse the name in the next."
            )
