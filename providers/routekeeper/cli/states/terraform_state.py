"""Reads the routing in a state of Terraform or OpenTofu."""

import json
from collections.abc import Iterator
from typing import Any

from routekeeper.cli.states.collector import Attributes, StateCollector, parent_of_table
from routekeeper.ec2.kinds import RESOURCE_SIGNATURES
from routekeeper.ec2.tables import TABLE_SIGNATURES
from routekeeper.network.stored import StateResource, StoredEntry, StoredTable
from routekeeper.rules import records

_OUR_PREFIX = "routekeeper_"
_AWS_ENTRY_TYPES = {each.aws_type: each for each in RESOURCE_SIGNATURES if each.aws_type}
_AWS_TABLE_TYPES = {
    type_
    for table in TABLE_SIGNATURES.values()
    for type_ in (table.aws_type, *table.other_aws_types)
}
_AWS_TYPES = {*_AWS_ENTRY_TYPES, *_AWS_TABLE_TYPES}
# These attributes are always marked sensitive, in case they repeat a sensitive argument.
_RECORD_ATTRIBUTES = ("records", "table_record")


def read(state: Attributes, state_file: str, collector: StateCollector) -> None:
    """Add the routing of Routekeeper and of the AWS provider in `state` to `collector`."""
    for block in state["resources"]:
        is_routing = block["type"].startswith(_OUR_PREFIX) or block["type"] in _AWS_TYPES
        if block["mode"] == "managed" and is_routing:
            for instance in block["instances"]:
                _add_instance(block, instance, state_file, collector)


def _add_instance(
    block: Attributes, instance: Attributes, state_file: str, collector: StateCollector
) -> None:
    attributes, awaits_delete = instance["attributes"], "deposed" in instance
    account_id = attributes.get("account_id") or ""
    resource = StateResource(state_file, _address(block, instance), _region(attributes), account_id)
    collector.add_secret(list(_sensitive_values(instance)))
    if block["type"].startswith(_OUR_PREFIX):
        _add_records(attributes, resource, collector, awaits_delete)
    elif signature := _AWS_ENTRY_TYPES.get(block["type"]):
        collector.add_attributes(signature, attributes, resource, awaits_delete=awaits_delete)
    else:
        follows_main = block["type"] == "aws_default_route_table"
        table = StoredTable(
            attributes["id"], parent_of_table(attributes), resource, follows_main_table=follows_main
        )
        collector.add_table(table, awaits_delete=awaits_delete)
        if not awaits_delete:
            routes, gateways = attributes.get("route"), attributes.get("propagating_vgws")
            collector.add_inline_lists(table, routes, gateways, is_from_refresh=True)


def _add_records(
    attributes: Attributes, resource: StateResource, collector: StateCollector, awaits_delete: bool
) -> None:
    """Add the table and the entries that one of Routekeeper's resources has recorded."""
    if text := attributes.get("table_record"):
        table = records.table_from_text(text)
        stored = StoredTable(table.id, table.parent_id, resource, table.owner_tag)
        collector.add_table(stored, awaits_delete=awaits_delete)
    for text in (attributes.get("records") or {}).values():
        record = records.from_text(text)
        entry = StoredEntry(record.slot, record.target, resource, record.written_at)
        collector.add_entry(entry, awaits_delete=awaits_delete)


def _address(block: Attributes, instance: Attributes) -> str:
    """Return an instance's address, such as module.net.aws_route.out["a"]."""
    address = ".".join(filter(None, [block.get("module"), block["type"], block["name"]]))
    if "index_key" in instance:
        address += f"[{json.dumps(instance['index_key'])}]"
    return address


def _region(attributes: Attributes) -> str:
    region: str = attributes.get("actual_region") or attributes.get("region") or ""
    # Before version 6, the AWS provider stored the region only in arn:partition:service:region:...
    arn_parts = (attributes.get("arn") or "").split(":")
    return region or (arn_parts[3] if len(arn_parts) > 3 else "")


def _sensitive_values(instance: Attributes) -> Iterator[Any]:
    """Yield the value at each sensitive path. A path into a list yields the whole list."""
    for path in instance.get("sensitive_attributes") or ():
        value = instance["attributes"]
        for step in path:
            key = step["value"] if step["type"] == "get_attr" else step["value"]["value"]
            if isinstance(value, dict) and isinstance(key, str):
                value = None if key in _RECORD_ATTRIBUTES else value.get(key)
        yield value
