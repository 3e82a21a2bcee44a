"""Describes one call from the engine, and how it can fail."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pulumi_routekeeper.plugin.state import Props
from routekeeper.errors import RoutekeeperError


@dataclass(frozen=True)
class Call:
    """Holds what the engine's request says besides the resource's properties."""

    urn: str
    id: str = ""  # empty before the resource is created
    # In a read or a delete. The engine stores new inputs in every `up`, even with no update.
    stored_inputs: Props = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.urn.split("::", 3)[3]


class Failed(RoutekeeperError):
    """Fails a call. If some write may have landed, the engine stores `outputs` all the same."""

    def __init__(self, reasons: Sequence[str], id_: str = "", outputs: Props | None = None) -> None:
        super().__init__("\n".join(reasons))
        self.reasons, self.id, self.outputs = reasons, id_, outputs
