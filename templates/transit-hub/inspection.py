"""An AWS Network Firewall, for what passes between segments or to the internet."""

import pulumi
import pulumi_aws as aws
from settings import Settings
from spoke import Spoke

from pulumi_routekeeper import Tier, VpcRouting


def route_inspection(spoke: Spoke, settings: Settings) -> VpcRouting:
    child = pulumi.ResourceOptions(parent=spoke)
    # It passes everything until you add stateful_rule_group_references.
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
    endpoints = {zone: _endpoint(firewall, each) for zone, each in spoke.subnet_ids.items()}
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


def _endpoint(
    firewall: aws.networkfirewall.Firewall, subnet_id: pulumi.Output[str]
) -> pulumi.Output[str]:
    """AWS lists the endpoints in no order."""
    by_subnet = firewall.firewall_statuses[0].sync_states.apply(
        lambda zones: {each.subnet_id: each.endpoint_id for z in zones for each in z.attachments}
    )
    return pulumi.Output.all(by_subnet, subnet_id).apply(lambda known: known[0][known[1]])
