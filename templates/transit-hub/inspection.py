"""Inspect traffic between segments, and to the internet, with AWS Network Firewall."""

from collections.abc import Sequence
from typing import Any

import pulumi
import pulumi_aws as aws
from settings import Settings
from spoke import Spoke

from pulumi_routekeeper import Tier, VpcRouting


def route_inspection(spoke: Spoke, settings: Settings) -> VpcRouting:
    """Declare the inspection VPC's firewall and its routing."""
    child = pulumi.ResourceOptions(parent=spoke)
    # The policy passes everything until you add stateful_rule_group_references.
    policy = aws.networkfirewall.FirewallPolicy(
        spoke.name,
        firewall_policy={
            "stateless_default_actions": ["aws:forward_to_sfe"],
            "stateless_fragment_default_actions": ["aws:forward_to_sfe"],
            # The order cannot be changed later.
            "stateful_engine_options": {"rule_order": "STRICT_ORDER"},
            # By default HOME_NET is this VPC alone, and rules would miss the spokes.
            "policy_variables": {
                "rule_variables": [
                    {"key": "HOME_NET", "ip_set": {"definitions": [str(settings.supernet)]}}
                ]
            },
        },
        opts=child,
    )
    firewall = aws.networkfirewall.Firewall(
        spoke.name,
        firewall_policy_arn=policy.arn,
        vpc_id=spoke.vpc_id,
        subnet_mappings=[{"subnet_id": each} for each in spoke.subnet_ids.values()],
        opts=child,
    )
    endpoints = {zone: _endpoint_in(firewall, each) for zone, each in spoke.subnet_ids.items()}
    return VpcRouting(
        spoke.name,
        vpc_id=spoke.vpc_id,
        isolate_main_table=True,
        packed=True,
        tiers={
            "attachment": Tier(subnets=spoke.attachment_subnet_ids, egress=endpoints),
            "firewall": Tier(subnets=spoke.subnet_ids, egress=spoke.to_hub),
        },
    )


def _endpoint_in(
    firewall: aws.networkfirewall.Firewall, subnet_id: pulumi.Output[str]
) -> pulumi.Output[str]:
    """Return the ID of the firewall's endpoint in a subnet."""

    def by_subnet(zones: Sequence[Any]) -> dict[str, str]:
        # AWS lists the endpoints in no order, so an index would not find a zone's own.
        return {each.subnet_id: each.endpoint_id for zone in zones for each in zone.attachments}

    endpoints = firewall.firewall_statuses[0].sync_states.apply(by_subnet)
    known = pulumi.Output.all(endpoints=endpoints, subnet=subnet_id)
    return known.apply(lambda values: values["endpoints"][values["subnet"]])
