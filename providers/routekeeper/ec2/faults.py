"""Why an attempt failed, and whether to make another. botocore's own retry rules decide."""

from dataclasses import dataclass

import botocore.exceptions as boto
from botocore.awsrequest import AWSResponse
from botocore.parsers import ResponseParserError
from botocore.retries import standard

# Our own codes, for when EC2 gave none.
NO_CONNECTION, NO_REPLY, NOT_EC2 = "NoConnection", "NoReply", "NotEc2"
BOTOCORE_ERRORS = (boto.ClientError, boto.BotoCoreError, ResponseParserError)

_NEVER_OPENED = (boto.EndpointConnectionError, boto.ConnectTimeoutError, boto.ProxyConnectionError)
_THROTTLED = standard.ThrottledRetryableChecker()
_TRANSIENT = standard.TransientRetryableChecker()
_TOO_MANY_REQUESTS = 429


@dataclass(frozen=True)
class Fault:
    code: str
    detail: str
    is_throttle: bool = False
    is_transient: bool = False
    may_have_applied: bool = False

    @property
    def is_from_ec2(self) -> bool:
        return self.code not in (NO_CONNECTION, NO_REPLY, NOT_EC2)

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


def fault_of(error: Exception, endpoint: str) -> Fault:
    if isinstance(error, ResponseParserError):
        # The status is lost with the body, and most such pages are a proxy's 502.
        return foreign_reply(endpoint, is_transient=True)
    if isinstance(error, _NEVER_OPENED):
        return Fault(NO_CONNECTION, str(error), is_transient=True)
    if not isinstance(error, boto.ClientError):
        if _TRANSIENT.is_retryable(standard.RetryContext(1, caught_exception=error)):
            return Fault(NO_REPLY, str(error), is_transient=True, may_have_applied=True)
        return Fault(type(error).__name__, str(error))
    status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 400)
    context = standard.RetryContext(1, None, error.response, AWSResponse("", status, {}, None))  # type: ignore[arg-type]
    is_throttle = _THROTTLED.is_retryable(context) or status == _TOO_MANY_REQUESTS
    is_unsure = not is_throttle and (status >= 500 or _TRANSIENT.is_retryable(context))
    reply = error.response.get("Error", {})
    # botocore makes a code of the status when it finds a page in place of an error.
    if reply.get("Code", "0").isdigit():
        return foreign_reply(endpoint, is_transient=is_throttle or is_unsure)
    detail = reply.get("Message") or "no reason was given"
    return Fault(reply["Code"], detail, is_throttle, is_throttle or is_unsure, is_unsure)


def foreign_reply(endpoint: str, *, is_transient: bool) -> Fault:
    detail = f"{endpoint} gave a reply that is not EC2's"
    return Fault(NOT_EC2, detail, is_transient=is_transient, may_have_applied=True)


def is_expired_token(fault: Fault) -> bool:
    """One more attempt may pass: botocore then renews a profile's role or a machine's keys."""
    context = standard.RetryContext(1, parsed_response={"Error": {"Code": fault.code}})
    return standard.InvalidCredentialRetryableChecker().is_retryable(context)  # type: ignore[attr-defined,no-any-return]
