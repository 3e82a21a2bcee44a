"""What every provider call needs: the run, the stack's config, and a way to speak."""

import sys
from collections.abc import Iterator

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.config import StackConfig
from pulumi_routekeeper.plugin.state import OURS, Props
from routekeeper.rules.operation import Operation
from routekeeper.run import Run, Scope


class Context:
    def __init__(self, config: StackConfig) -> None:
        self.config = config
        self.run = Run(config.settings, config.ignored_tags)
        self.tables_from_pulumi_aws: set[str] = set()  # moved over in this run

    def scope(self, props: Props, olds: Props | None = None) -> Scope:
        """Where `props` point, pinned to the region and account in `olds`."""
        region, account_id = pinned(olds) if olds else (None, None)
        aws = self.config.aws_for(region or props.get("region"), props.get("access"))
        return self.run.scope(aws, account_id)

    def operation(self, verb: str, props: Props) -> Operation:
        def say(message: str) -> None:
            # The engine shows a provider's output to the user.
            sys.stdout.write(f"{redacted(message, props)}\n")

        return self.run.operation(say, props[OURS].get("timeouts", {}).get(verb))


def pinned(olds: Props) -> tuple[str | None, str | None]:
    if state.is_from_pulumi_aws(olds):
        return olds.get("region") or None, None
    return state.stored(olds)["region"], state.stored(olds)["account"]


def leaves_region(olds: Props, news: Props) -> bool:
    was, wanted = pinned(olds)[0], news.get("region")
    return bool(was) and isinstance(wanted, str) and wanted != was


def redacted(message: str, props: Props) -> str:
    for name in props[OURS].get("secrets", ()):
        for secret in _texts(props.get(name)):
            message = message.replace(secret, "[secret]")
    return message


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for each in value.values():
            yield from _texts(each)
    elif isinstance(value, str) and value.strip():
        yield from (value.strip(), value.strip().lower())
