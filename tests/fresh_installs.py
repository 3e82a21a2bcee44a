"""pip's installs into a fresh venv, outside the checkout. They need an index, so CI runs none.

The git URL installs the last commit.
"""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from urllib.parse import quote

import pytest

from pulumi_routekeeper.testing import pulumi_command
from tests.terraform import manual
from tests.terraform.workspace import Workspace, resource

ROOT = Path(__file__).parent.parent
PROGRAM = """
import sys
from pulumi import automation
import pulumi_routekeeper

table, target = sys.argv[1:]
assert pulumi_routekeeper.__file__.startswith(sys.prefix)

def program():
    pulumi_routekeeper.Route("r", route_table_id=table, destination="0.0.0.0/0", target=target)

automation.Stack.select("test", automation.LocalWorkspace("stack", program=program)).up()
"""


def wheel(folder):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True)
    return next(folder.glob("*.whl")).as_uri()


def git(folder):
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
    # Beside an extra, the pip of Python 3.11 refuses a git URL that has no host.
    return f"git+file://localhost{quote(str(ROOT))}@{commit}"


@pytest.mark.parametrize("source", [wheel, git])
@pytest.mark.real_engine
def test_an_install_runs_a_stack_an_apply_and_an_audit(source, tmp_path, sandbox, network, stack):
    url, programs = source(tmp_path), tmp_path / ".routekeeper" / "bin"
    terraform = Workspace(tmp_path, None, sandbox, "terraform")
    terraform.environment.pop("PYTHONPATH", None)
    terraform.environment["PATH"] = "/usr/bin:/bin"
    first, second = (sandbox.new_table(network.vpc_id) for _ in range(2))
    routes = {"0.0.0.0/0": network.nat_gateway_id}

    def run(program, *arguments, environment=terraform.environment, status=0):
        done = subprocess.run(
            [programs / program, *arguments],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    # pip keeps the user's own settings, which name its index.
    user = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    venv.create(programs.parent, with_pip=True)
    run("pip", "install", url, environment=user)
    cli = Path(shutil.which(pulumi_command().command)).parent
    on_pulumi = stack.automation.workspace.env_vars | {
        "PATH": f"{cli}:/usr/bin:/bin",
        "PYTHONPATH": "",
        "PULUMI_PYTHON_CMD": str(programs / "python"),
    }
    run("python", "-c", PROGRAM, first, network.nat_gateway_id, environment=on_pulumi)
    assert sandbox.truth.routes(first) == routes

    (tmp_path / "requirements.txt").write_text(manual.REQUIREMENT.replace("URL", url))
    (tmp_path / ".terraform.lock.hcl").write_text(manual.LOCK_ENTRY)
    in_a_new_home = {
        "XDG_CONFIG_HOME": str(Path.home() / ".config"),
        "XDG_CACHE_HOME": str(Path.home() / ".cache"),
        **user,
        "HOME": str(tmp_path),
        "PATH": f"{Path(sys.executable).parent}:{user['PATH']}",
    }
    required = run("/bin/sh", "-c", manual.INSTALL, environment=in_a_new_home)
    terraform.write(required, resource("routes", route_table_id=second, routes=routes))
    terraform.run("init", "-lockfile=readonly")
    terraform.apply()
    assert sandbox.truth.routes(second) == routes

    (tmp_path / "stack.json").write_text(json.dumps(vars(stack.automation.export_stack())))
    audit = ("routekeeper", "audit", "stack.json", "terraform.tfstate", "--wait=0")
    run(*audit)
    for table in (first, second):
        sandbox.act("DeleteRoute", RouteTableId=table, DestinationCidrBlock="0.0.0.0/0")
    findings = run(*audit, status=1)
    assert first in findings
    assert second in findings
