"""The manual's pages, and the examples under each of their headings."""

import re
from pathlib import Path
from textwrap import dedent

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("templates/*/README.md")),
]
_BLOCK = r"^ *```\w*\n(?P<block>(?s:.*?))^ *```$"
_HEADING_OR_BLOCK = re.compile(rf"^#+ (?P<heading>.+)|{_BLOCK}", re.MULTILINE)

# The sections that a test has taken up, once its module is imported.
TAKEN_UP = set()


def sections(page):
    """The examples under each heading, by the anchor that GitHub gives it."""
    found = {}
    for match in _HEADING_OR_BLOCK.finditer(page.read_text()):
        if match["heading"]:
            anchor = re.sub(r"[^\w -]", "", match["heading"].lower()).replace(" ", "-")
            examples = found.setdefault(anchor, [])
        else:
            examples.append(dedent(match["block"]))
    return found


def prose(page):
    return re.sub(_BLOCK, "", page.read_text(), flags=re.MULTILINE)


EXAMPLES = {
    f"{page.relative_to(ROOT)}#{anchor}": examples
    for page in PAGES
    for anchor, examples in sections(page).items()
    if examples
}


def runs(**sections_by_argument):
    """Give a test each section's example, or a list if it has several, which the test unpacks."""
    TAKEN_UP.update(sections_by_argument.values())
    found = (EXAMPLES[section] for section in sections_by_argument.values())
    given = [examples if len(examples) > 1 else examples[0] for examples in found]
    return pytest.mark.parametrize(list(sections_by_argument), [given], ids=["manual"])
