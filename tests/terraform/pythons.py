"""Pythons that each have their own Routekeeper, and borrow every other package from this one."""

import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import terraform_routekeeper

_PLUGIN = Path(terraform_routekeeper.__file__).parent


class Python:
    def __init__(self, folder, version=terraform_routekeeper.VERSION):
        venv.create(folder, symlinks=True)
        self.folder, self.executable = folder, folder / "bin" / "python"
        [self.packages] = folder.glob("lib/*/site-packages")
        (self.packages / "borrowed.pth").write_text(
            f"{_PLUGIN.parent}\n{sysconfig.get_path('purelib')}\n"
        )
        shutil.copytree(_PLUGIN, self.packages / _PLUGIN.name)
        self.change_to(version)

    def change_to(self, version):
        package = self.packages / _PLUGIN.name
        source = terraform_routekeeper.SOURCE
        (package / "__init__.py").write_text(f"SOURCE = {source!r}\nVERSION = {version!r}")
        for compiled in package.glob("__pycache__/__init__.*"):
            compiled.unlink()

    def run(self, workspace, *arguments, status=0):
        done = subprocess.run(
            [self.executable, *arguments],
            cwd=workspace.folder,
            env=workspace.environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def install(self, workspace, *options):
        return self.run(workspace, "-m", "terraform_routekeeper", "install", *options)
