"""The tools under comparison, behind one interface."""

import json
import os
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from pulumi import CustomTimeouts, ResourceOptions
from pulumi.automation import CommandError

import pulumi_routekeeper
from benchmarks.idle import Idle, IdleResource
from pulumi_routekeeper.testing import LocalStack
from routekeeper.sandbox import Sandbox
from terraform_routekeeper import SOURCE
from terraform_routekeeper.mirror import install
from tools.binaries import AWS_SOURCE, aws_plugin_dir, tofu_path


class IdOf(NamedTuple):
    table_name: str


class Declared(NamedTuple):
    kind: str
    name: str
    arguments: Mapping[str, str | IdOf]


class Contender(Protocol):
    """Each command tells whether it succeeded."""

    def declare(self, resources: list[Declared], timeout_seconds: int | None = None) -> None: ...
    def up(self) -> bool: ...
    def refresh(self) -> bool: ...
    def destroy(self) -> bool: ...
    def count_in_state(self) -> int: ...


class OnPulumi:
    def __init__(self, sandbox: Sandbox, directory: Path) -> None:
        self._stack = LocalStack(sandbox, directory)

    def declare(self, resources: list[Declared], timeout_seconds: int | None = None) -> None:
        timeouts = CustomTimeouts(create=f"{timeout_seconds}s") if timeout_seconds else None

        def program() -> None:
            made: dict[str, Any] = {}
            for kind, name, arguments in resources:
                resolved = {
                    key: made[value.table_name].id if isinstance(value, IdOf) else value
                    for key, value in arguments.items()
                }
                made[name] = self._make(
                    kind, name, resolved, ResourceOptions(custom_timeouts=timeouts)
                )

        self._program = program

    def up(self) -> bool:
        return _succeeds(lambda: self._stack.up(self._program))

    def refresh(self) -> bool:
        return _succeeds(self._stack.refresh)

    def destroy(self) -> bool:
        return _succeeds(self._stack.destroy)

    def count_in_state(self) -> int:
        return len(self._stack.resources)

    def _make(self, kind: str, name: str, props: dict[str, Any], opts: ResourceOptions) -> object:
        return getattr(pulumi_routekeeper, kind.title().replace("_", ""))(name, opts, **props)


class DoingNothing(OnPulumi):
    """The engine's own cost: dynamic resources with the same arguments, and no calls."""

    def __init__(self, sandbox: Sandbox, directory: Path) -> None:
        super().__init__(sandbox, directory)
        # So that the provider process finds Idle, and state holds its path and not its code.
        self._stack.automation.workspace.env_vars = {
            **self._stack.automation.workspace.env_vars,
            "PYTHONPATH": str(Path(__file__).parent.parent),
        }

    def _make(self, kind: str, name: str, props: dict[str, Any], opts: ResourceOptions) -> object:
        return IdleResource(Idle(), name, props, opts)


def _succeeds(command: Callable[[], object]) -> bool:
    try:
        command()
    except CommandError:
        return False
    return True


class OnOpenTofu:
    _provider, _source = "routekeeper", SOURCE

    def __init__(self, sandbox: Sandbox, directory: Path) -> None:
        self._directory = directory
        self._environment = sandbox.environment | {"TF_CLI_CONFIG_FILE": os.devnull}
        self.declare([])
        self._tofu("init", f"-plugin-dir={self._plugins()}").check_returncode()

    def declare(self, resources: list[Declared], timeout_seconds: int | None = None) -> None:
        timeouts = {"timeouts": {"create": f"{timeout_seconds}s"}} if timeout_seconds else {}
        blocks: dict[str, dict[str, Any]] = {}
        for kind, name, arguments in resources:
            blocks.setdefault(self._type(kind), {})[name] = timeouts | {
                key: f"${{{self._type('route_table')}.{value.table_name}.id}}"
                if isinstance(value, IdOf)
                else value
                for key, value in arguments.items()
            }
        config = {
            "terraform": {"required_providers": {self._provider: {"source": self._source}}},
        } | ({"resource": blocks} if blocks else {})
        (self._directory / "main.tf.json").write_text(json.dumps(config))

    def up(self) -> bool:
        return self._tofu("apply", "-auto-approve").returncode == 0

    def refresh(self) -> bool:
        return self._tofu("apply", "-auto-approve", "-refresh-only").returncode == 0

    def destroy(self) -> bool:
        return self._tofu("destroy", "-auto-approve").returncode == 0

    def count_in_state(self) -> int:
        return len(self._tofu("state", "list").stdout.split())

    def _tofu(self, *arguments: str) -> "subprocess.CompletedProcess[bytes]":
        command = [str(tofu_path()), *arguments]
        return subprocess.run(
            command, cwd=self._directory, env=self._environment, capture_output=True
        )

    def _plugins(self) -> Path:
        install(self._directory / "mirror")
        return self._directory / "mirror"

    def _type(self, kind: str) -> str:
        return f"routekeeper_{kind}"


class Peer(OnOpenTofu):
    """terraform-provider-aws, the code that pulumi-aws wraps."""

    _provider, _source = "aws", AWS_SOURCE

    def _plugins(self) -> Path:
        return aws_plugin_dir()

    def _type(self, kind: str) -> str:
        return f"aws_ec2_{kind}" if kind.startswith("transit") else f"aws_{kind}"


Factory = Callable[[Sandbox, Path], Contender]
CONTENDERS: dict[str, Factory] = {"Pulumi": OnPulumi, "OpenTofu": OnOpenTofu, "Peer": Peer}
