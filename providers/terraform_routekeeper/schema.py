"""Describes attributes as plain data, and translates them to the plugin protocol."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from tf.gen import tfplugin_pb2 as pb

STRING = "string"
BOOL = "bool"
NUMBER = "number"
STRING_LIST = ("list", STRING)
STRING_MAP = ("map", STRING)
STRING_SET = ("set", STRING)


@dataclass(frozen=True)
class Attribute:
    """Describes one argument or output."""

    type: object = STRING  # in Terraform's JSON notation
    use: Literal["optional", "required", "computed", "optional computed"] = "optional"
    sensitive: bool = False
    # The engine is told that this is computed, though it only ever has the configured value.
    poses_as_output: bool = False

    def is_output(self, configured: object) -> bool:
        """Tell whether the provider chooses the value, given what is configured."""
        return self.use == "computed" or (self.use == "optional computed" and configured is None)


@dataclass(frozen=True)
class Block:
    """Describes a nested block."""

    schema: "Schema"
    nesting: Literal["SINGLE", "LIST"] = "LIST"


Schema = Mapping[str, Attribute | Block]
COMPUTED = Attribute(use="computed")
OPTIONAL_OUTPUT = Attribute(use="optional computed")


def strings(*names: str) -> dict[str, Attribute]:
    """Return an optional string argument for each name."""
    return dict.fromkeys(names, Attribute())


def set_of_objects(names: Iterable[str]) -> Attribute:
    """Return an argument that can be written as repeated blocks or as a list of objects."""
    optional = list(names)
    each = ("object", dict.fromkeys(optional, STRING), optional)
    # With optional keys, OpenTofu's mock plans a null of the wrong type unless it may compute one.
    return Attribute(("set", each), poses_as_output=True)


def to_pb(schema: Schema, about: str, glossary: Mapping[str, str]) -> Any:
    """Build the protocol's schema. `glossary` describes each `name` or `block.name`."""
    return pb.Schema(block=_block(schema, about, glossary, ""))


def _block(schema: Schema, about: str, glossary: Mapping[str, str], path: str) -> Any:
    block = pb.Schema.Block(description=about, description_kind=pb.MARKDOWN)
    for name, part in schema.items():
        description = glossary.get(path + name) or glossary[name]
        if isinstance(part, Block):
            inner = _block(part.schema, description, glossary, f"{name}.")
            block.block_types.add(type_name=name, block=inner, nesting=part.nesting)
        else:
            block.attributes.add(
                name=name,
                type=json.dumps(part.type).encode(),
                sensitive=part.sensitive,
                description=description,
                description_kind=pb.MARKDOWN,
                required=part.use == "required",
                optional="optional" in part.use,
                computed="computed" in part.use or part.poses_as_output,
            )
    return block
