"""Finds a resource's secrets, and keeps them encrypted in its outputs.

The engine gives a dynamic provider plain values, and marks as secret only the outputs that mirror
a secret input. But a record repeats its target, and may keep one that is no longer an input.
"""

from collections.abc import Iterable, Iterator

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.state import METADATA, Props
from routekeeper.model.secrets import is_secret, texts_in
from routekeeper.model.slots import Record


def secrets_in(props: Props) -> Iterator[str]:
    """Yield the values of the secret arguments, and the secrets that the record has kept."""
    metadata = props.get(METADATA, {})
    for name in metadata.get("secrets", ()):
        yield from texts_in(props.get(name))
    yield from metadata.get("record", {}).get("secrets", ())


def with_secrets_marked(outputs: Props, declared: Props, records: Iterable[Record]) -> Props:
    """Mark each secret in `outputs` that the engine would not know to be one."""
    recorded = {
        t
        for r in records
        for t in (r.slot.key, r.written, r.target, r.returns_to, *r.details.values())
    }
    # What the program declares in plain is no secret, unless ignore_changes put it there.
    if not state.ignores_target(declared):
        recorded -= set(texts_in(declared))
    kept = {text for text in recorded if is_secret(text)}
    if not (kept or state.flag(outputs, "secrets")):
        return outputs
    record = outputs[METADATA]["record"] | ({"secrets": sorted(kept)} if kept else {})
    # Only the record is marked. The engine takes the mark off a map that is also a plain input.
    metadata = outputs[METADATA] | {"record": sdk.as_secret(record)}
    arguments = {name: value for name, value in outputs.items() if name != METADATA}
    return {**_marking(arguments, kept), METADATA: metadata}


def _marking(props: Props, secrets: set[str]) -> Props:
    def marked(value: object) -> object:
        if isinstance(value, dict):
            return _marking(value, secrets)
        return sdk.as_secret(value) if isinstance(value, str) and value in secrets else value

    return {name: marked(value) for name, value in props.items()}
