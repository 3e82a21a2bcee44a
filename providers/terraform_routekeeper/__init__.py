"""Provides Routekeeper to Terraform and OpenTofu. The CDK constructs are in `cdk`."""

SOURCE = "terraform.local/local/routekeeper"
# The package's version. Lock files pin it, so each release needs a new one.
VERSION = "0.3.0"
