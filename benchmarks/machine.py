"""Where a benchmark ran, and with which versions."""

import json
import os
import platform
import re
import subprocess
from pathlib import Path
from textwrap import fill

import psutil

from pulumi_routekeeper.testing import pulumi_command
from tools.binaries import AWS_SOURCE, aws_plugin_dir, terraform_path, tofu_path


def describe() -> str:
    memory_gb = psutil.virtual_memory().total / 2**30
    peer = max(folder.name for folder in (aws_plugin_dir() / AWS_SOURCE).iterdir())
    return fill(
        f"Measured on {os.cpu_count()} cores ({_processor()}) with {memory_gb:.0f} GB, using "
        f"Python {platform.python_version()}, Pulumi {pulumi_command().version}, "
        f"OpenTofu {_version(tofu_path())}, Terraform {_version(terraform_path())} "
        f"and terraform-provider-aws {peer}.",
        width=100,
        break_on_hyphens=False,
    )


def _processor() -> str:
    about = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", about.read_text()) if about.exists() else None
    return named[1] if named else platform.machine()


def _version(engine: Path) -> str:
    offline = os.environ | {"CHECKPOINT_DISABLE": "1", "TF_CLI_CONFIG_FILE": os.devnull}
    printed = subprocess.check_output([engine, "version", "-json"], env=offline)
    return str(json.loads(printed)["terraform_version"])
