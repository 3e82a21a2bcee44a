"""Fetch the programs that the tests run, so that the tests themselves need no network."""

from pulumi_routekeeper.testing import pulumi_command
from tools.binaries import aws_plugin_dir, terraform_path, tofu_path

if __name__ == "__main__":
    print(pulumi_command().command, tofu_path(), terraform_path(), aws_plugin_dir(), sep="\n")
