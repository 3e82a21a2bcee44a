"""Tells drift that `ignore_changes` hides from drift that was copied into the configuration.

A plan call is shown the same configuration in both cases. But Terraform validates each resource
just before it plans it, and that call shows the configuration as it was written.
"""

import json
from dataclasses import replace

from routekeeper.model.slots import UNCONFIRMED, Record
from routekeeper.rules.plan import Declared, Stored
from terraform_routekeeper.state import State


class WrittenConfigs:
    """Remembers each resource's configuration, as it is before `ignore_changes`."""

    def __init__(self) -> None:
        self._texts: set[str] = set()

    def add(self, config: State) -> None:
        self._texts.add(_text(config))

    def __contains__(self, config: State) -> bool:
        """Tell whether a plan call's configuration is as written, so that nothing is ignored."""
        return _text(config) in self._texts


def with_drift_to_write(stored: Stored, declared: Declared) -> Stored:
    """Mark each entry that has drifted to its declared target, so that the apply writes it.

    Otherwise a later delete would take the entry for someone else's, and leave it.
    """

    def marked(record: Record) -> Record:
        agrees = record.written != record.target == declared.targets.get(record.slot)
        return replace(record, state=UNCONFIRMED) if agrees else record

    return replace(stored, records={slot: marked(each) for slot, each in stored.records.items()})


def _text(config: State) -> str:
    return json.dumps(config, sort_keys=True, default=repr)
