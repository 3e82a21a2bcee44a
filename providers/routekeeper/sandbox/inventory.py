"""Everything but routing, as moto's server has it: VPCs, subnets, gateways and the like."""

from typing import Any

from moto.ec2.models import ec2_backends

from routekeeper.sandbox.request import Json, not_found, tag_list

# For each kind of ID: where moto keeps it, and EC2's code for one that does not exist.
_KINDS = {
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
    return identifier.rpartition("-")[0]


class Inventory:
    def __init__(self, account_id: str, region: str) -> None:
        self.account_id, self._region = account_id, region
        self._backend: Any = ec2_backends[account_id][region]

    def is_alive(self, identifier: str) -> bool:
        """moto has no local gateways, core networks or ODB networks, so any of those is."""
        return prefix_of(identifier) not in _KINDS or self.find(identifier) is not None

    def require(self, identifier: str) -> None:
        if not self.is_alive(identifier):
            raise not_found(_KINDS[prefix_of(identifier)][1], identifier)

    def get(self, prefix: str, identifier: str) -> Any:
        """The thing itself, which must exist and be of this kind."""
        found = self.find(identifier) if prefix_of(identifier) == prefix else None
        if found is None:
            raise not_found(_KINDS[prefix][1], identifier)
        return found

    def own(self, prefix: str) -> list[Any]:
        """All that this account has of one kind, and any deleted one that moto still lists."""
        return list(getattr(self._backend, _KINDS[prefix][0]).values())

    def owns(self, identifier: str) -> bool:
        return identifier in getattr(self._backend, _KINDS[prefix_of(identifier)][0])

    def find(self, identifier: str) -> Any:
        prefix = prefix_of(identifier)
        if prefix == "i":
            instance = self._backend.get_instance_by_id(identifier)
            return instance if instance and instance.state != "terminated" else None
        backends = [self._backend]
        if prefix in _SHARED:
            accounts = list(ec2_backends.values())
            backends += [account[self._region] for account in accounts]
        shelves = [getattr(backend, _KINDS[prefix][0]) for backend in backends]
        if prefix == "subnet":
            shelves = list(shelves[0].values())
        found = next((shelf[identifier] for shelf in shelves if identifier in shelf), None)
        state = found._status.code if found and prefix == "pcx" else getattr(found, "state", "")
        return None if state == "deleted" else found

    def vpc_of(self, identifier: str) -> str | None:
        """The VPC of a subnet or a NAT gateway, or that an internet gateway is attached to."""
        self.require(identifier)
        found = self.find(identifier)
        if prefix_of(identifier) in ("subnet", "nat"):
            return str(found.vpc_id)
        return str(found.vpc.id) if found.vpc else None

    def main_tables(self) -> dict[str, str]:
        """The table that moto made with each VPC, by VPC."""
        return {table.vpc_id: table.id for table in list(self._backend.route_tables.values())}

    def newest_table_id(self) -> str | None:
        """Return the ID of the last table that moto has made, or None if it has none."""
        table_ids: list[str] = list(self._backend.route_tables)
        return table_ids[-1] if table_ids else None

    def blocks(self, vpc_id: str) -> list[str]:
        vpc = self.find(vpc_id)
        return [
            association["cidr_block"]
            for ipv6 in (False, True)
            for association in vpc.get_cidr_block_association_set(ipv6=ipv6)
        ]

    def tags(self, identifier: str) -> list[Json]:
        return tag_list(dict(self._backend.tags.get(identifier, {})))

    def groups(self, group_ids: list[str]) -> list[Json]:
        found = map(self._backend.get_security_group_from_id, group_ids)
        return [{"GroupId": group.id, "GroupName": group.name} for group in found if group]

    def entries(self, list_id: str) -> list[str]:
        """The blocks in the latest version of a prefix list."""
        versions = getattr(self.find(list_id), "entries", None)
        return [entry["Cidr"] for entry in versions[max(versions)]] if versions else []

    def service_list(self, service: str) -> str | None:
        return next((each.id for each in self.own("pl") if each.prefix_list_name == service), None)

    def add_transit_table(self, gateway_id: str) -> str:
        return str(self._backend.create_transit_gateway_route_table(gateway_id).id)

    def add_endpoint(self, params: Json, kind: str, tags: dict[str, str]) -> Any:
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
        endpoint.modify(
            policy_doc=params.get("PolicyDocument"),
            add_subnets=params.get("AddSubnetIds"),
            remove_subnets=params.get("RemoveSubnetIds"),
            add_route_tables=None,
            remove_route_tables=None,
            add_security_groups=params.get("AddSecurityGroupIds"),
            remove_security_groups=params.get("RemoveSecurityGroupIds"),
        )
