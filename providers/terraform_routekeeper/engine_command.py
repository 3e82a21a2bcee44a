"""Finds out which command of Terraform or OpenTofu started the plugin.

The protocol does not say, so this reads the engine's command line. A wrong answer costs a piece of
advice or a refused delete, and never lets a delete through.
"""

import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

_OUT_OPTION = re.compile(r"""[\s"']--?out\b""")


@dataclass(frozen=True)
class EngineCommand:
    """Holds what the provider needs to know of the engine's command."""

    may_save_plan: bool = False
    may_be_refresh_only: bool = False

    @classmethod
    def parse(cls, line: str) -> Self:
        """Read a command line. An empty one means that it is hidden, and may be anything."""
        if not line:
            return cls(may_save_plan=True, may_be_refresh_only=True)
        verb = "plan" if "plan" in line.split() else "apply"
        line = " ".join([line, os.getenv("TF_CLI_ARGS", ""), os.getenv(f"TF_CLI_ARGS_{verb}", "")])
        return cls(verb == "plan" and bool(_OUT_OPTION.search(line)), "-refresh-only" in line)

    @classmethod
    def of_parent(cls) -> Self:
        return cls.parse(_command_line(os.getppid()))


def _command_line(process_id: int) -> str:
    with suppress(OSError):
        return os.fsdecode(Path(f"/proc/{process_id}/cmdline").read_bytes()).replace("\0", " ")
    # macOS has no /proc.
    with suppress(OSError, subprocess.CalledProcessError):
        ps = ["/bin/ps", "-ww", "-o", "args=", "-p", str(process_id)]
        return os.fsdecode(subprocess.check_output(ps, stderr=subprocess.DEVNULL))
    return ""
