"""One Pulumi command and its inline program, for a process that holds nothing else."""

from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import Mock, patch

from pulumi import CustomTimeouts, ResourceOptions
from pulumi.automation import CommandError, LocalWorkspace, PulumiCommand, Stack

import pulumi_routekeeper
from benchmarks.declared import IDLE, Declared, IdOf
from benchmarks.idle import Idle, IdleResource
from benchmarks.meter import Usage, metered


class Program(NamedTuple):
    resources: list[Declared]
    timeout_seconds: int | None

    def run(self) -> None:
        seconds = self.timeout_seconds
        timeouts = CustomTimeouts(create=f"{seconds}s") if seconds else None
        made: dict[str, Any] = {}
        for kind, name, arguments in self.resources:
            props = {
                key: made[value.table_name].id if isinstance(value, IdOf) else value
                for key, value in arguments.items()
            }
            made[name] = _make(kind, name, props, ResourceOptions(custom_timeouts=timeouts))


def run_command(
    command: str, program: Program, cli: PulumiCommand, folder: Path, environment: dict[str, str]
) -> Usage:
    workspace = LocalWorkspace(
        work_dir=str(folder), program=program.run, env_vars=environment, pulumi_command=cli
    )
    stack = Stack.select("test", workspace)

    def run() -> str | None:
        try:
            getattr(stack, command)()
        except CommandError as error:
            return str(error)
        return None

    # For outputs and history the Automation API starts further commands, which the CLI does not.
    with patch.multiple(stack, outputs=dict, info=Mock()):
        return metered(run, is_inline=True)


def _make(kind: str, name: str, props: dict[str, Any], opts: ResourceOptions) -> object:
    if kind == IDLE:
        return IdleResource(Idle(), name, props, opts)
    return getattr(pulumi_routekeeper, kind.title().replace("_", ""))(name, opts=opts, **props)
