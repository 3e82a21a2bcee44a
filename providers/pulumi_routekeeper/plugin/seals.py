"""The resource that fails the run for a pack.

It depends on its pack. So if state has a pack and no seal, the pack's delete may have begun.
"""

from pulumi.dynamic import CreateResult, DiffResult, UpdateResult

from pulumi_routekeeper.plugin.packs import PackHandler, verdict
from pulumi_routekeeper.plugin.state import METADATA, Props
from pulumi_routekeeper.plugin.stateless import StatelessHandler
from routekeeper.errors import RoutekeeperError
from routekeeper.model.arguments import Arguments

SEAL = "seal"


class SealHandler(StatelessHandler):
    def __init__(self, packs: PackHandler) -> None:
        self._packs = packs
        self._staying: dict[str, Props | None] = {}  # by URN: each pack whose seal is to stay

    def check(self, olds: Props, news: Props, arguments: Arguments) -> Props:
        failures = news.get("failures")
        has_failed = isinstance(failures, list) and failures
        return {"table": news["table"]} | ({"failures": failures} if has_failed else {})

    def diff(self, id_: str, olds: Props, news: Props) -> DiffResult:
        urn = news[METADATA]["pack"]
        # It is replaced with its pack, so that it goes after what needs a route and before that.
        if olds["table"] != news["table"] or urn in self._packs.replaced:
            return DiffResult(changes=True, replaces=["table"])
        self._staying[urn] = self._packs.trusted.get(urn)
        return DiffResult(changes="failures" in news)

    def create(self, props: Props) -> CreateResult:
        _raise_failures(props)
        # It had been deleted after all: state still lists a resource that awaits its replacement.
        if pack := self._staying.pop(props[METADATA]["pack"], None):
            self._packs.put_back(pack)
        return CreateResult("written", props)

    def update(self, id_: str, olds: Props, news: Props) -> UpdateResult:
        _raise_failures(news)
        return UpdateResult(news)


def _raise_failures(props: Props) -> None:
    if "failures" in props:
        raise RoutekeeperError(verdict(props["failures"]))
