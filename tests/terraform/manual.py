"""The examples in the manual."""

import re
from pathlib import Path


def _examples(page, languages=r"\w+"):
    text = (Path(__file__).parents[2] / "docs" / page).read_text()
    return re.findall(rf"^```(?:{languages})\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


# Unpacked, so that an example added to a page fails until a test takes it up.
_, ROUTES, MOVED, HUB = _examples("terraform.md", "hcl")
REQUIREMENT, INSTALL, REQUIRED_PROVIDERS, LOCK_ENTRY, CLI_CONFIG = _examples("terraform-install.md")
[CDK_APP] = _examples("cdktf.md")
