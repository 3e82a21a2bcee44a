"""Defines the calls that every kind of resource answers."""

from collections.abc import Collection

from pulumi.dynamic import CreateResult, DiffResult, ReadResult, UpdateResult

from pulumi_routekeeper.plugin.call import Call
from pulumi_routekeeper.plugin.context import Context
from pulumi_routekeeper.plugin.state import Props
from routekeeper.model.arguments import Arguments
from routekeeper.model.slots import Slot


class Handler:
    """Answers for a resource that has nothing in EC2. A subclass overrides what it needs to."""

    def __init__(self, context: Context) -> None:
        self._context, self._program = context, context.program

    def slots_of(self, props: Props) -> Collection[Slot]:
        """Return the slots that these properties declare, as far as they are known and valid."""
        return ()

    def check(self, call: Call, olds: Props, news: Props, arguments: Arguments) -> Props:
        """Return the canonical form of the arguments that are particular to this kind."""
        return {}

    def diff(self, call: Call, olds: Props, news: Props) -> DiffResult:
        return DiffResult(changes=False)

    def create(self, call: Call, props: Props) -> CreateResult:
        return CreateResult("ready", props)

    def read(self, call: Call, props: Props) -> ReadResult:
        return ReadResult(call.id, props)

    def update(self, call: Call, olds: Props, news: Props) -> UpdateResult:
        return UpdateResult(news)

    def delete(self, call: Call, props: Props) -> None:
        """Delete what the resource has in EC2."""
