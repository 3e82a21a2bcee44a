"""Property values as they travel over gRPC: JSON, with marks for secrets."""

import re
from copy import deepcopy

from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct
from pulumi.runtime import rpc

from tests.in_process.errors import NotModelled

SIGNATURE = rpc._special_sig_key
_PATH_PART = re.compile(r'\["((?:[^"\\]|\\.)*)"\]|\[(\d+)\]|\[(\*)\]|([^.\[\]]+)')


def from_struct(struct):
    return MessageToDict(struct)


def to_struct(properties):
    struct = Struct()
    struct.update(properties)
    return struct


def is_secret(value):
    return rpc.is_rpc_secret(value)


def secret(value):
    return value if is_secret(value) else {SIGNATURE: rpc._special_secret_sig, "value": value}


def map_secrets(value, convert):
    """Replace each outermost secret in `value` by `convert(secret)`."""
    if is_secret(value):
        return convert(value)
    if isinstance(value, dict):
        return {key: map_secrets(each, convert) for key, each in value.items()}
    if isinstance(value, list):
        return [map_secrets(each, convert) for each in value]
    return value


def revealed(value):
    return map_secrets(value, lambda each: revealed(each["value"]))


def has_secret(value):
    return revealed(value) != value


def with_secrets_of(inputs, outputs):
    """Mark the outputs whose inputs hold a secret, since a dynamic provider sees no marks."""
    marked = dict(outputs)
    for key in inputs.keys() & outputs.keys():
        # As in the engine, a secret map loses its mark if the input of that name is a plain map.
        output = outputs[key]["value"] if is_secret(outputs[key]) else outputs[key]
        if _is_object(inputs[key]) and _is_object(output):
            marked[key] = with_secrets_of(inputs[key], output)
        elif has_secret(inputs[key]):
            marked[key] = secret(outputs[key])
    return marked


def ignoring(paths, old_inputs, inputs):
    """Return `inputs` with the old value at each path of `ignore_changes`."""
    result = deepcopy(inputs)
    for path in paths:
        keys = [
            int(index) if index else quoted or star or name
            for quoted, index, star, name in _PATH_PART.findall(path)
        ]
        _restore(keys, old_inputs, result)
    return result


def _restore(keys, old, new, *, was_secret=False, stays_secret=False):
    was_secret, stays_secret = was_secret or is_secret(old), stays_secret or is_secret(new)
    old, new = (each["value"] if is_secret(each) else each for each in (old, new))
    key, *rest = keys
    if isinstance(old, list) or isinstance(new, list):
        raise NotModelled("ignore_changes with a path into a list")
    if not isinstance(new, dict):
        return
    old = old if isinstance(old, dict) else {}
    for name in old.keys() | new.keys() if key == "*" else [key]:
        if rest:
            marks = {"was_secret": was_secret, "stays_secret": stays_secret}
            _restore(rest, old.get(name), new.get(name), **marks)
        elif name in old:
            new[name] = secret(old[name]) if was_secret and not stays_secret else old[name]
        else:
            new.pop(name, None)


def _is_object(value):
    return isinstance(value, dict) and not is_secret(value)
