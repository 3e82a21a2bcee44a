"""Routekeeper beside the AWS provider, on one sandbox. Run with `make bench`."""
