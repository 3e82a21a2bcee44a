"""Installs the plugin as a filesystem mirror, where `init` finds it.

A lock file holds a checksum of the launcher's folder. So the launcher is the same text on every
machine, and the Pythons that it may run are listed outside that folder.
"""

import platform
import shlex
import sys
from pathlib import Path

from routekeeper.errors import RoutekeeperError
from terraform_routekeeper import SOURCE, VERSION

EXECUTABLE = "terraform-provider-routekeeper"
# Terraform and OpenTofu both search this folder unasked.
USER_PLUGINS = Path("~/.terraform.d/plugins")
_GO_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
_PYTHONS = "pythons"

# Any edit changes the checksum, and so needs a new VERSION.
# - `init` links to the launcher's folder, so `..` is in the mirror. A copy has only the default
#   mirror and PATH to go by.
# - The nearest venv goes first: another project's may have another commit, or be in mid-install.
# - -P keeps a stray Python file beside the user's configuration from being imported.
# - If a plugin does not start, Terraform shows the first line of its stdout.
_LAUNCHER = f"""#!/bin/sh
set -f
IFS='
'
ask='import terraform_routekeeper as it; print(it.VERSION)'
listed=$(
  cat "${{0%/*}}/../{_PYTHONS}" 2>/dev/null ||
    cat {USER_PLUGINS}/{SOURCE}/{VERSION}/{_PYTHONS} 2>/dev/null
)
near= tried= folder=$PWD
while [ -d "$folder" ]; do
  for python in $listed; do
    [ "${{python%/*/bin/*}}" -ef "$folder" ] && near=$near$python$IFS
  done
  folder=${{folder%/*}}
done
for python in $near $listed $(command -v python3); do
  case $tried in *" $python has "*) continue ;; esac
  found=$("$python" -P -c "$ask" 2>/dev/null)
  [ "$found" = {VERSION} ] && exec "$python" -P -m terraform_routekeeper serve
  tried="$tried $python has ${{found:-none}}."
done
printf '%s\\n' "The lock file selects Routekeeper {VERSION}, and no Python here has it.$tried \\
Install that version and run '{EXECUTABLE} install'. To move to another, \\
install it in the same way and run 'init -upgrade'."
exit 1
"""
_BLOCK = f"""terraform {{
  required_providers {{
    routekeeper = {{ source = "{SOURCE}" }}
  }}
}}"""


def install(mirror: Path) -> str:
    """Write the launcher, list this Python for it, and return what the user should do next."""
    root = mirror.expanduser().resolve()
    machine = platform.machine().lower()
    target = f"{platform.system().lower()}_{_GO_ARCHITECTURES.get(machine, machine)}"
    release = root / SOURCE / VERSION
    launcher = release / target / f"{EXECUTABLE}_v{VERSION}"
    try:
        launcher.parent.mkdir(parents=True, exist_ok=True)
        launcher.write_text(_LAUNCHER)
        launcher.chmod(0o755)
        _list_first(sys.executable, release / _PYTHONS)
    except OSError as error:
        raise RoutekeeperError(
            f"Cannot install into {root}: {error.strerror}. Give --dir a folder that you can write."
        ) from None
    init = "init" if mirror == USER_PLUGINS else shlex.join(["init", f"-plugin-dir={root}"])
    return (
        f"# Installed {VERSION} in {root}.\n"
        f"# Paste this block, then run `terraform {init}` or `tofu {init}`.\n"
        f"# To move a lock file to this version, add -upgrade.\n{_BLOCK}"
    )


def _list_first(python: str, listing: Path) -> None:
    """Put this Python first among those that the launcher tries."""
    # Earlier ones stay, so that removing or upgrading one venv does not stop another project.
    earlier = listing.read_text().splitlines() if listing.exists() else []
    pythons = dict.fromkeys([python, *earlier])
    listing.write_text("".join(f"{each}\n" for each in pythons if Path(each).exists()))
