"""The examples in the manual."""

import re
from pathlib import Path

_PAGE = Path(__file__).parents[2] / "docs" / "terraform.md"

# Unpacked, so that an example added to the page fails until a test takes it up.
REQUIRED_PROVIDERS, ROUTES, MOVED, CDK_APP, HUB = re.findall(
    r"^```(?:hcl|python)\n(.*?)^```", _PAGE.read_text(), re.MULTILINE | re.DOTALL
)
