"""Reaching EC2 as the right identity."""

from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

import botocore.session
from botocore import xform_name
from botocore.config import Config
from botocore.exceptions import BotoCoreError

from routekeeper.ec2.aws_config import AwsConfig, Role
from routekeeper.ec2.client import Json, Send
from routekeeper.ec2.session import Session
from routekeeper.ec2.sign_in import cannot, sign_in
from routekeeper.errors import RoutekeeperError

__all__ = ["AwsConfig", "Connection", "Role", "connect", "partition_of"]

# A timeout of 0 means one attempt, and even that takes time.
SHORTEST_WAIT_SECONDS = 5.0

_EC2_CONFIG = Config(
    # botocore's retries would sleep past the user's deadline, and hide that a reply was lost.
    retries={"total_max_attempts": 1},
    # A call beyond this still goes out, but pays for a TLS handshake and then drops its socket.
    max_pool_connections=128,
)


class Connection(NamedTuple):
    send: Send  # raises RoutekeeperError, with nothing sent, if the credentials cannot be renewed
    region: str
    account_id: str  # empty if the user chose not to ask
    endpoint: str


def connect(aws: AwsConfig, timeout_seconds: float) -> Connection:
    seconds = max(timeout_seconds, SHORTEST_WAIT_SECONDS)
    try:
        session = Session(aws, seconds)
        account_id = sign_in(session, aws, seconds)
        ec2 = session.create_client("ec2", config=_EC2_CONFIG)
    except (BotoCoreError, OSError, RuntimeError, ValueError) as error:
        raise cannot("sign in to AWS", error) from None
    _check_account(aws, account_id)

    def send(action: str, params: Json) -> Json:
        return dict(getattr(ec2, xform_name(action))(**params))

    # Without any user name or password in it.
    shown = urlsplit(ec2.meta.endpoint_url).netloc.rpartition("@")[2]
    return Connection(send, session.region, account_id, shown)


def _check_account(aws: AwsConfig, account_id: str) -> None:
    allowed = not aws.allowed_accounts or account_id in aws.allowed_accounts
    if not allowed or account_id in aws.forbidden_accounts:
        raise RoutekeeperError(
            f"The credentials are for account {account_id}, which the allowed or forbidden "
            "account IDs rule out. Use other credentials, or change that list."
        )


@cache
def partition_of(region: str) -> str:
    return botocore.session.Session().get_partition_for_region(region)
