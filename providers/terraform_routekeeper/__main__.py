"""Runs the command, for the launcher that Terraform starts."""

from terraform_routekeeper.cli import main

main()
