"""`LocalStack`, with the stand-in engine in place of the Automation API and the CLI."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, redirect_stderr, redirect_stdout
from dataclasses import fields
from io import StringIO
from types import SimpleNamespace
from unittest.mock import patch

import yaml
from pulumi import automation
from pulumi.automation._server import LanguageServer

from pulumi_routekeeper.testing import LocalStack
from pulumi_routekeeper.testing.cli import VERSION
from tests.in_process import state, values
from tests.in_process.deployment import NO_DEFAULT_PROVIDERS, Deployment, Options
from tests.in_process.errors import NotModelled
from tests.in_process.monitor import Monitor

_STATE_VERSION = 3


class InProcessStack(LocalStack):
    """A test may set `automation.cli_version`, and `automation.state_read_error` to a message."""

    def _create(self, environment):
        return _Automation(self._directory, environment, self._run_program)


class _Automation:
    """The part of `pulumi.automation.Stack` that the tests use."""

    def __init__(self, directory, environment, program):
        self.cli_version, self.state_read_error = VERSION, None
        self.workspace = SimpleNamespace(
            work_dir=str(directory), env_vars=environment, _run_pulumi_cmd_sync=self._run_cli
        )
        self._directory, self._program = directory, program
        self._project = yaml.safe_load((directory / "Pulumi.yaml").read_text())["name"]
        self._resources, self._secret_config = [], {}
        (directory / "Pulumi.test.yaml").write_text("{}")

    def up(self, **options):
        result = self._command(options, runs_program=True)
        result.outputs = self.outputs()
        return result

    def preview(self, **options):
        result = self._command(options | {"is_preview": True}, runs_program=True)
        return automation.PreviewResult(result.stdout, "", result.summary.resource_changes)

    def refresh(self, **options):
        return self._command(options | {"refresh": True}, runs_program=False)

    def destroy(self, **options):
        runs_program = options.get("run_program", False)
        return self._command(options | {"is_destroy": True}, runs_program=runs_program)

    def outputs(self):
        roots = [each for each in self._resources if each.type == state.STACK_TYPE]
        return {
            name: automation.OutputValue(values.revealed(value), values.has_secret(value))
            for root in roots
            for name, value in root.outputs.items()
        }

    def set_config(self, key, value):
        if not value.secret:
            raise NotModelled("set_config for plain values, which `configure` sets")
        self._secret_config[key] = values.secret(value.value)

    def export_stack(self):
        return automation.Deployment(**json.loads(self._export(show_secrets=True)))

    def import_stack(self, exported):
        if exported.deployment.get("pending_operations"):
            raise NotModelled("pending operations")
        self._save([state.from_json(each) for each in exported.deployment["resources"]])

    def _run_cli(self, arguments):
        if arguments not in (["stack", "export"], ["stack", "export", "--show-secrets"]):
            raise NotModelled(f"the command {arguments}")
        exported = self._export(show_secrets="--show-secrets" in arguments)
        return automation.CommandResult(exported, "", 0)

    def _export(self, *, show_secrets):
        resources = [state.to_json(each, show_secrets=show_secrets) for each in self._resources]
        exported = {"version": _STATE_VERSION, "deployment": {"resources": resources}}
        return json.dumps(exported, indent=4)

    def _save(self, resources):
        """Keep the state, and write it where the file backend does, for tests that read it."""
        self._resources = resources
        path = self._directory / ".pulumi" / "stacks" / self._project / "test.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self._export(show_secrets=False))

    def _config(self):
        """Return the stack's config as the engine passes it on, with every value as text."""
        if "config" in yaml.safe_load((self._directory / "Pulumi.yaml").read_text()):
            raise NotModelled("config in Pulumi.yaml")
        config = {}
        settings = yaml.safe_load((self._directory / "Pulumi.test.yaml").read_text())
        for key, value in settings["config"].items():
            if key.startswith("pulumi:") and key != NO_DEFAULT_PROVIDERS:
                raise NotModelled(f"the setting {key}")
            full_key = key if ":" in key else f"{self._project}:{key}"
            config[full_key] = value if isinstance(value, str) else json.dumps(value)
        return config | self._secret_config

    def _command(self, given, *, runs_program):
        options = _options(given)
        deployment = Deployment(self._project, self._resources, self._config(), options)
        environment = self.workspace.env_vars | {"PULUMI_PROJECT": self._project}
        with (
            patch.dict(os.environ, environment, clear=True),
            redirect_stdout(StringIO()) as output,
            redirect_stderr(output),
            closing(deployment),
        ):
            refreshed = deployment.refresh() if options.refresh else []
            if runs_program and not deployment.is_cancelled:
                self._run_program(deployment)
            if not (runs_program or options.is_destroy):
                deployment.executor.changes.update(refreshed)
            elif not deployment.is_cancelled:
                deployment.delete_the_rest()
        self._save(deployment.state)

        shown, changes = output.getvalue(), dict(deployment.executor.changes)
        if options.expect_no_changes and changes.keys() - {"same"}:
            error = f"error: no changes were expected but changes occurred: {changes}"
            raise automation.CommandError(automation.CommandResult(shown, error, 1))
        if deployment.executor.has_failed:
            raise automation.CommandError(automation.CommandResult(shown, "", 1))
        summary = SimpleNamespace(resource_changes=changes)
        return SimpleNamespace(stdout=shown, stderr="", summary=summary)

    def _run_program(self, deployment):
        """Run the program as the Automation API runs an inline one, in a thread of its own."""
        monitor = Monitor(
            deployment, cli_version=self.cli_version, state_read_error=self.state_read_error
        )
        request = SimpleNamespace(
            project=self._project,
            stack="test",
            organization="organization",
            monitor_address=monitor,
            args=[monitor],
            parallel=deployment.options.parallel,
            dryRun=deployment.options.is_preview,
            config=values.revealed(deployment.config),
            configSecretKeys=list(self._secret_config),
        )
        with ThreadPoolExecutor(1) as thread:
            run = thread.submit(LanguageServer(self._program).Run, request, None)
        if monitor.crash:
            raise monitor.crash
        if run.exception():
            deployment.cancel(f"Exception calling application: {run.exception()}")
        elif run.result().error:
            deployment.is_cancelled = True


def _options(given):
    given = {name: value for name, value in given.items() if value is not None}
    if others := given.keys() - {each.name for each in fields(Options)}:
        raise NotModelled(f"the options {sorted(others)}")
    options = Options(**given)
    if options.run_program and options.refresh:
        raise NotModelled("a refresh that runs the program")
    if any("*" in urn for urn in (*options.target, *options.exclude, *options.replace)):
        raise NotModelled("wildcards in URNs")
    return options
