"""Reads and writes the properties that Pulumi stores for a resource.

Arguments sit at the top, under pulumi-aws's camelCase names. All else is in one property:

    routekeeper: {kind, timeouts?, ignoreTarget?, secrets?, defaultTags?, retained?,
                  provider?, tableAccess?,
                  record: {format, region, account, written, writtenAt, details?, found?, secrets?}}

The provider adds the record, and the program gives the rest. Format 1 also stored the resource's
URN here, which is now read from the engine's request. Every later release must open both.
"""

import json
import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import pulumi

from pulumi_routekeeper import sdk
from routekeeper.ec2.kinds import SIGNATURES
from routekeeper.ec2.tables import TABLE_SIGNATURES
from routekeeper.model.arguments import snake
from routekeeper.model.settings import Settings
from routekeeper.model.signatures import Signature
from routekeeper.model.slots import Record
from routekeeper.model.tables import TableSignature
from routekeeper.model.values import UNKNOWN
from routekeeper.rules import records
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Stored

Props = dict[str, Any]

METADATA = "routekeeper"
# These two are inputs at the top, which `check` uses.
TABLE_REGION = "tableRegion"  # where to create a slot that has no region of its own
PREVIOUS_RECORD = "previousRecord"  # of the association that a component's new one takes over
# This is an input at the top, and never an output: see `aws_providers.py`.
PROVIDER_SETTINGS = "providerSettings"
# These two are in the metadata, and say whose credentials the resource uses.
PROVIDER = "provider"  # the URN of its aws.Provider
TABLE_ACCESS = "tableAccess"  # its table's `access`, if it has none of its own
# These are in the metadata. A change to one of them is not worth an update.
RETAINED = "retained"
IN_LAYOUT = "inLayout"  # the resource and its table are children of one routing component
MADE_UP_TAGS = "madeUpTags"  # the keys of a table's tags whose values its component chose
SHARED = "shared"  # when last checked, another resource in state held one of its slots too
_ONLY_IN_INPUTS = (IN_LAYOUT, SHARED)
_NOT_COMPARED = (RETAINED, MADE_UP_TAGS, "urn", *_ONLY_IN_INPUTS)
_NOT_ARGUMENTS = ("state", "adopted", sdk.PROVIDER_KEY, TABLE_REGION, PROVIDER_SETTINGS)


class Location(NamedTuple):
    """Says where a resource lives. pulumi-aws's state may not tell."""

    region: str | None
    account_id: str | None


@cache
def camel(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])_([a-z])", lambda match: match[1].upper(), name)


def arguments_of(props: Mapping[str, Any]) -> Props:
    """Return the top-level properties as the rules spell them."""
    return {snake(name): _with_unknown_as(UNKNOWN, value) for name, value in props.items()}


def props_of(arguments: Mapping[str, Any]) -> Props:
    """Return the rules' arguments as Pulumi spells them."""
    return {camel(name): _with_unknown_as(pulumi.UNKNOWN, each) for name, each in arguments.items()}


def _with_unknown_as(unknown: object, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_unknown_as(unknown, each) for key, each in value.items()}
    return unknown if value is UNKNOWN or sdk.is_unknown(value) else value


def inputs_of(outputs: Props) -> Props:
    """Return what the program declared, without what the provider added."""
    arguments = {name: value for name, value in outputs.items() if name not in _NOT_ARGUMENTS}
    return arguments | {METADATA: _without(outputs[METADATA], "record")}


def with_flags_of(stored_inputs: Props, inputs: Props) -> Props:
    """Return `inputs`, with the flags that only `stored_inputs` has and outputs never do."""
    metadata = stored_inputs.get(METADATA, {})
    flags = {name: metadata[name] for name in _ONLY_IN_INPUTS if name in metadata}
    return inputs | {METADATA: inputs[METADATA] | flags}


def has_changed(olds: Props, news: Props) -> bool:
    was, now = inputs_of(olds), inputs_of(news)
    for each in (was, now):
        each[METADATA] = _without(each[METADATA], *_NOT_COMPARED)
    return was != now


def _without(props: Props, *names: str) -> Props:
    return {name: value for name, value in props.items() if name not in names}


def flag(props: Props, name: str) -> bool:
    """Tell whether the metadata has this flag set."""
    return bool(props.get(METADATA, {}).get(name))


def ignores_target(props: Props) -> bool:
    return flag(props, "ignoreTarget")


