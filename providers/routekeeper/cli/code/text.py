"""Lays out comments and blocks of lines, which look the same in Python and in HCL."""

from collections.abc import Iterable
from textwrap import wrap

_WIDTH = 98


def comment(*paragraphs: str) -> list[str]:
    """Wrap `paragraphs` into comment lines."""
    lines = []
    for paragraph in paragraphs:
        # A name from a tag may hold a line break, and what follows that must not become code.
        printable = "".join(each if each.isprintable() else " " for each in paragraph)
        lines += wrap(printable, _WIDTH, break_on_hyphens=False)
    return [f"# {line}" for line in lines]


def join_blocks(blocks: Iterable[Iterable[str]]) -> str:
    """Join blocks of lines into a file, with a blank line between those that are not empty."""
    texts = ["\n".join(lines) for lines in blocks]
    return "\n\n".join(text for text in texts if text) + "\n"
