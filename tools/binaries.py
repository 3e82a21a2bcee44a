"""Find OpenTofu, Terraform and the AWS provider for tests and benchmarks, or install them."""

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
    """Return the `tofu` on PATH, or else conda-forge's."""
    if found := shutil.which("tofu"):
        return Path(found)
    return _installed(_OPENTOFU) / "bin" / "tofu"


def terraform_path() -> Path:
    """Return conda-forge's `terraform`."""
    # The one on PATH is often much older, or a wrapper.
    return _installed(_TERRAFORM) / "bin" / "terraform"


def aws_plugin_dir() -> Path:
    """Return a folder for `init -plugin-dir` that holds the AWS provider."""
    beside_tofu = tofu_path().resolve().parent.parent / "plugins"
    if (beside_tofu / AWS_SOURCE).is_dir():
        return beside_tofu
    return _installed(_AWS_PROVIDER) / "plugins"


def _installed(package: str) -> Path:
    """Install a conda-forge package into the cache unless it is there, and return its folder."""
    cache = _CACHE.expanduser()
    cache.mkdir(parents=True, exist_ok=True)
    prefix = cache / package.replace("=", "-")
    finished = prefix / ".finished"
    with (cache / "install.lock").open("w") as lock:
        # pytest-xdist's workers all ask at once.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists():
            shutil.rmtree(prefix, ignore_errors=True)
            _run_micromamba(prefix, package)
            finished.touch()
    return prefix


def _run_micromamba(prefix: Path, package: str) -> None:
    if not shutil.which("micromamba"):
        raise RuntimeError(
            f"{package} is needed, and there is no micromamba to install it with. Put micromamba "
            "on PATH."
        )
    command = ["micromamba", "create", "-yq", "-p", str(prefix), "-c", "conda-forge", package]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"micromamba could not install {package}:\n{done.stderr}")
