"""A throwaway stack on a file backend, pointed at a sandbox."""

import runpy
import shutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import yaml
from pulumi import automation

from pulumi_routekeeper.testing.cli import pulumi_command
from routekeeper.sandbox import Sandbox

Program = Callable[[], object]


class LocalStack:
    """Runs Pulumi's real engine. Each command takes the Automation API's options."""

    def __init__(self, sandbox: Sandbox, directory: Path, project: Path | None = None) -> None:
        """Keep all files in `directory`. `project` has a Pulumi.yaml and a __main__.py to run."""
        self._program: Program = lambda: None
        directory.mkdir(parents=True, exist_ok=True)
        if project:
            shutil.copy(project / "Pulumi.yaml", directory)
            self._program = lambda: runpy.run_path(
                str(project / "__main__.py"), run_name="__main__"
            )
        else:
            (directory / "Pulumi.yaml").write_text("name: test\nruntime: python\n")
        self._directory = directory
        environment = sandbox.environment | {
            # The backend's metadata files are not written atomically, so a crash can empty one.
            "PULUMI_BACKEND_URL": f"{directory.resolve().as_uri()}?metadata=skip",
            "PULUMI_CONFIG_PASSPHRASE": "sandbox",
            "PULUMI_HOME": str(directory.resolve() / "home"),
            "PULUMI_PYTHON_CMD": sys.executable,
            "PULUMI_SKIP_UPDATE_CHECK": "true",
            "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
        }
        self.automation = self._create(environment)
        # In config as well, because `RoutesReady` reads EC2 from this process.
        self.configure(
            {
                "aws:region": environment["AWS_REGION"],
                "aws:accessKey": environment["AWS_ACCESS_KEY_ID"],
                "aws:secretKey": environment["AWS_SECRET_ACCESS_KEY"],
                "aws:endpoints": [{"ec2": sandbox.url, "sts": sandbox.url}],
            }
        )

    def configure(self, config: Mapping[str, Any]) -> None:
        """Set config keys, or with None remove them."""
        path = self._directory / "Pulumi.test.yaml"
        settings = yaml.safe_load(path.read_text())
        merged = settings.get("config", {}) | dict(config)
        settings["config"] = {key: value for key, value in merged.items() if value is not None}
        path.write_text(yaml.safe_dump(settings, sort_keys=False))

    def up(self, program: Program | None = None, **options: Any) -> automation.UpResult:
        """Run `program`, or else the last one given."""
        self._program = program or self._program
        return self.automation.up(**options)

    def preview(self, program: Program | None = None, **options: Any) -> automation.PreviewResult:
        self._program = program or self._program
        return self.automation.preview(**options)

    def refresh(self, **options: Any) -> automation.RefreshResult:
        return self.automation.refresh(**options)

    def destroy(self, **options: Any) -> automation.DestroyResult:
        return self.automation.destroy(**options)

    @property
    def resources(self) -> dict[str, dict[str, Any]]:
        """The state of each Routekeeper resource, by name."""
        deployment = self.automation.export_stack().deployment or {}
        return {
            resource["urn"].split("::", 3)[3]: resource
            for resource in deployment.get("resources") or ()
            if resource["type"].startswith("pulumi-python:dynamic/routekeeper:")
        }

    def _create(self, environment: dict[str, str]) -> automation.Stack:
        workspace = automation.LocalWorkspace(
            work_dir=str(self._directory),
            program=self._run_program,
            env_vars=environment,
            pulumi_command=pulumi_command(),
        )
        return automation.Stack.create("test", workspace)

    def _run_program(self) -> None:
        self._program()
