"""Comments, which both languages begin with #."""

from collections.abc import Iterable
from textwrap import wrap

_WIDTH = 98


def comment(*paragraphs: str) -> list[str]:
    """A name from a tag may hold a line break, and what follows it must not become code."""
    printable = ("".join(c if c.isprintable() else " " for c in each) for each in paragraphs)
    lines = (line for each in printable for line in wrap(each, _WIDTH, break_on_hyphens=False))
    return [f"# {line}" for line in lines]


def joined(blocks: Iterable[Iterable[str]]) -> str:
    return "\n\n".join(filter(None, map("\n".join, blocks))) + "\n"
