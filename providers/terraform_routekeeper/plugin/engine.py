"""Finds out which command of Terraform or OpenTofu started the plugin."""

import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

_OUT_OPTION = re.compile(r"""(^|[\s"'])--?out\b""")


def may_save_its_plan() -> bool:
    """Tell whether the engine runs `plan -out`. If its command line is hidden, assume so.

    The protocol does not say. This decides only whether the plan gives advice, never a delete.
    """
    command = _command_line(os.getppid())
    if not command:
        return True
    from_environment = [os.environ.get(name, "") for name in ("TF_CLI_ARGS", "TF_CLI_ARGS_plan")]
    return "plan" in command.split() and any(map(_OUT_OPTION.search, [command, *from_environment]))


def _command_line(process_id: int) -> str:
    with suppress(OSError):
        return os.fsdecode(Path(f"/proc/{process_id}/cmdline").read_bytes()).replace("\0", " ")
    # macOS has no /proc.
    with suppress(OSError, subprocess.CalledProcessError):
        ps = ["/bin/ps", "-ww", "-o", "args=", "-p", str(process_id)]
        return os.fsdecode(subprocess.check_output(ps, stderr=subprocess.DEVNULL))
    return ""
