"""Signs in to AWS and renews the credentials, each within a deadline.

botocore retries the calls to STS, as some of them are made deep inside its credential providers.
Once it gives up or the deadline passes, the failure is final.
"""

import re
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from threading import TIMEOUT_MAX, Thread
from typing import Any, NoReturn, TypeVar

from botocore.credentials import RefreshableCredentials
from botocore.exceptions import ClientError
from botocore.parsers import ResponseParserError

from routekeeper.ec2.aws_config import AwsConfig
from routekeeper.ec2.boto_session import Session
from routekeeper.ec2.credentials import find_credentials
from routekeeper.errors import RoutekeeperError
from routekeeper.model.secrets import is_secret

T = TypeVar("T")


# The HTTP libraries quote a header or a proxy's URL that they cannot use.
_QUOTED_SECRET = re.compile(r"(?<=://)\S+(?=@)|(?<=header value ).*", re.DOTALL)


def sign_in(session: Session, aws: AwsConfig, seconds: float) -> str:
    """Give the session its credentials, and return their account unless told not to ask."""
    limit = _TimeLimit(seconds, aws)
    session.register("request-created", limit.stop_if_failed)
    session.register("before-parse.sts", _drop_proxy_page)

    def identify() -> str:
        session.credentials = find_credentials(session, aws)
        if aws.skip_account:
            session.credentials.get_frozen_credentials()
            return ""
        return str(session.create_client("sts").get_caller_identity()["Account"])

    account_id = limit.run("sign in to AWS", identify)
    # The deadline costs each call a thread, and fixed keys have nothing to wait for.
    if isinstance(session.credentials, RefreshableCredentials):
        _limit_renewals(session.credentials, limit)
    return account_id


def explain_failure(what: str, error: BaseException, aws: AwsConfig) -> RoutekeeperError:
    """Return the error to show when `what`, such as "sign in to AWS", has failed."""
    if isinstance(error, ResponseParserError | KeyError):
        # The parser quotes the reply, which may hold credentials.
        cause = "the reply is not AWS's"
    elif _has_secret_name(aws):
        cause = f"{_code_of(error)}. The message is left out, as it may repeat a secret"
    else:
        cause = _QUOTED_SECRET.sub("***", str(error))
    return RoutekeeperError(
        f"Cannot {what}: {cause.rstrip('.')}. Check the credentials, the role and the endpoint."
    )


def _has_secret_name(aws: AwsConfig) -> bool:
    """Tell whether the profile or a role is secret. Errors in signing in repeat those names."""
    roles = [*aws.roles, aws.web_identity.role] if aws.web_identity else aws.roles
    return is_secret([aws.profile, *(role.arn for role in roles)])


def _code_of(error: BaseException) -> str:
    if isinstance(error, ClientError):
        return error.response.get("Error", {}).get("Code", "ClientError")
    return type(error).__name__


class _TimeLimit:
    """Runs work that fetches credentials within a time limit, and remembers the first failure."""

    def __init__(self, seconds: float, aws: AwsConfig) -> None:
        self._seconds = seconds
        self._aws = aws
        self._failure: RoutekeeperError | None = None

    def run(self, what: str, attempt: Callable[[], T]) -> T:
        self.stop_if_failed()
        outcome: Future[T] = Future()

        def work() -> None:
            try:
                outcome.set_result(attempt())
            except Exception as error:
                outcome.set_exception(error)

        # Socket timeouts do not bound a chain of roles, a retry's pause or a credential process.
        # An executor's thread would hold up the exit.
        Thread(target=work, daemon=True).start()
        if not wait([outcome], min(self._seconds, TIMEOUT_MAX)).done:
            self._fail(
                RoutekeeperError(
                    f"Cannot {what} within {self._seconds:g} s: STS or the credential source gave "
                    "no usable answer. Check the network and the endpoint, or raise the timeout."
                )
            )
        if error := outcome.exception():
            if isinstance(error, RoutekeeperError):
                self._fail(error)
            self._fail(explain_failure(what, error, self._aws))
        return outcome.result()

    def stop_if_failed(self, **_: object) -> None:
        """Raise the first failure again, to end abandoned retries and spare later calls a wait."""
        if self._failure:
            raise RoutekeeperError(str(self._failure))

    def _fail(self, failure: RoutekeeperError) -> NoReturn:
        self._failure = failure
        raise failure


def _limit_renewals(credentials: Any, limit: _TimeLimit) -> None:
    """Put each renewal under the time limit.

    botocore renews as it signs a call, so a failure means that nothing was sent.
    """
    # A wrapper would not do: botocore goes by the class to drop credentials that EC2 calls expired.
    credentials.get_frozen_credentials = partial(
        limit.run, "renew the AWS credentials", credentials.get_frozen_credentials
    )


def _drop_proxy_page(**event: Any) -> None:
    """Empty the body of a proxy's 5xx page, which botocore would fail to parse, and not retry."""
    reply = event["response_dict"]
    if reply["status_code"] >= 500 and b"<ErrorResponse" not in reply["body"]:
        reply["body"] = b""
