"""Turns botocore's exceptions into faults. botocore's own retry rules say which are transient."""

import botocore.exceptions as boto
from botocore.awsrequest import AWSResponse
from botocore.parsers import ResponseParserError
from botocore.retries import standard

from routekeeper.ec2.replies import NO_CONNECTION, NO_REPLY, Fault, date_in, foreign_reply

__all__ = [
    "BOTOCORE_ERRORS",
    "NO_CONNECTION",
    "Fault",
    "fault_of",
    "foreign_reply",
]

BOTOCORE_ERRORS = (boto.ClientError, boto.BotoCoreError, ResponseParserError)

_NEVER_OPENED = (boto.EndpointConnectionError, boto.ConnectTimeoutError, boto.ProxyConnectionError)
_THROTTLED = standard.ThrottledRetryableChecker()
_TRANSIENT = standard.TransientRetryableChecker()
_EXPIRED_TOKEN = standard.InvalidCredentialRetryableChecker()  # type: ignore[attr-defined]
_TOO_MANY_REQUESTS = 429


def fault_of(error: Exception, endpoint: str) -> Fault:
    """Return the fault that one of the `BOTOCORE_ERRORS` stands for."""
    if isinstance(error, boto.ClientError):
        return _fault_in_reply(error, endpoint)
    if isinstance(error, ResponseParserError):
        # The status is lost with the body, and most such pages are a proxy's 502.
        return foreign_reply(endpoint, is_transient=True)
    if isinstance(error, _NEVER_OPENED):
        return Fault(NO_CONNECTION, str(error), is_transient=True)
    if _TRANSIENT.is_retryable(standard.RetryContext(1, caught_exception=error)):
        return Fault(NO_REPLY, str(error), is_transient=True, may_have_applied=True)
    return Fault(type(error).__name__, str(error))


def _fault_in_reply(error: boto.ClientError, endpoint: str) -> Fault:
    metadata = error.response.get("ResponseMetadata", {})
    status = metadata.get("HTTPStatusCode", 400)
    context = standard.RetryContext(1, None, error.response, AWSResponse("", status, {}, None))  # type: ignore[arg-type]
    is_throttle = _THROTTLED.is_retryable(context) or status == _TOO_MANY_REQUESTS
    may_have_applied = not is_throttle and (status >= 500 or _TRANSIENT.is_retryable(context))
    is_transient = is_throttle or may_have_applied
    reply = error.response.get("Error", {})
    # botocore makes a code of the status when it finds a page in place of an error.
    if reply.get("Code", "0").isdigit():
        return foreign_reply(endpoint, is_transient=is_transient)
    return Fault(
        reply["Code"],
        reply.get("Message") or "no reason was given",
        is_throttle=is_throttle,
        is_transient=is_transient,
        may_have_applied=may_have_applied,
        is_expired_token=_EXPIRED_TOKEN.is_retryable(context),
        date=date_in(metadata),
    )
