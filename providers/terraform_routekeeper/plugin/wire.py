"""Values and diagnostics, between the plugin protocol and plain Python."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from msgpack import ExtType
from tf.types import Unknown
from tf.utils import Diagnostics, read_dynamic_value, to_dynamic_value

from routekeeper.errors import BadInput, RoutekeeperError
from routekeeper.model.values import UNKNOWN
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
    """Turn what is raised into errors on `response`, and what is said into a warning."""
    diagnostics = Diagnostics()
    said: list[str] = []
    try:
        yield said.append
    except* BadInput as group:
        for error in group.exceptions:
            assert isinstance(error, BadInput)
            for argument, message in error.problems:
                sentence = message if message.endswith("?") else f"{message}."
                diagnostics.add_error(f"Invalid {argument}", sentence, [argument])
    except* RoutekeeperError as group:
        messages = dict.fromkeys(map(str, group.exceptions))
        diagnostics.add_error(f"Cannot {action}", "\n\n".join(messages))
    except* Exception as group:
        # Left to gRPC, a bug would also discard the state in the response.
        trace = "".join(traceback.format_exception(group))
        diagnostics.add_error(f"Cannot {action}", f"This is a bug in Routekeeper.\n\n{trace}")
    if said:
        diagnostics.add_warning(said[0], "\n".join(said[1:]))
    response.diagnostics.extend(diagnostics.to_pb())
