"""Write values in the forms that EC2 uses."""

from ipaddress import ip_network
from typing import Any

from routekeeper.sandbox.errors import refusal

Json = dict[str, Any]


def tag_list(tags: dict[str, str]) -> list[Json]:
    """Return tags as EC2's list of keys and values."""
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def without_host_bits(block: str) -> str:
    """Return a CIDR block as EC2 stores it: 10.0.0.7/24 becomes 10.0.0.0/24."""
    try:
        return str(ip_network(block, strict=False))
    except ValueError:
        raise refusal("InvalidParameterValue", f"'{block}' is not a valid CIDR block") from None
