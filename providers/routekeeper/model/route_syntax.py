"""Says which destinations and targets a `routes` dict may hold, for each kind of table."""

from collections.abc import Callable
from dataclasses import dataclass

from routekeeper.model import values


@dataclass(frozen=True)
class RouteSyntax:
    """Holds the parsers for one kind of table's routes."""

    destination: values.Parser
    target: values.Parser
    refusal: Callable[[str, str], str | None]  # why EC2 refuses a destination with a target
    most: int  # the highest that EC2's quota goes


VPC = RouteSyntax(values.destination, values.target, values.refusal, 1_000)
TRANSIT = RouteSyntax(values.destination, values.transit_target, lambda _key, _target: None, 10_000)
