"""Converts values and diagnostics between the plugin protocol and plain Python."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from msgpack import ExtType
from tf.types import Unknown
from tf.utils import Diagnostics, read_dynamic_value, to_dynamic_value

from routekeeper.errors import BadInput
from routekeeper.model.values import UNKNOWN
from routekeeper.rules.result import explain
from terraform_routekeeper.state import State


def decode(dynamic_value: Any) -> Any:
    # tf leaves a partly known value, such as "rtb-${unknown}", as an ExtType.
    return _map_leaves(
        read_dynamic_value(dynamic_value),
        lambda leaf: UNKNOWN if leaf is Unknown or isinstance(leaf, ExtType) else leaf,
    )


def encode(state: State | None) -> Any:
    return to_dynamic_value(_map_leaves(state, lambda leaf: Unknown if leaf is UNKNOWN else leaf))


def _map_leaves(value: Any, convert: Callable[[object], object]) -> Any:
    if isinstance(value, dict):
        return {key: _map_leaves(each, convert) for key, each in value.items()}
    if isinstance(value, list):
        return [_map_leaves(each, convert) for each in value]
    return convert(value)


@contextmanager
def reporting(response: Any, action: str) -> Iterator[Callable[[str], None]]:
    """Turn what the block raises into errors on `response`, and what it says into a warning.

    Nothing may escape, not even a bug, because gRPC would then discard the state in the response.
    """
    diagnostics = Diagnostics()
    said: list[str] = []
    try:
        yield said.append
    except* BadInput as group:
        for error in group.exceptions:
            assert isinstance(error, BadInput)
            for argument, message in error.problems:
                sentence = message if message.endswith("?") else f"{message}."
                diagnostics.add_error(f"Invalid {argument}", _printable(sentence), [argument])
    except* Exception as group:
        messages = dict.fromkeys(map(explain, group.exceptions))
        diagnostics.add_error(f"Cannot {action}", _printable("\n\n".join(messages)))
    if said:
        diagnostics.add_warning(_printable(said[0]), _printable("\n".join(said[1:])))
    response.diagnostics.extend(diagnostics.to_pb())


def _printable(text: str) -> str:
    """Escape what UTF-8 cannot hold, since protobuf refuses such text."""
    return text.encode(errors="backslashreplace").decode()
