"""Holds what a caller needs to know about an AWS session, without loading botocore."""

from routekeeper.errors import RoutekeeperError


class NoRegion(RoutekeeperError):
    """No region is set. The catcher words the message, as each engine has its own setting."""
