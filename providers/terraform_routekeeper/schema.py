"""Attributes as plain data, and their translation to tf's schemas."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from tf import schema as tf

STRING = "string"
BOOL = "bool"
NUMBER = "number"
STRING_MAP = ("map", STRING)
STRING_SET = ("set", STRING)


@dataclass(frozen=True)
class Attribute:
    type: object = STRING  # in Terraform's JSON notation
    use: Literal["optional", "required", "computed"] = "optional"
    sensitive: bool = False

    def tf_type(self) -> bytes:
        return json.dumps(self.type).encode()


@dataclass(frozen=True)
class Block:
    """One optional nested block of optional strings."""

    names: tuple[str, ...]


Schema = Mapping[str, Attribute | Block]


def set_of_objects(names: Iterable[str]) -> Attribute:
    """Terraform takes this as repeated blocks or as a list, as it does aws_route_table's route."""
    return Attribute(("set", ("object", dict.fromkeys(names, STRING))))


def to_tf(schema: Schema) -> Any:
    attributes, blocks = [], []
    for name, part in schema.items():
        if isinstance(part, Attribute):
            attributes.append(
                tf.Attribute(name, part, sensitive=part.sensitive, **{part.use: True})
            )
        else:
            inner = [tf.Attribute(each, Attribute(), optional=True) for each in part.names]
            blocks.append(tf.NestedBlock(name, tf.NestMode.Single, tf.Block(inner)))
    return tf.Schema(attributes, version=0, block_types=blocks)
