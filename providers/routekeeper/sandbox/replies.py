"""Convert replies between bytes and the dictionaries that botocore returns."""

from functools import lru_cache
from random import Random
from typing import Any, NamedTuple
from xml.sax.saxutils import escape

from botocore.exceptions import ClientError
from botocore.parsers import EC2QueryParser
from moto.core.utils import get_service_model

from routekeeper.sandbox.formats import Json

_STATUSES = {
    "AuthFailure": 401,
    "UnauthorizedOperation": 403,
    **dict.fromkeys(["InternalError", "InternalFailure", "ServerInternal"], 500),
    **dict.fromkeys(["ServiceUnavailable", "Unavailable", "RequestLimitExceeded"], 503),
    **dict.fromkeys(["Throttling", "ThrottlingException", "RequestThrottled"], 503),
    "EC2ThrottledException": 503,
}
# botocore makes an error code of the first and the last, and cannot parse the others.
_PROXY_PAGES = (
    b"<html><body><h1>The upstream server did not answer</h1></body></html>",
    b"<!DOCTYPE html>\n<html><head><meta charset=utf-8></head><body>Try again<br></body></html>",
    b"upstream connect error or disconnect/reset before headers",
    b"",
)


class RawReply(NamedTuple):
    """A RawReply is an HTTP status and a body, from EC2 or from a proxy in front of it."""

    status: int
    body: bytes


def metadata(request_id: str, error_code: str | None = None) -> Json:
    """Return a reply's ResponseMetadata, with the HTTP status that suits the error code."""
    status = 200 if error_code is None else _STATUSES.get(error_code, 400)
    return {"ResponseMetadata": {"RequestId": request_id, "HTTPStatusCode": status}}


def foreign_reply(random: Random, request_id: str) -> RawReply:
    """Return a random server error or proxy's page, to send in place of the real reply."""
    status = random.choice((500, 502, 503, 504))
    if status != 500:
        return RawReply(status, random.choice(_PROXY_PAGES))
    error = {"Code": "ServerInternal", "Message": "An internal error has occurred"}
    return error_as_bytes({"Error": error} | metadata(request_id, error["Code"]))


def error_as_bytes(response: Json) -> RawReply:
    """Write an error response as EC2's XML."""
    error, about = response["Error"], response["ResponseMetadata"]
    body = (
        f"<Response><Errors><Error><Code>{escape(error['Code'])}</Code>"
        f"<Message>{escape(error['Message'])}</Message></Error></Errors>"
        f"<RequestID>{about['RequestId']}</RequestID></Response>"
    )
    return RawReply(about["HTTPStatusCode"], body.encode())


def as_bytes(action: str, reply: Json | RawReply) -> RawReply:
    """Write a successful reply as EC2's XML. A raw reply is returned as it is."""
    if isinstance(reply, RawReply):
        return reply
    result, shape = dict(reply), action_model(action).output_shape
    content = f"<requestId>{result.pop('ResponseMetadata')['RequestId']}</requestId>"
    content += _xml(shape, result) if shape else ""
    return RawReply(200, f"<{action}Response>{content}</{action}Response>".encode())


def as_result(action: str, reply: Json | RawReply) -> Json:
    """Return or raise what a botocore client would."""
    if not isinstance(reply, RawReply):
        return reply
    response = {"status_code": reply.status, "headers": {}, "body": reply.body}
    parsed: Any = EC2QueryParser().parse(response, action_model(action).output_shape)
    parsed["ResponseMetadata"]["RetryAttempts"] = 0
    if reply.status >= 300:
        raise ClientError(parsed, action)
    return dict(parsed)


def action_model(action: str) -> Any:
    """Return botocore's model of an action's input and output."""
    return get_service_model("ec2").operation_model(action)


def _xml(shape: Any, value: Any) -> str:
    """Write a structure or a list. moto's serializer is so slow that it would skew benchmarks."""
    if shape.type_name == "list":
        return "".join([_element(shape.member, item) for item in value])
    members = shape.members
    return "".join([_element(members[name], member) for name, member in value.items()])


def _element(shape: Any, value: Any) -> str:
    if shape.type_name not in ("structure", "list"):
        return _scalar(shape, value)
    tag = shape.serialization["name"]
    return f"<{tag}>{_xml(shape, value)}</{tag}>"


# Each read of a table repeats nearly all of the last one's values.
@lru_cache(maxsize=1 << 14)
def _scalar(shape: Any, value: Any) -> str:
    if shape.type_name == "timestamp":
        text = value.isoformat()
    else:
        text = str(value).lower() if shape.type_name == "boolean" else escape(value)
    tag = shape.serialization["name"]
    return f"<{tag}>{text}</{tag}>"
