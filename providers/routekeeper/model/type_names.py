"""Holds the names under which each engine knows a kind of slot or table."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class TypeNames:
    """Names a kind's resource type in each provider. A name is empty where there is no such type.

    Users' state holds these names, so they never change.
    """

    pulumi_type: str  # our class, such as "Route"
    pulumi_aws_type: str = ""  # pulumi-aws's token, such as "aws:ec2/route:Route"
    terraform_type: str = ""  # our type, such as "routekeeper_route"
    aws_type: str = ""  # the Terraform AWS provider's type, such as "aws_route"
    import_id: str = ""  # an example, such as "rtb-1_10.9.0.0/16"
