"""The engines and providers under comparison, behind one interface."""

import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from benchmarks.declared import Declared, IdOf
from benchmarks.meter import Usage, apart, run_metered
from benchmarks.program import Program, run_command
from pulumi_routekeeper.testing import LocalStack, pulumi_command
from routekeeper.sandbox import Sandbox
from terraform_routekeeper import SOURCE
from terraform_routekeeper.mirror import install
from tools.binaries import AWS_SOURCE, aws_plugin_dir, terraform_path, tofu_path

_ARGUMENTS = {
    "up": ["apply", "-auto-approve"],
    "preview": ["plan"],
    "refresh": ["apply", "-auto-approve", "-refresh-only"],
}


class Contender(Protocol):
    """A fresh stack. Its commands are `up`, `preview` and `refresh`."""

    state_file: Path

    def declare(self, resources: list[Declared], timeout_seconds: int | None = None) -> None: ...
    def run(self, command: str) -> Usage: ...
    def count_in_state(self) -> int: ...


Factory = Callable[[Sandbox, Path], Contender]


class OnPulumi:
    def __init__(self, sandbox: Sandbox, directory: Path) -> None:
        self._stack, self._directory = LocalStack(sandbox, directory), directory
        self.state_file = directory / ".pulumi/stacks/test/test.json"
        # So that the provider process finds Idle, and state holds its path and not its code.
        paths = [str(Path(__file__).parent.parent), os.environ.get("PYTHONPATH")]
        self._environment = {
            **self._stack.automation.workspace.env_vars,
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        }

    def declare(self, resources: list[Declared], timeout_seconds: int | None = None) -> None:
        self._program = Program(resources, timeout_seconds)

    def run(self, command: str) -> Usage:
        cli = pulumi_command()
        return apart(run_command, command, self._program, cli, self._directory, self._environment)

    def count_in_state(self) -> int:
        return len(self._stack.resources)


class OnOpenTofu:
    _provider, _source = "routekeeper", SOURCE
    _engine = staticmethod(tofu_path)

    def __init__(self, sandbox: Sandbox, directory: Path) -> None:
        self._directory, self.state_file = directory, directory / "terraform.tfstate"
        # TF_LOG would slow the engine, and TF_WORKSPACE or TF_DATA_DIR move what is measured.
        inherited = {k: v for k, v in sandbox.environment.items() if not k.startswith("TF_")}
        self._environment = inherited | {
            "TF_CLI_CONFIG_FILE": os.devnull,
            "CHECKPOINT_DISABLE": "1",  # or Terraform asks the internet for a newer version
        }
        self.declare([])
        init = [str(self._engine()), "init", f"-plugin-dir={self._plugins()}"]
        subprocess.check_output(init, cwd=directory, env=self._environment)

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

    def run(self, command: str) -> Usage:
        line = [str(self._engine()), *_ARGUMENTS[command]]
        return apart(run_metered, line, self._directory, self._environment)

    def count_in_state(self) -> int:
        resources = json.loads(self.state_file.read_text())["resources"]
        return sum(len(resource["instances"]) for resource in resources)

    def _plugins(self) -> Path:
        install(self._directory / "mirror")
        return self._directory / "mirror"

    def _type(self, kind: str) -> str:
        return f"routekeeper_{kind}"


class OnTerraform(OnOpenTofu):
    _engine = staticmethod(terraform_path)


class Peer(OnOpenTofu):
    """terraform-provider-aws, the code that pulumi-aws wraps."""

    _provider, _source = "aws", AWS_SOURCE

    def _plugins(self) -> Path:
        return aws_plugin_dir()

    def _type(self, kind: str) -> str:
        return f"aws_ec2_{kind}" if kind.startswith("transit") else f"aws_{kind}"
