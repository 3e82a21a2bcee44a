"""Says what EC2's errors mean for a call, and what to advise the user."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from routekeeper.ec2.replies import Fault
from routekeeper.model.outcome import Occupancy

NO_TABLE = "InvalidRouteTableID.NotFound"
NO_ATTACHMENT = "InvalidTransitGatewayAttachmentID.NotFound"

_ADVICE = {
    r"\w+LimitExceeded": (
        "What is new is made before what is old goes, so to swap one for another at the limit, "
        "remove the old one in a run of its own. Or ask AWS to raise the quota."
    ),
    "UnauthorizedOperation": "Allow ec2:{action} for these credentials.",
    "AuthFailure|RequestExpired|ExpiredToken": "Renew or correct the AWS credentials.",
    r"\w+.NotFound": "Check the ID, the region and the account.",
    ".": "Correct what EC2 names, then run again.",
}


@dataclass(frozen=True)
class Codes:
    """Says what one call's errors mean. Each pattern matches the start of "Code: message"."""

    taken: str = ""  # the slot is occupied
    empty: str = ""  # the slot is empty
    not_yet: str = ""  # waiting can cure these
    advice: Mapping[str, str] = field(default_factory=dict)
    is_repeatable: bool = True  # whether an attempt that may have been applied can be sent again
    # These may name only a gateway, but mean that it is not attached to this table's VPC.
    unattached: str = ""

    def occupancy(self, fault: Fault) -> Occupancy | None:
        """Return what the fault tells of the slot, if anything."""
        if _matches(self.taken, fault):
            return Occupancy.TAKEN
        return Occupancy.EMPTY if _matches(self.empty, fault) else None

    def is_early(self, fault: Fault) -> bool:
        """Tell whether the call came too early, so that waiting can cure the fault."""
        return _matches(self.not_yet, fault)

    def is_unattached(self, fault: Fault) -> bool:
        return _matches(self.unattached, fault)

    def advise(self, fault: Fault) -> str:
        """Return what the user can do. The text has places for `action` and `terms`."""
        if not fault.is_from_ec2:
            return "Check the network, the endpoint and any proxy, then run again."
        if fault.is_throttle:
            return "Run again, or raise {terms.timeout}."
        if fault.is_transient:
            return "The fault is on AWS's side. Run again."
        choices = (*self.advice.items(), *_ADVICE.items())
        return next(advice for codes, advice in choices if _matches(codes, fault))


def _matches(pattern: str, fault: Fault) -> bool:
    return bool(pattern and re.match(pattern, str(fault)))
