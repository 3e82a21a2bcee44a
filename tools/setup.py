"""Fetch the programs that the tests run, so that the tests themselves need no network."""

from pulumi_routekeeper.testing import pulumi_command
from tools.tofu import aws_plugin_dir, tofu_path

if __name__ == "__main__":
    print(pulumi_command().command, tofu_path(), aws_plugin_dir(), sep="\n")