def deletes_adopted(props: Props, settings: Settings) -> bool:
    """Tell whether a resource may delete what was there before Routekeeper."""
    return props.get("deleteAdopted", settings.delete_adopted) is True


def is_from_pulumi_aws(props: Props) -> bool:
    return METADATA not in props


def is_mocked(props: Props) -> bool:
    """Tell whether these outputs are from Pulumi's mocks, which give a resource its inputs back."""
    return "record" not in (props[METADATA] or {})


def stored(props: Props) -> Props:
    """Return the record in a resource's outputs, unless a newer release wrote it."""
    record: Props = props[METADATA]["record"]
    records.check_format(record["format"])
    return record


def stored_location(props: Props) -> Location:
    if is_from_pulumi_aws(props):
        return Location(props.get("region") or None, None)
    return Location(stored(props)["region"], stored(props)["account"])


def leaves_region(olds: Props, news: Props) -> bool:
    was, wanted = stored_location(olds).region, news.get("region")
    return bool(was) and isinstance(wanted, str) and wanted != was


def region_of(props: Props) -> str | None:
    """Return where a new resource belongs, or None for the stack's region."""
    region: str | None = props.get("region") or props.get(TABLE_REGION)
    return region


def access_of(props: Props) -> Props | None:
    access: Props | None = props.get("access") or props.get(METADATA, {}).get(TABLE_ACCESS)
    return access


def signature_of(props: Props) -> Signature:
    return SIGNATURES[props[METADATA]["kind"]]


def table_signature(props: Props) -> TableSignature | None:
    """Return the signature of a table, or None if the resource is no table."""
    return TABLE_SIGNATURES.get(props[METADATA]["kind"])


def all_tags(props: Props) -> dict[str, str]:
    """Return a table's default tags with its own over them, as far as a preview knows those."""
    both = props[METADATA].get("defaultTags"), props.get("tags")
    return {key: tag for tags in both if isinstance(tags, dict) for key, tag in tags.items()}


def load(id_: str, props: Props) -> Stored:
    """Return what the outputs of one slot or one table hold."""
    if not (signature := table_signature(props)):
        record = load_record(props)
        return Stored({record.slot: record})
    fields = _record_fields(props)
    details = fields.pop("details")
    fields |= {
        "id": id_,
        "parent_id": props[camel(signature.parent)],
        "tags": all_tags(props),
        "owner_tag": fields.pop("written"),
        "account_id": details["owner_id"],
        "flags": {name: True for name in details if details[name] is True},
    }
    return Stored(table=records.decode_table(fields))


def load_record(props: Props) -> Record:
    """Return the record of a resource that is one slot."""
    declared = signature_of(props).parse(arguments_of(props))
    entry = {"slot": declared.slot, "target": declared.target}
    return records.decode(_record_fields(props) | entry)


def _record_fields(props: Props) -> Props:
    record = stored(props)
    return {
        "written": record["written"],
        "written_at": record["writtenAt"],
        "details": record.get("details", {}),
        "state": props["state"],
        "adopted": props["adopted"],
        **json.loads(record.get("found", "{}")),
    }


def location_of(driver: Driver) -> Location:
    return Location(driver.region, driver.account_id)


def with_record(inputs: Props, location: Location, record: Props) -> Props:
    """Return `inputs` with a record of today's format in their metadata."""
    heading = {
        "format": records.FORMAT,
        "region": location.region,
        "account": location.account_id,
    }
    metadata = _without(inputs[METADATA], "urn", *_ONLY_IN_INPUTS)
    return _without(inputs, PROVIDER_SETTINGS) | {METADATA: metadata | {"record": heading | record}}


def dump(inputs: Props, what: Stored, location: Location) -> Props:
    """Return the outputs of one slot or one table."""
    held = what.table or what.records[min(what.records)]
    fields = records.encode(held)
    if table := what.table:
        details = {"owner_id": table.account_id or location.account_id, "id": table.id}
        fields |= {"written": table.owner_tag, "details": details | dict(table.flags)}
    record = {"written": fields["written"], "writtenAt": fields["written_at"]}
    if fields["details"]:
        record["details"] = dict(fields["details"])
    # This is text, because the engine gives a meaning to some keys that a tag may have.
    if found := records.ownership_of(held):
        record["found"] = json.dumps(found, sort_keys=True)
    outcome = {"state": fields["state"], "adopted": fields["adopted"]}
    return with_record(inputs, location, record) | outcome
