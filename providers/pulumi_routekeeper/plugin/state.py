"""The stored form of a resource. Names and meanings here are permanent.

Arguments sit at the top under pulumi-aws's camelCase names. Ours sit in one property:

    routekeeper: {kind, urn, timeouts?, ignoreTarget?, secrets?, defaultTags?, retained?,
                  record: {format, region, account, written, writtenAt, details?}}

The record is from EC2, and the rest from the program. So is a slot's `tableRegion`, at the top:
where to create it if it has no `region`.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from pulumi.output import UNKNOWN as PULUMI_UNKNOWN
from pulumi.output import Unknown

from routekeeper.ec2.kinds import SIGNATURES
from routekeeper.ec2.tables import TABLE_SIGNATURES
from routekeeper.model.arguments import snake
from routekeeper.model.signatures import Signature
from routekeeper.model.slots import Record
from routekeeper.model.tables import TableSignature
from routekeeper.model.values import UNKNOWN
from routekeeper.rules import records
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Stored

Props = dict[str, Any]

METADATA = "routekeeper"
TABLE_REGION, RETAINED = "tableRegion", "retained"
FORMER = "former"  # reaches `check`, and is never stored
_UNDECLARED = ("state", "adopted", "__provider", TABLE_REGION)


class Location(NamedTuple):
    """Where a resource lives. pulumi-aws's state may not say."""

    region: str | None
    account_id: str | None


@cache
def camel(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])_([a-z])", lambda match: match[1].upper(), name)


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
    ours = {name: value for name, value in props[METADATA].items() if name != "record"}
    return {k: v for k, v in props.items() if k not in _UNDECLARED} | {METADATA: ours}


def has_changed(olds: Props, news: Props) -> bool:
    """Whether a resource is retained is stored at its next write, and is not worth one."""
    was, now = inputs_of(olds), inputs_of(news)
    was[METADATA][RETAINED] = now[METADATA][RETAINED] = None
    return was != now


def is_from_pulumi_aws(props: Props) -> bool:
    return METADATA not in props


def is_of_a_layout(props: Props) -> bool:
    """Whether it is a child of a component that routes a whole VPC or transit gateway."""
    return bool(
        re.search(r"routekeeper:index:(Vpc|TransitGateway)Routing\$", props[METADATA]["urn"])
    )


def is_mocked(props: Props) -> bool:
    """Under Pulumi's mocks no provider runs, and a resource's outputs are just its inputs."""
    return "record" not in (props[METADATA] or {})


def stored(props: Props) -> Props:
    record: Props = props[METADATA]["record"]
    records.check_format(record["format"])
    return record


def name_of(props: Props) -> str:
    return str(props[METADATA]["urn"].split("::", 3)[3])


def pinned(props: Props) -> Location:
    if is_from_pulumi_aws(props):
        return Location(props.get("region") or None, None)
    return Location(stored(props)["region"], stored(props)["account"])


def pin_of(driver: Driver) -> Location:
    return Location(driver.region, driver.account_id)


def leaves_region(olds: Props, news: Props) -> bool:
    was, wanted = pinned(olds).region, news.get("region")
    return bool(was) and isinstance(wanted, str) and wanted != was


def region_of(props: Props) -> str | None:
    """Where a new resource belongs, unless that is the stack's region."""
    region: str | None = props.get("region") or props.get(TABLE_REGION)
    return region


def signature_of(props: Props) -> Signature:
    return SIGNATURES[props[METADATA]["kind"]]


def table_signature(props: Props) -> TableSignature | None:
    """None for what is not a table."""
    return TABLE_SIGNATURES.get(props[METADATA]["kind"])


def ignores_target(props: Props) -> bool:
    return bool(props[METADATA].get("ignoreTarget"))


def all_tags(props: Props) -> dict[str, str]:
    return dict(props[METADATA].get("defaultTags", {})) | (props.get("tags") or {})


def load(id_: str, props: Props) -> Stored:
    if not (signature := table_signature(props)):
        record = load_record(props)
        return Stored({record.slot: record})
    fields = _fields(props)
    details = fields.pop("details")
    fields |= {"owner_tag": fields.pop("written"), "account_id": details["owner_id"]}
    fields |= {"id": id_, "parent_id": props[camel(signature.parent)], "tags": all_tags(props)}
    fields |= {"flags": {name: True for name in details if details[name] is True}}
    return Stored(table=records.decode_table(fields))


def load_record(props: Props) -> Record:
    declared = signature_of(props).parse(arguments_of(props))
    return records.decode(_fields(props) | {"slot": declared.slot, "target": declared.target})


def _fields(props: Props) -> Props:
    kept = {"details": {}, **props, **arguments_of(stored(props))}
    return {name: kept[name] for name in ("written", "written_at", "details", "state", "adopted")}


def heading(pin: Location) -> Props:
    """What every record begins with."""
    return {"format": records.FORMAT, "region": pin.region, "account": pin.account_id}


def dump(inputs: Props, what: Stored, pin: Location) -> Props:
    fields = records.encode(what.table or what.records[min(what.records)])
    if what.table:
        details = {"owner_id": what.table.account_id or pin.account_id, **what.table.flags}
        fields |= {"written": what.table.owner_tag, "details": details | {"id": what.table.id}}
    record = heading(pin) | {"written": fields["written"], "writtenAt": fields["written_at"]}
    record |= {"details": fields["details"]} if fields["details"] else {}
    ours = inputs[METADATA] | {"record": record}
    return inputs | {"state": fields["state"], "adopted": fields["adopted"], METADATA: ours}


def redacted(message: str, props: Props) -> str:
    return redactor(secrets_of(props))(message)


def secrets_of(props: Props) -> Iterator[str]:
    for name in props[METADATA].get("secrets", ()):
        yield from _texts(props.get(name))
    yield from props[METADATA].get("record", {}).get("secrets", ())


def redactor(*each_secrets: Iterable[str]) -> Callable[[str], str]:
    secrets = dict.fromkeys(secret for some in each_secrets for secret in some)

    def without_secrets(message: str) -> str:
        for secret in secrets:
            message = message.replace(secret, "[secret]")
        return message

    return without_secrets


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for each in value.values():
            yield from _texts(each)
    elif isinstance(value, str) and value.strip():
        yield from (value.strip(), value.strip().lower())
