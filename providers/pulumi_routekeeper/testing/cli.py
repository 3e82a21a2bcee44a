"""Find or install the Pulumi CLI that tests run."""

import fcntl
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from pulumi.automation import PulumiCommand
from semver import VersionInfo

from routekeeper.errors import RoutekeeperError

VERSION = "3.277.0"
_PULUMI = "github.com/pulumi/pulumi"
# Without a `go` line, Go loads the whole unpruned module graph, and fails on parts of it.
_GO_MOD = f"""module cli
go 1.26
tool {_PULUMI}/pkg/v3/cmd/pulumi
require {_PULUMI}/pkg/v3 v{VERSION}
require {_PULUMI}/sdk/v3 v{VERSION}
"""
# The CLI starts dynamic providers through a program of this name in its own folder.
_LAUNCHER_NAME = "pulumi-resource-pulumi-python"
_LAUNCHER = '#!/bin/sh\nexec "${PULUMI_PYTHON_CMD:-python3}" -u -m pulumi.dynamic "$@"\n'


@cache
def pulumi_command() -> PulumiCommand:
    """Return the CLI on PATH. If there is none, try Pulumi's installer, and then build with Go."""
    if shutil.which("pulumi"):
        return PulumiCommand()
    root = Path.home() / ".cache" / "routekeeper" / f"pulumi-{VERSION}"
    root.mkdir(parents=True, exist_ok=True)
    with (root / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with suppress(OSError, subprocess.CalledProcessError):
            return PulumiCommand.install(str(root), VersionInfo.parse(VERSION))
        _build_with_go(root / "bin")
        return PulumiCommand(str(root))


def _build_with_go(directory: Path) -> None:
    if not shutil.which("go"):
        raise RoutekeeperError(
            "There is no Pulumi CLI on PATH, and its installer failed. Install Pulumi, or Go to "
            "build it with."
        )
    print(f"Building Pulumi {VERSION} with Go. This takes minutes, once.", file=sys.stderr)
    directory.mkdir(exist_ok=True)
    (directory / _LAUNCHER_NAME).write_text(_LAUNCHER)
    (directory / _LAUNCHER_NAME).chmod(0o755)
    flags = f"-s -w -X {_PULUMI}/sdk/v3/go/common/version.Version=v{VERSION}"
    options = ["-gcflags=all=-dwarf=false", "-ldflags", flags, "-o", str(directory / "pulumi")]
    build = ["build", *options, f"{_PULUMI}/pkg/v3/cmd/pulumi"]
    with TemporaryDirectory() as module:
        Path(module, "go.mod").write_text(_GO_MOD)
        for arguments in (["mod", "tidy"], build):
            subprocess.run(["go", *arguments], cwd=module, check=True)
