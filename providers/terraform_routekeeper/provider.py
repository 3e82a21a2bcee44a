"""The provider block, and the run that it configures."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from routekeeper.ec2.connection import AwsConfig, Role
from routekeeper.errors import Conflict, RoutekeeperError
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.settings import Settings
from routekeeper.model.slots import Slot
from routekeeper.rules.operation import Operation
from routekeeper.run import Run, Scope
from terraform_routekeeper.handover import Handovers
from terraform_routekeeper.interrupt import InterruptibleClock
from terraform_routekeeper.schema import NUMBER, Attribute, Block, Schema
from terraform_routekeeper.state import State, has_unknown

_SECONDS = ("settle_seconds", "timeout_seconds")
SCHEMA: Schema = {
    **dict.fromkeys(("region", "profile", "endpoint"), Attribute()),
    **dict.fromkeys(_SECONDS, Attribute(NUMBER)),
    "assume_role": Block(("role_arn", "external_id", "session_name")),
}


@dataclass(frozen=True)
class Task:
    """What one call from Terraform works with."""

    scope: Scope
    op: Operation
    clock: InterruptibleClock
    handovers: Handovers


class Provider:
    def __init__(self) -> None:
        self.clock = InterruptibleClock()
        self.configure({})

    def configure(self, config: State) -> None:
        self._aws, settings = read_config(config)
        self._is_known = not has_unknown(config)
        self._run = Run(settings, clock=self.clock)
        self._handovers = Handovers(self._run.ledger)
        # Not in the run's ledger, where a declaration would fail the delete that a create awaits.
        self._declarers: dict[Slot, str] = {}

    def declare(self, slots: Iterable[Slot], declarer: str) -> None:
        for slot in slots:
            if self._declarers.setdefault(slot, declarer) != declarer:
                raise Conflict(
                    f"The {slot} is declared twice: here and in another resource. Keep one."
                )

    def scope(self, region: str | None, account_id: str | None = None) -> Scope:
        if not self._is_known:
            raise RoutekeeperError(
                "The provider block depends on a value that is only known after apply, so EC2 "
                "cannot be read yet. Apply what it depends on first, with -target."
            )
        return self._run.scope(replace(self._aws, region=region or self._aws.region), account_id)

    def task(self, scope: Scope, say: Callable[[str], None], seconds: float | None = None) -> Task:
        return Task(scope, self._run.operation(say, seconds), self.clock, self._handovers)


def read_config(config: State) -> tuple[AwsConfig, Settings]:
    arguments = Arguments(config)
    endpoint = arguments.optional("endpoint", _url)
    aws = AwsConfig(
        region=arguments.optional("region", values.region),
        profile=arguments.optional("profile", values.text),
        roles=arguments.optional("assume_role", _roles) or (),
        ec2_endpoint=endpoint,
        sts_endpoint=endpoint,
    )
    settle, timeout = (arguments.optional(name, values.seconds) for name in _SECONDS)
    arguments.raise_problems()
    return aws, Settings(
        Settings.settle_seconds if settle is None else settle,
        Settings.timeout_seconds if timeout is None else timeout,
    )


def _url(value: object) -> str:
    parts = urlsplit(url := values.text(value))
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError(f"expected a URL like http://127.0.0.1:5000, not {url!r}")
    return parts.geturl()


def _roles(block: State) -> tuple[Role, ...]:
    # As in the AWS provider, a block whose arguments are all unset assumes no role.
    if has_unknown(block) or not (given := Arguments(block).given):
        return ()
    arn, external_id, session_name = (
        values.text(given.get(name, "")) for name in ("role_arn", "external_id", "session_name")
    )
    return (Role.of(values.role_arn(arn), ExternalId=external_id, RoleSessionName=session_name),)
