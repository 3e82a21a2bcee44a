"""OpenTofu, Terraform and the AWS provider, for tests and benchmarks. Fetched on first use."""

import fcntl
import shutil
import subprocess
from pathlib import Path

_CACHE = Path("~/.cache/routekeeper")
_OPENTOFU = "opentofu=1.11.5"
_TERRAFORM = "terraform=1.15.5"
_AWS_PROVIDER = "terraform-provider-aws=6.46.0"
AWS_SOURCE = "registry.terraform.io/hashicorp/aws"


def tofu_path() -> Path:
    """The `tofu` on PATH, else conda-forge's."""
    if found := shutil.which("tofu"):
        return Path(found)
    return _installed(_OPENTOFU) / "bin" / "tofu"


def terraform_path() -> Path:
    """Always conda-forge's: the `terraform` on PATH is often a much older one, or a wrapper."""
    return _installed(_TERRAFORM) / "bin" / "terraform"


def aws_plugin_dir() -> Path:
    """A folder for `init -plugin-dir` that holds AWS_SOURCE: beside `tofu`, else conda-forge's."""
    beside_tofu = tofu_path().resolve().parent.parent / "plugins"
    if (beside_tofu / AWS_SOURCE).is_dir():
        return beside_tofu
    return _installed(_AWS_PROVIDER) / "plugins"


def _installed(package: str) -> Path:
    cache = _CACHE.expanduser()
    cache.mkdir(parents=True, exist_ok=True)
    prefix = cache / package.replace("=", "-")
    finished = prefix / ".finished"
    with (cache / "install.lock").open("w") as lock:
        # pytest-xdist's workers all ask at once.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists():
            shutil.rmtree(prefix, ignore_errors=True)
            _create(prefix, package)
            finished.touch()
    return prefix


def _create(prefix: Path, package: str) -> None:
    if not shutil.which("micromamba"):
        raise RuntimeError(
            f"{package} is needed, and there is no micromamba to install it with. Put micromamba "
            "on PATH."
        )
    command = ["micromamba", "create", "-yq", "-p", str(prefix), "-c", "conda-forge", package]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"micromamba could not install {package}:\n{done.stderr}")
