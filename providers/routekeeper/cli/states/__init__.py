"""Reads the state files of Pulumi and Terraform, for an audit."""
