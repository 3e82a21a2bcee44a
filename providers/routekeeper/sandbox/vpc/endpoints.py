"""Answer the actions on a gateway endpoint's tables. moto keeps the rest of an endpoint."""

from datetime import UTC
from typing import Any

from routekeeper.sandbox.errors import not_found, refusal
from routekeeper.sandbox.filters import TAG_FILTERS, field, filtered_page
from routekeeper.sandbox.formats import Json
from routekeeper.sandbox.request import Request
from routekeeper.sandbox.vpc.table import Table
from routekeeper.sandbox.vpc.vpcs import Vpcs

_NO_ENDPOINT, _NO_TABLE = "InvalidVpcEndpointId.NotFound", "InvalidRouteTableId.NotFound"
_INVALID = "InvalidParameter"
_FILTERS = {
    **TAG_FILTERS,
    "vpc-id": field("VpcId"),
    "vpc-endpoint-id": field("VpcEndpointId"),
    "vpc-endpoint-state": field("State"),
    "vpc-endpoint-type": field("VpcEndpointType"),
    "service-name": field("ServiceName"),
}


class EndpointActions:
    """Each public method answers the EC2 action of that name."""

    def __init__(self, vpcs: Vpcs) -> None:
        self._vpcs, self._inventory = vpcs, vpcs.inventory

    def create_vpc_endpoint(self, request: Request) -> Json:
        params = request.params
        token, vpc_id = params.get("ClientToken"), params["VpcId"]
        endpoint = self._created_with(token) if token else None
        if endpoint is None:
            self._inventory.require(vpc_id)
            kind, service = params.get("VpcEndpointType", "Gateway"), params["ServiceName"]
            list_id = self._inventory.service_prefix_list(service) if kind == "Gateway" else None
            table_ids = params.get("RouteTableIds", ())
            tables = [self._table_to_add(request, each, vpc_id, list_id) for each in table_ids]
            endpoint = self._inventory.add_endpoint(params, kind, request.specified_tags)
            self._add_tables(request, endpoint, tables)
        return {"VpcEndpoint": self._describe(endpoint, request)}

    def modify_vpc_endpoint(self, request: Request) -> Json:
        params = request.params
        endpoint = self._inventory.find(params["VpcEndpointId"])
        if endpoint is None:
            raise not_found(request.usual_or_other(_NO_ENDPOINT, _INVALID), params["VpcEndpointId"])
        list_id = endpoint.destination_prefix_list_id if _kind(endpoint) == "Gateway" else None
        joining = [
            self._table_to_add(request, table_id, endpoint.vpc_id, list_id)
            for table_id in params.get("AddRouteTableIds", ())
            if endpoint.id not in self._table(request, table_id).endpoints.now
        ]
        leaving = [
            self._table_to_remove(request, table_id, endpoint.id)
            for table_id in params.get("RemoveRouteTableIds", ())
        ]
        self._inventory.modify_endpoint(endpoint, params)
        self._add_tables(request, endpoint, joining)
        for table in leaving:
            table.set_endpoint(request, endpoint.id, None)
        return {"Return": True}

    def describe_vpc_endpoints(self, request: Request) -> Json:
        endpoints = {each.id: each for each in self._inventory.list_all("vpce")}
        wanted = request.params.get("VpcEndpointIds") or list(endpoints)
        if missing := set(wanted) - set(endpoints):
            raise not_found(_NO_ENDPOINT, min(missing))
        rows = [self._describe(endpoints[each], request) for each in wanted]
        return filtered_page(request, "VpcEndpoints", rows, _FILTERS)

    def _created_with(self, token: str) -> Any:
        endpoints = self._vpcs.endpoints.values()
        return next((each for each in endpoints if each.client_token == token), None)

    def _add_tables(self, request: Request, endpoint: Any, tables: list[Table]) -> None:
        self._vpcs.endpoints[endpoint.id] = endpoint
        for table in tables:
            table.set_endpoint(request, endpoint.id, endpoint.destination_prefix_list_id)

    def _table(self, request: Request, table_id: str) -> Table:
        return self._vpcs.require_table(
            request, table_id, request.usual_or_other(_NO_TABLE, _INVALID)
        )

    def _table_to_add(
        self, request: Request, table_id: str, vpc_id: str, list_id: str | None
    ) -> Table:
        """Return a table that the endpoint can be added to, or raise EC2's error."""
        table = self._table(request, table_id)
        if list_id is None:
            raise refusal(_INVALID, "Only a gateway endpoint of S3 or DynamoDB has route tables")
        if table.vpc_id != vpc_id:
            raise refusal(_INVALID, f"{table_id} and the endpoint belong to different networks")
        if list_id in table.routes.now or table.has_endpoint_for(list_id):
            code = request.usual_or_other("RouteAlreadyExists", "InvalidParameterValue")
            raise refusal(code, f"{table_id} already has a route to {list_id}")
        return table

    def _table_to_remove(self, request: Request, table_id: str, endpoint_id: str) -> Table:
        """Return a table that has the endpoint, or raise EC2's error."""
        table = self._table(request, table_id)
        if not request.can_see_entry(table.endpoints, endpoint_id):
            raise refusal(
                request.usual_or_other(_INVALID, _NO_TABLE), f"{endpoint_id} lacks {table_id}"
            )
        return table

    def _describe(self, endpoint: Any, request: Request) -> Json:
        tables = self._vpcs.tables.at(request.as_of).values()
        return {
            "VpcEndpointId": endpoint.id,
            "VpcEndpointType": _kind(endpoint),
            "VpcId": endpoint.vpc_id,
            "OwnerId": self._inventory.account_id,
            "ServiceName": endpoint.service_name,
            "State": endpoint.state,
            "PolicyDocument": endpoint.policy_document,
            "RouteTableIds": [t.id for t in tables if endpoint.id in t.endpoints.at(request.as_of)],
            "SubnetIds": list(endpoint.subnet_ids or ()),
            "Groups": self._inventory.groups(endpoint.security_group_ids),
            "PrivateDnsEnabled": bool(endpoint.private_dns_enabled),
            "NetworkInterfaceIds": list(endpoint.network_interface_ids),
            "DnsEntries": [
                {"DnsName": each["dns_name"], "HostedZoneId": each["hosted_zone_id"]}
                for each in endpoint.dns_entries
            ],
            "CreationTimestamp": endpoint.creation_timestamp.replace(tzinfo=UTC),
            "Tags": self._inventory.tags(endpoint.id),
        }


def _kind(endpoint: Any) -> str:
    return str(endpoint.vpc_endpoint_type or "Gateway")
