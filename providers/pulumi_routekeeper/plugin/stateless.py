"""The engine's calls for what has nothing in EC2."""

from pulumi.dynamic import CreateResult, DiffResult, ReadResult, UpdateResult

from pulumi_routekeeper.plugin.state import Props
from routekeeper.model.arguments import Arguments


class StatelessHandler:
    def check(self, olds: Props, news: Props, arguments: Arguments) -> Props:
        return {}

    def diff(self, id_: str, olds: Props, news: Props) -> DiffResult:
        return DiffResult(changes=False)

    def create(self, props: Props) -> CreateResult:
        return CreateResult("ready", props)

    def read(self, id_: str, props: Props) -> ReadResult:
        return ReadResult(id_, props)

    def update(self, id_: str, olds: Props, news: Props) -> UpdateResult:
        return UpdateResult(news)

    def delete(self, id_: str, props: Props) -> None:
        """There is nothing to delete."""
