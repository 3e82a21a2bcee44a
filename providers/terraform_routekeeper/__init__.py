"""Routekeeper as a provider plugin for Terraform and OpenTofu. The constructs are in `cdk`."""

SOURCE = "terraform.local/local/routekeeper"
# The package's version. Lock files pin it, so each release needs a new one.
VERSION = "0.2.0"
