"""Look up what moto keeps, which is everything but routing: VPCs, subnets, gateways and so on."""

from typing import Any

from moto.ec2.models import ec2_backends

from routekeeper.sandbox.errors import not_found
from routekeeper.sandbox.formats import Json, tag_list

# For each ID prefix, this gives moto's store and EC2's code for an ID that does not exist.
_STORES_AND_CODES = {
    "vpc": ("vpcs", "InvalidVpcID.NotFound"),
    "subnet": ("subnets", "InvalidSubnetID.NotFound"),
    "igw": ("internet_gateways", "InvalidGatewayID.NotFound"),
    "vgw": ("vpn_gateways", "InvalidGatewayID.NotFound"),
    "eigw": ("egress_only_internet_gateways", "InvalidGatewayID.NotFound"),
    "nat": ("nat_gateways", "InvalidNatGatewayID.NotFound"),
    "pcx": ("vpc_pcxs", "InvalidVpcPeeringConnectionID.NotFound"),
    "eni": ("enis", "InvalidNetworkInterfaceID.NotFound"),
    "i": ("reservations", "InvalidInstanceID.NotFound"),
    "vpce": ("vpc_end_points", "InvalidVpcEndpointId.NotFound"),
    "cagw": ("carrier_gateways", "InvalidCarrierGatewayID.NotFound"),
    "pl": ("managed_prefix_lists", "InvalidPrefixListID.NotFound"),
    "tgw": ("transit_gateways", "InvalidTransitGatewayID.NotFound"),
    "tgw-rtb": ("transit_gateways_route_tables", "InvalidRouteTableID.NotFound"),
    "tgw-attach": ("transit_gateway_attachments", "InvalidTransitGatewayAttachmentID.NotFound"),
}
# Any account in the region can use these, as if they had been shared with it.
_SHARED = ("tgw", "tgw-attach", "pcx")


def prefix_of(identifier: str) -> str:
    """Return the part of an ID that gives its type, such as "tgw-rtb"."""
    return identifier.rpartition("-")[0]


class Inventory:
    """An Inventory reads moto's objects for one account and region directly, without HTTP."""

    def __init__(self, account_id: str, region: str) -> None:
        self.account_id, self._region = account_id, region
        self._backend: Any = ec2_backends[account_id][region]

    def is_alive(self, identifier: str) -> bool:
        """Tell whether a resource exists. Types that moto lacks, such as local gateways, do."""
        return prefix_of(identifier) not in _STORES_AND_CODES or self.find(identifier) is not None

    def require(self, identifier: str) -> None:
        """Raise EC2's NotFound error unless the resource exists."""
        if not self.is_alive(identifier):
            raise not_found(_STORES_AND_CODES[prefix_of(identifier)][1], identifier)

    def get(self, prefix: str, identifier: str) -> Any:
        """Return moto's object, or raise NotFound if it is missing or has another prefix."""
        found = self.find(identifier) if prefix_of(identifier) == prefix else None
        if found is None:
            raise not_found(_STORES_AND_CODES[prefix][1], identifier)
        return found

    def list_all(self, prefix: str) -> list[Any]:
        """Return the account's resources of one type, with deleted ones that moto still lists."""
        return list(getattr(self._backend, _STORES_AND_CODES[prefix][0]).values())

    def owns(self, identifier: str) -> bool:
        """Tell whether the resource is this account's own, rather than shared with it."""
        return identifier in getattr(self._backend, _STORES_AND_CODES[prefix_of(identifier)][0])

    def find(self, identifier: str) -> Any:
        """Return moto's object, or None if it is missing, deleted or terminated."""
        prefix = prefix_of(identifier)
        if prefix == "i":
            instance = self._backend.get_instance_by_id(identifier)
            return instance if instance and instance.state != "terminated" else None
        backends = [self._backend]
        if prefix in _SHARED:
            accounts = list(ec2_backends.values())
            backends += [account[self._region] for account in accounts]
        stores = [getattr(backend, _STORES_AND_CODES[prefix][0]) for backend in backends]
        if prefix == "subnet":
            stores = list(stores[0].values())
        found = next((store[identifier] for store in stores if identifier in store), None)
        state = found._status.code if found and prefix == "pcx" else getattr(found, "state", "")
        return None if state == "deleted" else found

    def vpc_of(self, identifier: str) -> str | None:
        """Return the VPC of a subnet, a NAT gateway or an attached internet gateway."""
        self.require(identifier)
        found = self.find(identifier)
        if prefix_of(identifier) in ("subnet", "nat"):
            return str(found.vpc_id)
        return str(found.vpc.id) if found.vpc else None

    def main_tables(self) -> dict[str, str]:
        """Map each VPC to the table that moto made with it."""
        return {table.vpc_id: table.id for table in list(self._backend.route_tables.values())}

    def newest_table_id(self) -> str | None:
        """Return the ID of the last table that moto has made, or None if it has none."""
        table_ids: list[str] = list(self._backend.route_tables)
        return table_ids[-1] if table_ids else None

    def blocks(self, vpc_id: str) -> list[str]:
        """Return a VPC's IPv4 and IPv6 CIDR blocks."""
        vpc = self.find(vpc_id)
        return [
            association["cidr_block"]
            for ipv6 in (False, True)
            for association in vpc.get_cidr_block_association_set(ipv6=ipv6)
        ]

    def tags(self, identifier: str) -> list[Json]:
        return tag_list(dict(self._backend.tags.get(identifier, {})))

    def groups(self, group_ids: list[str]) -> list[Json]:
        """Describe those of the security groups that exist."""
        found = map(self._backend.get_security_group_from_id, group_ids)
        return [{"GroupId": group.id, "GroupName": group.name} for group in found if group]

    def entries(self, list_id: str) -> list[str]:
        """Return the CIDR blocks in the latest version of a prefix list."""
        versions = getattr(self.find(list_id), "entries", None)
        return [entry["Cidr"] for entry in versions[max(versions)]] if versions else []

    def service_prefix_list(self, service: str) -> str | None:
        """Return the ID of AWS's prefix list for a service such as S3, if there is one."""
        return next(
            (each.id for each in self.list_all("pl") if each.prefix_list_name == service), None
        )

    def add_transit_table(self, gateway_id: str) -> str:
        return str(self._backend.create_transit_gateway_route_table(gateway_id).id)

    def add_endpoint(self, params: Json, kind: str, tags: dict[str, str]) -> Any:
        """Create an endpoint in moto without its route tables, which the sandbox keeps."""
        return self._backend.create_vpc_endpoint(
            params["VpcId"],
            params["ServiceName"],
            kind,
            params.get("PolicyDocument"),
            route_table_ids=[],
            subnet_ids=params.get("SubnetIds", []),
            client_token=params.get("ClientToken"),
            security_group_ids=params.get("SecurityGroupIds"),
            tags=tags,
            private_dns_enabled=params.get("PrivateDnsEnabled"),
        )

    def modify_endpoint(self, endpoint: Any, params: Json) -> None:
        """Apply all of a ModifyVpcEndpoint call but its route tables."""
        endpoint.modify(
            policy_doc=params.get("PolicyDocument"),
            add_subnets=params.get("AddSubnetIds"),
            remove_subnets=params.get("RemoveSubnetIds"),
            add_route_tables=None,
            remove_route_tables=None,
            add_security_groups=params.get("AddSecurityGroupIds"),
            remove_security_groups=params.get("RemoveSecurityGroupIds"),
        )
