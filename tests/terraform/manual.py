"""The examples in the manual."""

import re
from pathlib import Path


def _examples(page):
    text = (Path(__file__).parents[2] / "docs" / page).read_text()
    return re.findall(r"^```\w+\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


# Unpacked, so that an example added to a page fails until a test takes it up.
ROUTES, PLAN, HUB, MODULE_TEST = _examples("terraform.md")
REQUIREMENT, INSTALL, REQUIRED_PROVIDERS, LOCK_ENTRY, CLI_CONFIG = _examples("terraform-install.md")
AWS_PROVIDER, AWS_ROUTING, OUR_PROVIDER, MOVED_ROUTING, CHANGE, AUDIT, WAY_BACK = _examples(
    "move-from-aws-provider.md"
)
[CDK_APP] = _examples("cdktf.md")
