"""Holds the text that an editor shows for each argument and output."""

_AS_AWS = "As in the AWS provider."
_UNUSED = "Accepted so that the AWS provider's block can be copied. It has no effect."

PROVIDER = "AWS routing that never loses a route. What is unset comes from the environment."
SETTINGS = {
    "region": "Where new resources go. Copy it from the `aws` block.",
    "sts_region": "The region of the STS endpoint, if it is another.",
    "profile": "A profile in the shared AWS config and credentials files.",
    "access_key": "A static access key. It needs `secret_key`.",
    "secret_key": "The secret of `access_key`.",
    "token": "The session token of a temporary `access_key`.",
    "shared_config_files": "The path of the shared config file, as a list of one.",
    "shared_credentials_files": "The path of the shared credentials file, as a list of one.",
    "allowed_account_ids": "Credentials for any other account are refused.",
    "forbidden_account_ids": "Credentials for these accounts are refused.",
    "skip_requesting_account_id": "Do not ask STS for the account, nor check it against state.",
    "skip_metadata_api_check": "`true` keeps credentials from being sought in instance metadata.",
    "ec2_metadata_service_endpoint": "The URL of the instance metadata service.",
    "ec2_metadata_service_endpoint_mode": "`IPv4` or `IPv6`, for the instance metadata service.",
    "assume_role": "A role to assume. Several are assumed in order.",
    "assume_role_with_web_identity": "A role to assume with an OIDC token, before any other.",
    "role_arn": "The role's ARN.",
    "session_name": "The session's name, which CloudTrail shows.",
    "duration": "How long the session lasts, such as `1h`.",
    "policy": "A JSON policy that narrows what the session may do.",
    "policy_arns": "Managed policies that narrow what the session may do.",
    "external_id": "The external ID that the role's trust policy asks for.",
    "source_identity": "The session's source identity.",
    "assume_role.tags": "The session's tags.",
    "transitive_tag_keys": "The session tags that pass on to the next role.",
    "web_identity_token": "The OIDC token.",
    "web_identity_token_file": "The path of a file that holds the OIDC token.",
    "endpoint": "One URL for EC2 and STS. `endpoints` outranks it.",
    "endpoints": "A URL for each service.",
    "ec2": "The URL of EC2.",
    "sts": "The URL of STS.",
    "use_fips_endpoint": "Use FIPS endpoints.",
    "use_dualstack_endpoint": "Use endpoints that have IPv6 too.",
    "http_proxy": "The URL of a proxy for HTTP.",
    "https_proxy": "The URL of a proxy for HTTPS.",
    "no_proxy": "Hosts to reach without the proxy, with commas between.",
    "custom_ca_bundle": "The path of a file of certificates to trust.",
    "insecure": "Do not verify TLS certificates.",
    "default_tags": f"Tags for every table. {_AS_AWS}",
    "default_tags.tags": "A table's own `tags` outrank these.",
    "ignore_tags": f"Tags that others manage, which are neither shown nor removed. {_AS_AWS}",
    "keys": "Whole keys.",
    "key_prefixes": "Beginnings of keys, such as `kubernetes.io/`.",
    "settle_seconds": "How long after a write a read that disagrees is doubted. Default: 600.",
    "delete_adopted": "The default for each resource's `delete_adopted`.",
    "timeout_seconds": "The deadline of each create, read, update or delete. Default: 300.",
    "wait_until_ready": "Make each write wait until reads show it, for a clean plan afterwards.",
    **dict.fromkeys(
        ("max_retries", "retry_mode", "skip_credentials_validation", "skip_region_validation"),
        _UNUSED,
    ),
}

