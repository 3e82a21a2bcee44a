"""Holds what a user can tune for a whole run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """Gives the run's settings their defaults."""

    # AWS gives no bound on lag. The worst reports are a little over 2 minutes.
    settle_seconds: float = 600
    # This covers those reports twice over, and an attachment that is still being built.
    timeout_seconds: float = 300
    on_conflict: str = "adopt"
    delete_adopted: bool = False
