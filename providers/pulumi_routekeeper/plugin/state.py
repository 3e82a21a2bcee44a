"""The stored form of a resource. Names and meanings here are permanent.

Arguments sit at the top under pulumi-aws's camelCase names. Ours sit in one property:

    routekeeper: {kind, urn, timeouts?, ignoreTarget?, secrets?, defaultTags?,   from the program
                  record: {format, region, account, written, writtenAt, details?}}  from EC2
"""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from pulumi.output import UNKNOWN as PULUMI_UNKNOWN
from pulumi.output import Unknown

from routekeeper.errors import RoutekeeperError
from routekeeper.model.forms import FORMS, Form
from routekeeper.model.slots import Record, Slot
from routekeeper.model.values import UNKNOWN
from routekeeper.run import Scope

Props = dict[str, Any]

FORMAT = 1
OURS = "routekeeper"
_OUTPUTS_ONLY = ("state", "adopted", "__provider")


@cache
def camel(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])_([a-z])", lambda match: match[1].upper(), name)


@cache
def snake(name: str) -> str:
    return re.sub(r"[A-Z]", lambda match: f"_{match[0].lower()}", name)


def arguments_of(props: Mapping[str, Any]) -> Props:
    """The top-level properties as the rules spell them."""
    return {snake(name): _respelled(value, UNKNOWN) for name, value in props.items()}


def props_of(arguments: Mapping[str, Any]) -> Props:
    return {camel(name): _respelled(value, PULUMI_UNKNOWN) for name, value in arguments.items()}


def _respelled(value: Any, unknown: object) -> Any:
    if isinstance(value, dict):
        return {key: _respelled(each, unknown) for key, each in value.items()}
    return unknown if value is UNKNOWN or isinstance(value, Unknown) else value


def inputs_of(props: Props) -> Props:
    """What the program declared, without what we added."""
    ours = {name: value for name, value in props[OURS].items() if name != "record"}
    return {k: v for k, v in props.items() if k not in _OUTPUTS_ONLY} | {OURS: ours}


def is_from_pulumi_aws(props: Props) -> bool:
    return OURS not in props


def is_mocked(props: Props) -> bool:
    """Under Pulumi's mocks no provider runs, and a resource's outputs are just its inputs."""
    return "record" not in (props[OURS] or {})


def stored(props: Props) -> Props:
    record: Props = props[OURS]["record"]
    if record["format"] > FORMAT:
        raise RoutekeeperError("A newer Routekeeper wrote this state. Upgrade the package.")
    return record


def outputs(inputs: Props, scope: Scope, state: str, adopted: bool, record: Props) -> Props:
    identity = {"format": FORMAT, "region": scope.region, "account": scope.account_id}
    ours = inputs[OURS] | {"record": identity | record}
    return inputs | {"state": state, "adopted": adopted, OURS: ours}


def form_of(props: Props) -> Form:
    return FORMS[props[OURS]["kind"]]


def slot_and_target(form: Form, arguments: Mapping[str, Any]) -> tuple[Slot, str]:
    declaration = form.parse(arguments)
    if declaration.slot is None or declaration.target is None:
        raise AssertionError("only a preview has unknown values")
    return declaration.slot, declaration.target


def load_record(props: Props) -> Record:
    record = stored(props)
    return Record(
        *slot_and_target(form_of(props), arguments_of(props)),
        written=record["written"],
        written_at=record["writtenAt"],
        state=props["state"],
        adopted=props["adopted"],
        details=record.get("details", {}),
    )


def dump_record(inputs: Props, record: Record, scope: Scope) -> Props:
    fields = {"written": record.written, "writtenAt": record.written_at}
    details = {"details": dict(record.details)} if record.details else {}
    return outputs(inputs, scope, record.state, record.adopted, fields | details)
