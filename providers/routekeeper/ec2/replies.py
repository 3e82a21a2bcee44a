"""Describes what came back from one attempt at a call, without loading botocore."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

# Routekeeper uses these three codes when EC2 gave none.
NO_CONNECTION = "NoConnection"
NO_REPLY = "NoReply"
NOT_EC2 = "NotEc2"


@dataclass(frozen=True)
class Fault:
    """Says why one attempt at a call failed."""

    code: str
    detail: str
    is_throttle: bool = False
    is_transient: bool = False
    may_have_applied: bool = False
    is_expired_token: bool = False
    date: str = ""  # the reply's Date header, if the reply was EC2's own

    @property
    def is_from_ec2(self) -> bool:
        return self.code not in (NO_CONNECTION, NO_REPLY, NOT_EC2)

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


def foreign_reply(endpoint: str, *, is_transient: bool) -> Fault:
    """Return the fault for a reply that came from something other than EC2, such as a proxy."""
    detail = f"{endpoint} gave a reply that is not EC2's"
    return Fault(NOT_EC2, detail, is_transient=is_transient, may_have_applied=True)


def date_in(metadata: Mapping[str, Any]) -> str:
    """Return the Date header in botocore's metadata of a reply, or "" if there is none."""
    return str(metadata.get("HTTPHeaders", {}).get("date", ""))
