"""Remembers the targets in the configuration, before `ignore_changes` hides them.

If drift is ignored, a plan call is shown the drifted target as if it were configured. That looks
just like drift that the user has copied into the configuration. But Terraform validates each
resource just before it plans it, and that call shows the configuration as it was written.
"""

from dataclasses import replace

from routekeeper.model.slots import UNCONFIRMED, Record, Slot
from routekeeper.rules.plan import Declared, Stored


class ConfiguredTargets:
    """Finds the drifted entries whose present target is the configured one."""

    def __init__(self) -> None:
        self._targets: dict[Slot, str | None] = {}

    def add(self, declared: Declared) -> None:
        self._targets |= declared.known_targets

    def to_take_back(self, stored: Stored) -> Stored:
        """Mark those entries to be written, so that a later delete knows them to be ours."""
        records = {slot: self._marked(record) for slot, record in stored.records.items()}
        return replace(stored, records=records)

    def _marked(self, record: Record) -> Record:
        agrees = record.written != record.target == self._targets.get(record.slot)
        return replace(record, state=UNCONFIRMED) if agrees else record
