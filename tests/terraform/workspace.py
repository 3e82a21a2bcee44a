"""A folder of configuration, driven by the real `tofu` or `terraform` against the sandbox."""

import fcntl
import json
import os
import shutil
import subprocess
import termios

from terraform_routekeeper import SOURCE
from tools.binaries import AWS_SOURCE, aws_plugin_dir, terraform_path, tofu_path

_BINARIES = {"opentofu": tofu_path, "terraform": terraform_path}


def resource(kind, name="it", body="", **arguments):
    """A resource block. Arguments are literal values; `body` is HCL."""
    kind = (
        kind if kind.startswith(("aws_", "terraform_", "routekeeper_")) else f"routekeeper_{kind}"
    )
    return block(f'resource "{kind}" "{name}"', body, **arguments)


def provider(body="", **arguments):
    return block('provider "routekeeper"', body, **arguments)


def block(header, body="", **arguments):
    lines = [f"{name} = {json.dumps(value)}" for name, value in arguments.items()]
    return "\n".join([f"{header} {{", *lines, body, "}\n"])


class Workspace:
    def __init__(self, folder, mirror, sandbox, engine="opentofu"):
        self.folder, self.mirror, self.engine = folder, mirror, engine
        inherited = {k: v for k, v in sandbox.environment.items() if not k.startswith("TF_")}
        self.environment = inherited | {
            "HOME": str(folder),
            "TF_CLI_CONFIG_FILE": os.devnull,
            "CHECKPOINT_DISABLE": "1",  # or Terraform asks HashiCorp for its latest version
        }
        self._sandbox, self._binary = sandbox, _BINARIES[engine]()

    @property
    def notes_folder(self):
        return self.folder / ".terraform/routekeeper"

    def init(self, *, with_aws=False):
        sources, folders = {"routekeeper": {"source": SOURCE}}, [self.mirror]
        if with_aws:
            sources["aws"] = {"source": AWS_SOURCE}
            folders.append(aws_plugin_dir())
        required = block("terraform", block("required_providers", **sources))
        (self.folder / "providers.tf").write_text(required)
        self.run("init", *(f"-plugin-dir={each}" for each in folders))

    def write(self, *blocks):
        (self.folder / "main.tf").write_text("\n".join(blocks))

    def start(self, command, *options, terminal=None):
        """Begin a command in a process group of its own, with the sandbox's log cleared."""
        self._sandbox.calls.clear()
        return subprocess.Popen(
            [self._binary, *command.split(), "-no-color", *options],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            preexec_fn=terminal and (lambda: fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)),
        )

    def run(self, command, *options, status=0, has_bug=False):
        """The command's output, on one line, since tofu wraps it."""
        with self.start(command, *options) as process:
            output, _ = process.communicate()
        assert process.returncode == status, output
        assert ("bug in" in output) == has_bug, output
        return " ".join(output.split())

    def apply(self, *blocks, options=(), status=0):
        if blocks:
            self.write(*blocks)
        return self.run("apply", "-auto-approve", *options, status=status)

    def apply_elsewhere(self, *blocks, options=(), status=0):
        """Apply a saved plan as another machine would, with nothing else that the plan left."""
        if blocks:
            self.write(*blocks)
        self.run("plan", "-out=saved", *options)
        shutil.rmtree(self.notes_folder)
        return self.run("apply", "saved", status=status)

    def destroy(self, status=0):
        return self.run("destroy", "-auto-approve", status=status)

    def plan(self, *blocks, status):
        """`status` is 0 for no changes, 1 for an error and 2 for changes."""
        if blocks:
            self.write(*blocks)
        return self.run("plan", "-detailed-exitcode", status=status)

    @property
    def state(self):
        """The attributes of each instance, by an address without the provider's prefix."""
        path = self.folder / "terraform.tfstate"
        stored = json.loads(path.read_text() or "{}") if path.exists() else {}
        return {
            _address(each, instance): instance["attributes"]
            for each in stored.get("resources", ())
            for instance in each["instances"]
        }


def _address(stored, instance):
    index = f"[{instance['index_key']}]" if "index_key" in instance else ""
    return f"{stored['type'].removeprefix('routekeeper_')}.{stored['name']}{index}"
