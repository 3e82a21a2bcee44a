"""Signing in and renewing, each within a deadline. The first failure is final."""

import re
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from threading import TIMEOUT_MAX, Thread
from typing import Any, NoReturn, TypeVar

from botocore.credentials import RefreshableCredentials
from botocore.parsers import ResponseParserError

from routekeeper.ec2.aws_config import AwsConfig
from routekeeper.ec2.credentials import find_credentials
from routekeeper.ec2.session import Session
from routekeeper.errors import RoutekeeperError

T = TypeVar("T")


# The HTTP libraries quote a header or a proxy's URL that they cannot use.
_QUOTED_SECRET = re.compile(r"(?<=://)\S+(?=@)|(?<=header value ).*", re.DOTALL)


def sign_in(session: Session, aws: AwsConfig, seconds: float) -> str:
    """Give the session its credentials, and return their account unless told not to ask."""
    attempts = _Attempts(seconds)
    session.register("request-created", attempts.stop_if_failed)
    session.register("before-parse.sts", _drop_foreign_fault)

    def identify() -> str:
        session.credentials = find_credentials(session, aws)
        if aws.skip_account:
            session.credentials.get_frozen_credentials()
            return ""
        return str(session.create_client("sts").get_caller_identity()["Account"])

    account_id = attempts.make("sign in to AWS", identify)
    # The deadline costs each call a thread, and fixed keys have nothing to wait for.
    if isinstance(session.credentials, RefreshableCredentials):
        _bound_renewals(session.credentials, attempts)
    return account_id


def cannot(what: str, error: BaseException) -> RoutekeeperError:
    # The parser quotes the reply, which may hold credentials.
    is_garbled = isinstance(error, ResponseParserError | KeyError)
    cause = "the reply is not AWS's" if is_garbled else _QUOTED_SECRET.sub("***", str(error))
    return RoutekeeperError(
        f"Cannot {what}: {cause.rstrip('.')}. Check the credentials, the role and the endpoint."
    )


class _Attempts:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._failure: RoutekeeperError | None = None

    def make(self, what: str, attempt: Callable[[], T]) -> T:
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
            self._fail(error if isinstance(error, RoutekeeperError) else cannot(what, error))
        return outcome.result()

    def stop_if_failed(self, **_: object) -> None:
        """Ends the retries of an abandoned attempt, and spares later calls the same wait."""
        if self._failure:
            raise RoutekeeperError(str(self._failure))

    def _fail(self, failure: RoutekeeperError) -> NoReturn:
        self._failure = failure
        raise failure


def _bound_renewals(credentials: Any, attempts: _Attempts) -> None:
    """botocore renews as it signs a call, so a failure means that nothing was sent."""
    # In place, since botocore goes by their class to drop credentials that EC2 calls expired.
    credentials.get_frozen_credentials = partial(
        attempts.make, "renew the AWS credentials", credentials.get_frozen_credentials
    )


def _drop_foreign_fault(**event: Any) -> None:
    """botocore retries a 5xx reply with no body, but fails to parse a proxy's page."""
    reply = event["response_dict"]
    if reply["status_code"] >= 500 and b"<ErrorResponse" not in reply["body"]:
        reply["body"] = b""
