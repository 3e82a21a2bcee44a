"""Reads the routing in the output of `pulumi stack export`."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from routekeeper.cli.states.collector import Attributes, StateCollector, parent_of_table
from routekeeper.ec2.kinds import RESOURCE_SIGNATURES
from routekeeper.ec2.tables import TABLE_SIGNATURES
from routekeeper.model.arguments import snake
from routekeeper.model.slots import Record
from routekeeper.model.values import UNKNOWN
from routekeeper.network.stored import StateResource, StoredEntry, StoredTable
from routekeeper.rules.records import GROUP, check_format, from_line

_OUR_PREFIX = "pulumi-python:dynamic/routekeeper:"
_PACK_TYPE = f"{_OUR_PREFIX}PackedRoutes"
_ENTRY_TYPES = {
    type_: signature
    for signature in RESOURCE_SIGNATURES
    for type_ in (_OUR_PREFIX + signature.pulumi_type, signature.pulumi_aws_type)
    if type_
}
_TABLE_TYPES = {
    type_
    for table in TABLE_SIGNATURES.values()
    for type_ in (_OUR_PREFIX + table.pulumi_type, table.pulumi_aws_type, *table.other_aws_types)
}
_ROUTING_TYPES = {_PACK_TYPE, *_ENTRY_TYPES, *_TABLE_TYPES}

# The output in which Routekeeper stores its record.
_RECORD_OUTPUT = "routekeeper"
# Pulumi marks a secret with this key.
_SECRET_MARK = "4dabf18193072939515e22adb298388d"


@dataclass(frozen=True)
class _StoredRecord:
    """What an audit needs of Routekeeper's record. A resource of pulumi-aws has an empty one."""

    is_encrypted: bool = False
    region: str = ""
    account_id: str = ""
    written: str = ""  # the target that was last written, or a table's owner tag
    written_at: float = 0
    ignores_target: bool = False
    packed_routes: Sequence[Record] = ()
    secrets: Sequence[str] = ()  # the secret values that a pack has written


def _decode_record(outputs: Attributes, pack_table_id: str | None) -> _StoredRecord:
    """Decode Routekeeper's record in a resource's outputs. Only this function knows the format."""
    # The whole record is secret if any argument is, so its values are not collected as secrets.
    stored = _decode_value(outputs.get(_RECORD_OUTPUT, {}), StateCollector())
    # Format 1 encrypted the whole property, and format 2 only the record in it.
    record = UNKNOWN if stored is UNKNOWN else stored.get("record", {})
    if record is UNKNOWN:
        return _StoredRecord(is_encrypted=True)
    check_format(record.get("format", 0))
    routes = [from_line(pack_table_id, line) for line in record["routes"]] if pack_table_id else []
    return _StoredRecord(
        region=record.get("region", ""),
        account_id=record.get("account", ""),
        written=record.get("written", ""),
        written_at=record.get("written_at", 0),
        ignores_target=bool(stored.get("ignore_target")),
        packed_routes=routes,
        secrets=record.get("secrets", ()),
    )


def read(deployment: Attributes, state_file: str, collector: StateCollector) -> None:
    """Add the routing of Routekeeper and of pulumi-aws in `deployment` to `collector`."""
    resources = deployment.get("resources") or []
    provider_regions = {
        f"{each['urn']}::{each.get('id')}": each.get("inputs", {}).get("region")
        for each in resources
        if each["type"] == "pulumi:providers:aws"
    }
    # A component can ignore only its targets. This tells of a pack whose record is encrypted.
    ignoring_targets = {each["urn"] for each in resources if each.get("ignoreChanges")}
    for exported in resources:
        # An external resource was only looked up, with `get`.
        if exported["type"] in _ROUTING_TYPES and not exported.get("external"):
            provider_region = provider_regions.get(exported.get("provider", ""))
            _ResourceReader(exported, state_file, provider_region, collector).add(ignoring_targets)


