"""Answers for a pack's marker, the small resource that follows each pack.

In state, a marker has the type `RoutesWritten`, the kind "seal" and the suffix `-written`.

The marker depends on its pack and on the pack's targets, and others depend on the marker. So the
engine deletes it after whatever needs the routes, and before the pack and its targets. That gives
it two jobs.

1. When the pack drops a route, the marker is replaced. Pulumi deletes last, so the old marker's
   delete comes when the whole program is known. That delete removes the dropped routes.
2. If state has a pack and no marker, the pack's delete may have begun.
"""

from dataclasses import replace

from pulumi.dynamic import CreateResult, DiffResult, ReadResult

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin import pack_state, state
from pulumi_routekeeper.plugin.call import Call
from pulumi_routekeeper.plugin.context import Context
from pulumi_routekeeper.plugin.handler import Handler
from pulumi_routekeeper.plugin.packs import PackHandler
from pulumi_routekeeper.plugin.secrecy import secrets_in
from pulumi_routekeeper.plugin.stack_state import marker_id
from pulumi_routekeeper.plugin.state import METADATA, PROVIDER_SETTINGS, Props
from routekeeper.model import secrets
from routekeeper.model.arguments import Arguments

MARKER = "seal"  # the kind, as state stores it
_DROPPED = "dropped"


class MarkerHandler(Handler):
    """Replaces a marker when its pack has dropped routes, and removes those with the old one."""

    def __init__(self, context: Context, packs: PackHandler) -> None:
        super().__init__(context)
        self._packs = packs
        self._unchanged: set[str] = set()  # by URN

    def check(self, call: Call, olds: Props, news: Props, arguments: Arguments) -> Props:
        return {"table": news["table"]}

    def diff(self, call: Call, olds: Props, news: Props) -> DiffResult:
        if olds["table"] != news["table"] or news[METADATA]["pack"] in self._packs.drops_routes:
            return DiffResult(changes=True, replaces=["table"])
        if call.urn in self._program.checked:
            # An earlier run may have updated the pack, and left its marker out.
            pack = self._pack_of(news)
            if pack and marker_id(olds) in pack_state.marker_ids(pack):
                return DiffResult(changes=True, replaces=["table"])
            self._unchanged.add(call.urn)
        return DiffResult(changes=False)

    def create(self, call: Call, props: Props) -> CreateResult:
        pack = self._pack_of(props)
        # An unchanged marker is created only if it had been deleted for a replacement that never
        # came. State listed it all the same, so its pack was trusted.
        if pack and call.urn in self._unchanged:
            with secrets.hiding(secrets_in(pack)):
                self._packs.put_back(call, pack)
        metadata = props[METADATA] | {"id": self._context.run.random.randbytes(8).hex()}
        outputs = props | {METADATA: metadata}
        outputs.pop(PROVIDER_SETTINGS, None)
        # A destroy runs no program, and may delete both markers without the pack.
        if pack and pack_state.marker_ids(pack):
            outputs[_DROPPED] = sdk.as_secret(_with_only_dropped_routes(pack))
        return CreateResult("written", outputs)

    def read(self, call: Call, props: Props) -> ReadResult:
        dropped = {_DROPPED: sdk.as_secret(props[_DROPPED])} if _DROPPED in props else {}
        return ReadResult(call.id, props | dropped)

    def delete(self, call: Call, props: Props) -> None:
        if _DROPPED in props and not self._program.has_run:
            self._packs.dropped.note_pack(props[_DROPPED])
        self._packs.dropped.remove_with(call, marker_id(props))

    def _pack_of(self, marker: Props) -> Props | None:
        """Return the outputs of the marker's pack, after whatever this run has done to it."""
        urn = marker[METADATA]["pack"]
        stored = self._program.stack.resources.get(urn)
        return self._packs.latest_outputs.get(urn) or (stored.outputs if stored else None)


def _with_only_dropped_routes(outputs: Props) -> Props:
    """Return a pack's outputs without its live routes, but with the secrets of its dropped ones."""
    pack = replace(pack_state.load(outputs), routes={})
    inputs: Props = state.inputs_of(outputs) | {"routes": {}}
    small = pack_state.dump(inputs, pack, state.stored_location(outputs))
    small[METADATA]["record"]["secrets"] = state.stored(outputs).get("secrets", [])
    return small
