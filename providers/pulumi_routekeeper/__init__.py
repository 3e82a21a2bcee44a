"""Provides AWS routing for Pulumi that never loses a route."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pulumi_routekeeper._exports import *  # noqa: F403
else:
    # Every command starts a provider's process, which imports this package and needs none of the
    # resources or components.
    def __getattr__(name: str) -> object:
        if name == "__all__" or name[0].isupper():
            return getattr(import_module("pulumi_routekeeper._exports"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __getattr__("__all__")
