"""Finds out which command of Terraform or OpenTofu started the plugin.

The protocol does not say, so this reads the engine's command line. A wrong answer costs a piece of
advice, a wait or a refused delete, and never lets a route be deleted.
"""

import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

_OUT_OPTION = re.compile(r"""[\s"']--?out\b""")
_REPLACE_OPTION = re.compile(r"""[\s"']--?replace\b""")
_DESTROY_OPTION = re.compile(r"""[\s"']--?destroy\b(?!=false)""")
_PARALLELISM_OPTION = re.compile(r"""[\s"']--?parallelism[=\s]+(\d+)""")
_DEFAULT_PARALLELISM = 10
_APPLYING_VERBS = {"apply", "destroy", "test"}


@dataclass(frozen=True)
class EngineCommand:
    """Holds what the provider needs to know of the engine's command."""

    may_save_plan: bool = False
    may_be_refresh_only: bool = False
    forces_replacement: bool = False
    is_never_applied: bool = False  # true for a plan that is not saved
    destroys: bool = False
    parallelism: int = _DEFAULT_PARALLELISM

    @classmethod
    def parse(cls, line: str) -> Self:
        """Read a command line. An empty one means that it is hidden, and may be anything."""
        if not line:
            return cls(may_save_plan=True, may_be_refresh_only=True)
        words = line.split()
        verb = "plan" if "plan" in words else "apply"
        line = " ".join([line, os.getenv("TF_CLI_ARGS", ""), os.getenv(f"TF_CLI_ARGS_{verb}", "")])
        may_save_plan = verb == "plan" and bool(_OUT_OPTION.search(line))
        # The word "plan" may also be a file's name, or part of a variable's value.
        only_plans = verb == "plan" and _APPLYING_VERBS.isdisjoint(words)
        parallelism = _PARALLELISM_OPTION.search(line)
        return cls(
            may_save_plan,
            may_be_refresh_only="-refresh-only" in line,
            forces_replacement=bool(_REPLACE_OPTION.search(line)),
            is_never_applied=only_plans and not may_save_plan,
            destroys=_verb_of(words) == "destroy" or bool(_DESTROY_OPTION.search(line)),
            parallelism=int(parallelism[1]) if parallelism else _DEFAULT_PARALLELISM,
        )

    @classmethod
    def of_parent(cls) -> Self:
        return cls.parse(_command_line(os.getppid()))


def _verb_of(words: list[str]) -> str:
    return next((word for word in words if word in {"plan", *_APPLYING_VERBS}), "")


def _command_line(process_id: int) -> str:
    with suppress(OSError):
        return os.fsdecode(Path(f"/proc/{process_id}/cmdline").read_bytes()).replace("\0", " ")
    # macOS has no /proc.
    with suppress(OSError, subprocess.CalledProcessError):
        ps = ["/bin/ps", "-ww", "-o", "args=", "-p", str(process_id)]
        return os.fsdecode(subprocess.check_output(ps, stderr=subprocess.DEVNULL))
    return ""
