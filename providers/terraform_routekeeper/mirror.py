"""Laying the plugin out as a filesystem mirror, where `init` finds it."""

import platform
import shlex
import sys
from importlib.metadata import version
from pathlib import Path

from routekeeper.errors import RoutekeeperError
from terraform_routekeeper import SOURCE

EXECUTABLE = "terraform-provider-routekeeper"
# Terraform and OpenTofu both search this folder unasked.
USER_PLUGINS = Path("~/.terraform.d/plugins")
_GO_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}

_BLOCK = f"""terraform {{
  required_providers {{
    routekeeper = {{ source = "{SOURCE}" }}
  }}
}}"""


def install(mirror: Path) -> str:
    """Write a launcher for this Python, and tell the user what to do next."""
    root, release = mirror.expanduser().resolve(), version("routekeeper")
    machine = platform.machine().lower()
    target = f"{platform.system().lower()}_{_GO_ARCHITECTURES.get(machine, machine)}"
    launcher = root / SOURCE / release / target / f"{EXECUTABLE}_v{release}"
    # -P keeps a stray Python file beside the user's configuration from being imported.
    command = shlex.join([sys.executable, "-P", "-m", "terraform_routekeeper", "serve"])
    try:
        launcher.parent.mkdir(parents=True, exist_ok=True)
        launcher.write_text(f"#!/bin/sh\nexec {command}\n")
        launcher.chmod(0o755)
    except OSError as error:
        raise RoutekeeperError(
            f"Cannot install into {root}: {error.strerror}. Give --dir a folder that you can write."
        ) from None
    init = "init" if mirror == USER_PLUGINS else shlex.join(["init", f"-plugin-dir={root}"])
    return f"# Installed in {root}. Paste this block, then run `tofu {init}`.\n{_BLOCK}"