class _ResourceReader:
    """Reads one exported resource into a collector."""

    def __init__(
        self,
        exported: Attributes,
        state_file: str,
        provider_region: object,
        collector: StateCollector,
    ) -> None:
        self._exported, self._type, self._collector = exported, exported["type"], collector
        raw_outputs = exported.get("outputs") or {}
        self._outputs = outputs = _decode_value(raw_outputs, collector)
        self._pack_table_id = None
        if self._type == _PACK_TYPE:
            vpc_table_id = outputs.get("route_table_id")
            self._pack_table_id = vpc_table_id or outputs["transit_gateway_route_table_id"]
        self._record = _decode_record(raw_outputs, self._pack_table_id)
        regions = (self._record.region, outputs.get("region"), provider_region)
        self._resource = StateResource(
            state_file,
            name=exported["urn"].split("::", 3)[3],
            region=next((each for each in regions if each and isinstance(each, str)), ""),
            account_id=self._record.account_id,
        )
        self._awaits_delete = bool(exported.get("delete") or exported.get("pendingReplacement"))

    def add(self, components_ignoring_targets: Collection[str]) -> None:
        if self._type == _PACK_TYPE:
            self._add_pack(components_ignoring_targets)
        elif self._type in _ENTRY_TYPES:
            self._add_entry()
        else:
            self._add_table()

    def _add_entry(self) -> None:
        # A refresh copies drift into the arguments, so the record's target is the one to expect.
        record, target = self._record, None
        if record.written:
            target = "" if record.ignores_target else record.written
        self._collector.add_attributes(
            _ENTRY_TYPES[self._type],
            self._outputs,
            self._resource,
            target=target,
            written_at=record.written_at,
            awaits_delete=self._awaits_delete,
        )

    def _add_table(self) -> None:
        parent_id = parent_of_table(self._outputs)
        table = StoredTable(self._exported["id"], parent_id, self._resource, self._record.written)
        self._collector.add_table(table, awaits_delete=self._awaits_delete)
        if self._type.startswith(_OUR_PREFIX) or self._awaits_delete:
            return
        # The inputs are what the table declares. The outputs are what its last refresh found.
        inputs = _decode_value(self._exported.get("inputs") or {}, self._collector)
        routes, gateways = inputs.get("routes"), inputs.get("propagating_vgws")
        self._collector.add_inline_lists(table, routes, gateways, is_from_refresh=False)

    def _add_pack(self, components_ignoring_targets: Collection[str]) -> None:
        declared = _declared_routes(self._exported["outputs"]["routes"], self._collector)
        is_incomplete = self._outputs["state"] == "incomplete"
        if is_incomplete and not self._awaits_delete:
            self._collector.incomplete.append(self._resource)
        if self._record.is_encrypted:
            ignores_targets = self._exported["parent"] in components_ignoring_targets
            self._add_declared_routes(declared, is_incomplete, ignores_targets)
        else:
            self._add_recorded_routes(declared, is_incomplete)

    def _add_recorded_routes(
        self, declared: Sequence[tuple[Any, Any]], is_incomplete: bool
    ) -> None:
        """Add the routes in a pack's record. A route whose create failed is not among them."""
        collector = self._collector
        for secret in self._record.secrets:
            collector.add_secret(secret)
        destinations = {destination for destination, _ in declared}
        with_secret_target = {key for key, target in declared if target in collector.secrets}
        for route in self._record.packed_routes:
            # After a refresh or a failed write, the secret that was written is only in the record.
            if route.slot.key in with_secret_target:
                collector.add_secret(route.written)
            target = "" if self._record.ignores_target else route.written
            entry = StoredEntry(route.slot, target, self._resource, route.written_at)
            is_dropped = is_incomplete and route.slot.key not in destinations
            collector.add_entry(entry, awaits_delete=self._awaits_delete or is_dropped)

    def _add_declared_routes(
        self, declared: Sequence[tuple[Any, Any]], is_incomplete: bool, ignores_targets: bool
    ) -> None:
        """Add the routes in a pack's arguments, for a pack whose record is encrypted."""
        self._collector.encrypted.append(self._resource)
        for destination, target in declared:
            self._collector.add_route(
                self._pack_table_id,
                # Only the record says which writes failed, so none of these routes can be expected.
                UNKNOWN if is_incomplete else destination,
                "" if ignores_targets else target,
                self._resource,
                awaits_delete=self._awaits_delete,
            )


def _declared_routes(routes: Any, collector: StateCollector) -> list[tuple[Any, Any]]:
    """Return each destination and target in a pack's `routes` output."""
    if _SECRET_MARK in routes:
        routes = _decode_value(routes, collector)
        if routes is UNKNOWN:
            return [(UNKNOWN, UNKNOWN)]
    if any(key.startswith(GROUP) for key in routes):
        return [route for group in routes.values() for route in _declared_routes(group, collector)]
    found = []
    for key, stored in routes.items():
        value = _decode_value(stored, collector)
        # A route is {destination: target}, or {name: {"destination": ..., "target": ...}}.
        is_named = isinstance(value, dict)
        found.append((value["destination"], value["target"]) if is_named else (key, value))
    return found


def _decode_value(value: Any, collector: StateCollector) -> Any:
    """Return an exported value with snake_case keys, and each secret in plain or as UNKNOWN.

    The secrets are added to `collector`. Routekeeper's record is left out.
    """
    if isinstance(value, list):
        return [_decode_value(each, collector) for each in value]
    if not isinstance(value, dict):
        return value
    if _SECRET_MARK not in value:
        return {
            snake(key): _decode_value(each, collector)
            for key, each in value.items()
            if key != _RECORD_OUTPUT
        }
    if "plaintext" not in value:
        return UNKNOWN
    secret = _decode_value(json.loads(value["plaintext"]), collector)
    collector.add_secret(secret)
    return secret
