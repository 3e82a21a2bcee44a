"""The routing in a state of Terraform's or OpenTofu's."""

import json
from collections.abc import Iterator
from typing import Any

from routekeeper.cli.states.reading import Attributes, Reading
from routekeeper.ec2.kinds import SIGNATURES
from routekeeper.network.holdings import HeldEntry, HeldTable, Holder
from routekeeper.rules import records

_AWS_TABLES = ("aws_route_table", "aws_default_route_table", "aws_ec2_transit_gateway_route_table")
_AWS_KINDS = {
    "aws_route": "route",
    "aws_route_table_association": "association",
    "aws_main_route_table_association": "main_association",
    "aws_vpn_gateway_route_propagation": "propagation",
    "aws_vpc_endpoint_route_table_association": "endpoint_association",
    "aws_ec2_transit_gateway_route": "transit_gateway_route",
    "aws_ec2_transit_gateway_prefix_list_reference": "prefix_list_reference",
    "aws_ec2_transit_gateway_route_table_association": "transit_gateway_association",
    "aws_ec2_transit_gateway_route_table_propagation": "transit_gateway_propagation",
}
# Sensitive in every state, in case something that they repeat is.
_RECORDS = ("records", "table_record")


def read(stored: Attributes, state: str, reading: Reading) -> None:
    for resource in stored["resources"]:
        type_ = resource["type"]
        is_ours = type_.startswith("routekeeper_")
        if resource["mode"] != "managed" or not (is_ours or type_ in (*_AWS_TABLES, *_AWS_KINDS)):
            continue
        for instance in resource["instances"]:
            attributes, is_leaving = instance["attributes"], "deposed" in instance
            holder = Holder(state, _address(resource, instance), *_home(attributes))
            reading.add_secret(list(_sensitive(instance)))
            if is_ours:
                _add_ours(attributes, holder, reading, is_leaving)
            elif type_ in _AWS_KINDS:
                reading.add_entry(
                    SIGNATURES[_AWS_KINDS[type_]], attributes, holder, is_leaving=is_leaving
                )
            else:
                parent_id = attributes.get("vpc_id") or attributes.get("transit_gateway_id") or ""
                table = HeldTable(attributes["id"], parent_id, holder)
                reading.add_table(table, is_leaving=is_leaving)
                lists = attributes.get("route"), attributes.get("propagating_vgws")
                if not is_leaving:
                    reading.add_inline(table.id, *lists, holder, is_echo=True)


def _add_ours(attributes: Attributes, holder: Holder, reading: Reading, is_leaving: bool) -> None:
    if text := attributes.get("table_record"):
        table = records.table_from_text(text)
        held = HeldTable(table.id, table.parent_id, holder, table.owner_tag)
        reading.add_table(held, is_leaving=is_leaving)
    for record in map(records.from_text, (attributes.get("records") or {}).values()):
        if is_leaving:
            reading.holdings.leaving.add(record.slot.id)
        else:
            reading.add(HeldEntry(record.slot, record.target, holder, record.written_at))


def _address(resource: Attributes, instance: Attributes) -> str:
    address = ".".join(filter(None, [resource.get("module"), resource["type"], resource["name"]]))
    return address + (f"[{json.dumps(instance['index_key'])}]" if "index_key" in instance else "")


def _home(attributes: Attributes) -> tuple[str, str]:
    """The region, which before version 6 the AWS provider gave only in an ARN, and the account."""
    in_arn = "".join((attributes.get("arn") or "").split(":")[3:4])
    region = attributes.get("actual_region") or attributes.get("region") or in_arn
    return region, attributes.get("account_id") or ""


def _sensitive(instance: Attributes) -> Iterator[Any]:
    for path in instance.get("sensitive_attributes") or ():
        value = instance["attributes"]
        for step in path:
            key = step["value"] if step["type"] == "get_attr" else step["value"]["value"]
            if isinstance(value, dict) and isinstance(key, str):
                value = None if key in _RECORDS else value.get(key)
        yield value
