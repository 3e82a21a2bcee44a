"""What EC2's errors mean for any call, and what to tell the user."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from routekeeper.errors import Ec2Error
from routekeeper.model.outcome import Found

THROTTLED = "RequestLimitExceeded"
NO_REPLY = "NoReply"  # ours, for a connection that failed or timed out
# After any of these, the call may or may not have been applied.
OUTCOME_UNKNOWN = frozenset(
    {NO_REPLY, "InternalError", "InternalFailure", "ServiceUnavailable", "Unavailable"}
    | {"500", "502", "503", "504"}  # botocore's code for a reply with no EC2 error in it
)
NO_TABLE = "InvalidRouteTableID.NotFound"

_ADVICE = {
    THROTTLED: "Run again, or raise the timeout.",
    NO_REPLY: "Check the network and the endpoint, then run again.",
    r"\w+LimitExceeded": "Remove what is unused, or ask AWS to raise the quota.",
    "UnauthorizedOperation": "Allow ec2:{action} for these credentials.",
    "AuthFailure|RequestExpired": "Renew or correct the AWS credentials.",
    r"\w+.NotFound": "Check the ID, the region and the account.",
    "|".join(OUTCOME_UNKNOWN): "The fault is on AWS's side. Run again.",
    ".": "Correct what EC2 names, then run again.",
}


@dataclass(frozen=True)
class Codes:
    """What one call's errors mean. Each is a pattern for the start of "Code: message"."""

    taken: str = ""
    empty: str = ""
    not_yet: str = ""  # waiting can cure these
    advice: Mapping[str, str] = field(default_factory=dict)

    def found(self, error: Ec2Error) -> Found | None:
        meanings = {Found.TAKEN: self.taken, Found.EMPTY: self.empty}
        return next((found for found, codes in meanings.items() if matches(codes, error)), None)

    def advise(self, error: Ec2Error) -> str:
        choices = (*self.advice.items(), *_ADVICE.items())
        return next(advice for codes, advice in choices if matches(codes, error))


def matches(pattern: str, error: BaseException) -> bool:
    if not pattern or not isinstance(error, Ec2Error):
        return False
    return bool(re.match(pattern, f"{error.code}: {error.detail}"))
