"""One lock file, shared by machines that have Routekeeper in different places."""

import shutil

import pytest

from terraform_routekeeper import VERSION
from tests.terraform import manual
from tests.terraform.pythons import Python
from tests.terraform.workspace import Workspace, resource

pytestmark = [pytest.mark.both_engines, pytest.mark.real_engine]

LOCK = ".terraform.lock.hcl"
READ_ONLY = "-lockfile=readonly"


@pytest.fixture
def machine(tmp_path, sandbox, engine):
    """A home folder with a project in it, and no venv on PATH."""

    def new(name, lock=None):
        (tmp_path / name).mkdir()
        made = Workspace(tmp_path / name, None, sandbox, engine)
        made.environment.pop("PYTHONPATH", None)
        made.environment["PATH"] = "/usr/bin:/bin"
        made.write(manual.REQUIRED_PROVIDERS)
        if lock:
            (made.folder / LOCK).write_text(lock)
        return made

    return new


def lock_of(workspace):
    return (workspace.folder / LOCK).read_text()


def start_plugin(workspace, status=0):
    said = workspace.run("providers schema", "-json", status=status)
    assert status or "routekeeper_routes" in said
    return said


def test_a_laptops_lock_file_serves_ci_with_a_mirror_and_a_cache(machine, sandbox, network, table):
    laptop = machine("laptop")
    Python(laptop.folder / "venv").install(laptop)
    laptop.run("init")
    ci = machine("ci", lock_of(laptop))
    shutil.rmtree(laptop.folder)
    (ci.folder / "cache").mkdir()
    ci.environment |= {"TF_PLUGIN_CACHE_DIR": str(ci.folder / "cache"), "CDPATH": "."}
    Python(ci.folder / "it's $a [venv] *").install(ci, "--dir", "the mirror")
    routes = {"0.0.0.0/0": network.nat_gateway_id}

    ci.run("init", READ_ONLY, "-plugin-dir=the mirror")
    ci.apply(manual.REQUIRED_PROVIDERS, resource("routes", route_table_id=table, routes=routes))

    assert sandbox.truth.routes(table) == routes


def test_every_platform_has_the_checksum_in_the_manual(machine):
    """Teams have committed it. If the launcher changes, so must VERSION, and then the manual."""
    mac, ci = machine("mac"), machine("ci")
    python = Python(mac.folder / "venv")
    (python.packages / "mac.pth").write_text(
        "import platform; platform.system = lambda: 'Darwin'; platform.machine = lambda: 'arm64'"
    )
    python.install(mac, "--dir", "mirror")
    Python(ci.folder / "venv").install(ci)

    mac.run("providers lock", "-fs-mirror=mirror", "-platform=darwin_arm64")
    ci.run("init")

    assert manual.LOCK_ENTRY in lock_of(ci)
    assert lock_of(mac) == lock_of(ci)


def test_init_refuses_another_version_by_name_until_it_is_told_to_upgrade(machine):
    ci = machine("ci", manual.LOCK_ENTRY)
    Python(ci.folder / "venv", "9.0.0").install(ci)

    assert f"version {VERSION} is no longer available" in ci.run("init", status=1)
    assert "routekeeper v9.0.0" in ci.run("init", "-upgrade")


def test_the_manuals_cli_config_finds_a_mirror_in_another_folder(machine):
    ci = machine("ci", manual.LOCK_ENTRY)
    Python(ci.folder / "venv").install(ci, "--dir", "mirror")
    config = ci.folder / ".terraformrc"
    config.write_text(manual.CLI_CONFIG.replace("DIR", str(ci.folder / "mirror")))
    ci.environment["TF_CLI_CONFIG_FILE"] = str(config)

    assert f"routekeeper v{VERSION}" in ci.run("init", READ_ONLY)


def test_a_launcher_runs_any_venv_that_still_has_its_version_and_no_other(machine):
    laptop = machine("laptop")
    pythons = [Python(laptop.folder / each) for each in "abcd"]
    ours, upgraded, downgraded, removed = pythons
    for python in pythons:
        python.install(laptop)
    laptop.run("init")
    upgraded.change_to("9.0.0")
    upgraded.install(laptop)
    downgraded.change_to("0.2.0")
    shutil.rmtree(removed.folder)

    start_plugin(laptop)

    ours.change_to("8.0.0")
    said = start_plugin(laptop, status=1)

    assert f"The lock file selects Routekeeper {VERSION}" in said
    for python, has in zip(pythons, ["8.0.0", "9.0.0", "0.2.0", "none"], strict=True):
        assert said.count(f"{python.executable} has {has}.") == 1


def test_a_project_runs_the_nearest_venv_though_others_were_installed_later(machine):
    laptop = machine("laptop")
    for place in ("ours/.routekeeper", ".routekeeper", "theirs/.routekeeper"):
        python = Python(laptop.folder / place)
        python.install(laptop)
        main = python.packages / "terraform_routekeeper" / "__main__.py"
        main.write_text(f"print('Started in [{place}].')")
    stack = laptop.folder / "ours" / "prod"
    stack.mkdir()
    (laptop.folder / "main.tf").rename(stack / "main.tf")
    laptop.run("-chdir=ours/prod init")

    said = laptop.run("-chdir=ours/prod providers schema", "-json", status=1)

    assert "Started in [ours/.routekeeper]." in said


@pytest.mark.parametrize("found_by", ["the default mirror", "PATH"])
def test_a_launcher_that_ci_copied_finds_its_python(machine, found_by):
    planning = machine("planning")
    Python(planning.folder / "venv").install(planning)
    planning.run("init")
    applying = machine("applying", lock_of(planning))
    shutil.copytree(planning.folder / ".terraform", applying.folder / ".terraform", symlinks=False)
    shutil.rmtree(planning.folder)
    python = Python(applying.folder / "venv")
    if found_by == "PATH":
        applying.environment["PATH"] = f"{python.executable.parent}:/usr/bin:/bin"
    else:
        python.install(applying)

    start_plugin(applying)


def test_the_engine_shows_why_the_plugin_will_not_start(machine):
    laptop = machine("laptop")
    Python(laptop.folder / "venv").install(laptop)
    laptop.run("init")
    laptop.environment["TF_DISABLE_PLUGIN_TLS"] = "1"

    assert "without TF_DISABLE_PLUGIN_TLS" in start_plugin(laptop, status=1)
