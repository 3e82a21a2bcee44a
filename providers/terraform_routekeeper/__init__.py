"""Routekeeper as a provider plugin for Terraform and OpenTofu. The constructs are in `cdk`."""

SOURCE = "terraform.local/local/routekeeper"
