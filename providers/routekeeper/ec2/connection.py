"""Opens a connection to EC2 as the right identity. botocore is loaded when the first one opens."""

from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

from routekeeper.ec2.aws_config import AwsConfig, Role
from routekeeper.ec2.client import Json, Send
from routekeeper.errors import RoutekeeperError
from routekeeper.model.secrets import shown

__all__ = ["AwsConfig", "Connection", "Role", "connect", "partition_of"]

# A timeout of 0 means one attempt, and even that takes time.
SHORTEST_WAIT_SECONDS = 5.0
# A call beyond this many still goes out, but pays for a TLS handshake and then drops its socket.
_POOL_SIZE = 128
_PARTITIONS_BY_PREFIX = {
    "cn-": "aws-cn",
    "eu-isoe-": "aws-iso-e",
    "eusc-": "aws-eusc",
    "us-gov-": "aws-us-gov",
    "us-iso-": "aws-iso",
    "us-isob-": "aws-iso-b",
    "us-isof-": "aws-iso-f",
}


class Connection(NamedTuple):
    """Sends requests to EC2, and says which region and account they reach."""

    send: Send  # raises RoutekeeperError, with nothing sent, if the credentials cannot be renewed
    region: str
    account_id: str  # empty if the user chose not to ask
    endpoint: str


def connect(aws: AwsConfig, timeout_seconds: float) -> Connection:
    """Sign in, and refuse an account that the settings rule out."""
    from botocore import xform_name
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError

    from routekeeper.ec2.boto_session import Session
    from routekeeper.ec2.sign_in import explain_failure, sign_in

    seconds = max(timeout_seconds, SHORTEST_WAIT_SECONDS)
    # botocore's retries would sleep past the user's deadline, and hide that a reply was lost.
    config = Config(retries={"total_max_attempts": 1}, max_pool_connections=_POOL_SIZE)
    try:
        session = Session(aws, seconds)
        account_id = sign_in(session, aws, seconds)
        ec2 = session.create_client("ec2", config=config)
    except (BotoCoreError, OSError, RuntimeError, ValueError) as error:
        raise explain_failure("sign in to AWS", error, aws) from None
    _check_account(aws, account_id)

    def send(action: str, params: Json) -> Json:
        return dict(getattr(ec2, xform_name(action))(**params))

    # Messages name the endpoint, so leave out any user name and password.
    host = urlsplit(ec2.meta.endpoint_url).netloc.rpartition("@")[2]
    return Connection(send, session.region, account_id, host)


def _check_account(aws: AwsConfig, account_id: str) -> None:
    is_allowed = not aws.allowed_accounts or account_id in aws.allowed_accounts
    if not is_allowed or account_id in aws.forbidden_accounts:
        raise RoutekeeperError(
            f"The credentials are for account {shown(account_id)}, which the allowed or forbidden "
            "account IDs rule out. Use other credentials, or change that list."
        )


@cache
def partition_of(region: str) -> str:
    """Return the region's partition, for an ARN.

    An ARN is built after a write, where an error would lose the record. So a region that botocore
    does not know is judged by its prefix.
    """
    from botocore.exceptions import UnknownRegionError
    from botocore.session import Session

    try:
        return Session().get_partition_for_region(region)
    except UnknownRegionError:
        for prefix, partition in _PARTITIONS_BY_PREFIX.items():
            if region.startswith(prefix):
                return partition
        return "aws"