RESOURCES = {
    "routekeeper_route": "One route in a VPC's table. Set one destination and one target.",
    "routekeeper_routes": "Some routes of a VPC's table. It leaves the others alone.",
    "routekeeper_route_table": "A VPC's route table. It manages only the routes that it declares.",
    "routekeeper_route_table_association": "Which table a subnet or a gateway uses.",
    "routekeeper_main_route_table_association": "A VPC's main table. A delete puts the first back.",
    "routekeeper_vpc_endpoint_route_table_association": "A gateway endpoint's route in a table.",
    "routekeeper_vpn_gateway_route_propagation": "A VPN gateway's propagation to a VPC's table.",
    "routekeeper_transit_gateway_route_table": "A transit gateway's route table.",
    "routekeeper_transit_gateway_route": "One static route in a transit gateway's table.",
    "routekeeper_transit_gateway_prefix_list_reference": (
        "A route for each block of a prefix list, in a transit gateway's table."
    ),
    "routekeeper_transit_gateway_route_table_association": (
        "Which table an attachment uses. A change of table drops its traffic for a moment."
    ),
    "routekeeper_transit_gateway_route_table_propagation": (
        "An attachment's propagation to a transit gateway's table."
    ),
}
ATTRIBUTES = {
    # Places
    "vpc_id": "The VPC.",
    "route_table_id": "The VPC route table.",
    "subnet_id": "The subnet that uses the table.",
    "vpn_gateway_id": "The VPN gateway whose routes the table learns.",
    "transit_gateway_route_table_id": "The transit gateway route table.",
    # Destinations
    "destination": "An IPv4 or IPv6 CIDR block, or a prefix list's ID.",
    "destination_cidr_block": "The CIDR block that is routed.",
    "destination_ipv6_cidr_block": "The IPv6 CIDR block that is routed.",
    "destination_prefix_list_id": "The prefix list that is routed.",
    "prefix_list_id": "The prefix list that is routed.",
    # Targets
    "target": "The ID or ARN of a target of any kind.",
    "gateway_id": "An internet gateway or a VPN gateway.",
    "nat_gateway_id": "A NAT gateway.",
    "transit_gateway_id": "The transit gateway.",
    "vpc_peering_connection_id": "A peering connection.",
    "network_interface_id": "A network interface.",
    "instance_id": "An instance with one interface. If unset, the target's instance, or empty.",
    "egress_only_gateway_id": "An egress-only internet gateway, for IPv6.",
    "vpc_endpoint_id": "The VPC endpoint.",
    "carrier_gateway_id": "A carrier gateway, for IPv4.",
    "local_gateway_id": "An Outpost's local gateway.",
    "core_network_arn": "A Cloud WAN core network.",
    "odb_network_arn": "An Oracle Database@AWS network.",
    "transit_gateway_attachment_id": "The transit gateway attachment.",
    "blackhole": "Drop the traffic, in place of an attachment.",
    # Sets and tables
    "routes": "Targets by destination. An entry whose target is null or empty is skipped.",
    "route": (
        "Inline routes, each with `cidr_block`, `ipv6_cidr_block`, `destination_prefix_list_id` or "
        "`destination`, and a target as in `routekeeper_route`. Removing one deletes that route."
    ),
    "propagating_vgws": "The VPN gateways whose routes the table learns.",
    "tags": "The table's tags.",
    "owner": "A name that is unique in its VPC or gateway, to find the table after a crash.",
    "adopt_id": "An existing table to use in place of a new one. A delete leaves it as it was.",
    # Options
    "delete_adopted": "Whether a delete also removes what was there before this resource.",
    "region": "Where it is made. If unset, the provider's region at that time.",
    "on_conflict": '`"adopt"`, the default, refuses an entry that points elsewhere. `"replace"` '
    "takes it over.",
    "replace_existing_association": 'The same as `on_conflict = "replace"`.',
    "timeouts": "Deadlines, in place of the provider's `timeout_seconds`.",
    **{verb: f"The deadline of the {verb}, like `10m`." for verb in ("create", "update", "delete")},
    # Outputs
    "id": "A table's ID, or else what tells this entry from any other.",
    "arn": "The table's ARN.",
    "owner_id": "The account that owns the table.",
    "tags_all": "`tags` and the provider's `default_tags`, without its `ignore_tags`.",
    "default_association_route_table": "Whether new attachments are associated with it.",
    "default_propagation_route_table": "Whether new attachments propagate to it.",
    "state": (
        "`active`, `associated`, `available` or `enabled` once EC2 has accepted it; `blackhole` "
        "if it drops its traffic; `unconfirmed` if it is in doubt, and will be written again."
    ),
    "states": "Each entry's state, by destination or gateway. A plan changes those it will write.",
    "old_routes": "Routes that a change of table left in the old one. The next apply deletes them.",
    "adopted": "Whether it existed before this resource took it on.",
    "origin": "How EC2 says that the route was made.",
    "instance_owner_id": "The account that owns the target's instance, or empty.",
    "association_id": "EC2's ID of the association. It changes with the table.",
    "original_route_table_id": "The main table that a delete puts back.",
    "prefix_list_owner_id": "The account that owns the prefix list.",
    "resource_id": "What is attached, such as a VPC.",
    "resource_type": "The kind of attachment, such as `vpc`.",
    "actual_region": "Where it is. It stays there if the provider's region changes.",
    "account_id": "Its account. Credentials for another are refused.",
    "records": "Routekeeper's own memory of its entries. Do not refer to it.",
    "table_record": "Routekeeper's own memory of the table. Do not refer to it.",
}
