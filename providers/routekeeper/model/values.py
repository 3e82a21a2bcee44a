"""Parses single values as users type them. A parser returns the canonical form of its value.

A parser raises ValueError for a bad value, with a message that repeats no secret.
"""

import ipaddress
import math
import re
from collections.abc import Callable
from enum import Enum
from functools import cache
from itertools import islice
from typing import Final

from routekeeper.model.secrets import is_secret, quoted, shown


class _Unknown(Enum):
    """Gives UNKNOWN a type of its own."""

    UNKNOWN = "unknown"


# This stands for a value that the engine will only know after the preview or plan.
UNKNOWN: Final = _Unknown.UNKNOWN
BLACKHOLE = "blackhole"
NAT64 = "64:ff9b::/96"

Parser = Callable[[object], str]

_ID = re.compile(r"([a-z]+(?:-[a-z]+)?)-[0-9a-f]{1,32}")
_NETWORK_ARN = re.compile(r"arn:[a-z-]+:(networkmanager|odb):\S+/\S+")
# No ID, CIDR or ARN comes near this, and it keeps a pasted file out of error messages.
_LONGEST_VALUE = 2048

# Each key is the prefix of a target's ID, or an ARN's service. The value is its argument.
TARGET_ARGUMENTS = {
    "igw": "gateway_id",
    "vgw": "gateway_id",
    "nat": "nat_gateway_id",
    "tgw": "transit_gateway_id",
    "pcx": "vpc_peering_connection_id",
    "eni": "network_interface_id",
    "i": "instance_id",
    "eigw": "egress_only_gateway_id",
    "vpce": "vpc_endpoint_id",
    "cagw": "carrier_gateway_id",
    "lgw": "local_gateway_id",
    "networkmanager": "core_network_arn",
    "odb": "odb_network_arn",
}
# These can take traffic that is bound for the VPC itself. An instance stands for its interface.
APPLIANCES = ("eni", "i", "vpce")
IPV4 = "destination_cidr_block"
IPV6 = "destination_ipv6_cidr_block"
PREFIX_LIST = "destination_prefix_list_id"
_REFUSED_PAIRS = {
    (PREFIX_LIST, "vpc_endpoint_id"): (
        "a prefix list cannot be routed to an endpoint. A gateway endpoint writes its own "
        "route: add this table to the endpoint's route_table_ids"
    ),
    (IPV6, "carrier_gateway_id"): "a carrier gateway takes IPv4 only. Use an IPv4 destination",
    (IPV4, "egress_only_gateway_id"): (
        "an egress-only gateway takes IPv6 only. For IPv4, use a NAT gateway"
    ),
}


def is_unset(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"expected text, not a {type(value).__name__}. For a resource, use its id")
    if len(value) > _LONGEST_VALUE:
        length = "too" if is_secret(value) else f"{len(value)} characters"
        raise ValueError(f"is {length} long; the limit is {_LONGEST_VALUE}")
    return value.strip()


def prefix_of(identifier: str) -> str:
    """Return "nat" for "nat-0123abcd", the service for a network's ARN, and otherwise nothing."""
    match = _ID.fullmatch(identifier) or _NETWORK_ARN.fullmatch(identifier)
    return match[1] if match else ""


def id_of(*prefixes: str) -> Parser:
    """Return a parser for an ID that has one of these prefixes."""

    def parse(value: object) -> str:
        identifier = text(value).lower()
        if prefix_of(identifier) not in prefixes:
            expected = " or ".join(f"{prefix}-0123abcd" for prefix in prefixes)
            raise ValueError(f"expected an ID like {expected}, not {quoted(value)}")
        return identifier

    return parse


def cidr(value: object) -> str:
    return _network(text(value))


# ipaddress is most of the cost of reading a route, and a run reads each route many times.
@cache
def _network(typed: str) -> str:
    try:
        interface = ipaddress.ip_interface(typed)
    except ValueError:
        raise ValueError(f"{quoted(typed)} is not a CIDR block like 10.9.0.0/16 or ::/0") from None
    if "%" in typed:
        raise ValueError(f"{quoted(typed)} has a scope, which EC2 does not take. Remove it")
    if "/" not in typed:
        fix = "add /32 or /128" if is_secret(typed) else f"write {interface.network}"
        raise ValueError(f"{quoted(typed)} has no prefix length. For one host, {fix}")
    # EC2 would mask the bits silently, and route far more than a mistyped /32 meant.
    if interface.ip != interface.network.network_address:
        fix = (
            "Give the block's first address"
            if is_secret(typed)
            else f"Did you mean {interface.network}?"
        )
        raise ValueError(f"{quoted(typed)} has host bits set. {fix}")
    return str(interface.network)


def address(value: object) -> str:
    """Parse one IP address, which may be written as a block of one."""
    typed = text(value)
    try:
        [host] = islice(ipaddress.ip_network(typed.partition("%")[0]), 2)
    except ValueError:
        raise ValueError(f"{quoted(typed)} is not one IP address, like 192.168.4.7") from None
    return str(host)


def destination(value: object) -> str:
    """Parse a CIDR block or the ID of a prefix list."""
    if text(value).lower().startswith("pl-"):
        return id_of("pl")(value)
    return cidr(value)


def is_prefix_list(destination: str) -> bool:
    return prefix_of(destination) == "pl"


def is_destination(key: str) -> bool:
    """Tell whether a slot's key is a destination, and not, say, a gateway that propagates."""
    return "/" in key or prefix_of(key) == "pl"


def as_sent(destination: str) -> str:
    """Return the canonical form of a destination from EC2, which may send IPv6 without "::"."""
    if ":" not in destination:
        return destination
    return str(ipaddress.ip_network(destination, strict=False))


def destination_argument(canonical: str) -> str:
    """Return the name of the AWS providers' argument that takes this destination."""
    if canonical.startswith("pl-"):
        return PREFIX_LIST
    return IPV6 if ":" in canonical else IPV4


def target(value: object) -> str:
    """Parse the target of a route in a VPC's table."""
    typed = text(value)
    identifier = typed if typed.startswith("arn:") else typed.lower()
    if identifier == "local":
        raise ValueError(
            "local is what the VPC's own block has by default. Remove this declaration"
        )
    if prefix_of(identifier) == "tgw-attach":
        raise ValueError(
            f"{shown(identifier)} is an attachment. A VPC route takes the gateway itself "
            "(tgw-0123abcd) in transit_gateway_id; a transit gateway route takes "
            "transit_gateway_attachment_id"
        )
    if prefix_of(identifier) not in TARGET_ARGUMENTS:
        raise ValueError(
            f"{quoted(typed)} is not a route target. Give the ID of a gateway, peering connection, "
            "interface, instance or endpoint, or the ARN of a core or ODB network"
        )
    return identifier


def target_argument(canonical: str) -> str:
    """Return the name of the AWS providers' argument that takes this target."""
    return TARGET_ARGUMENTS[prefix_of(canonical)]


def refusal(destination: str, target: str) -> str | None:
    """Return why EC2 would refuse a VPC route with this destination and target, if it would."""
    return _REFUSED_PAIRS.get((destination_argument(destination), target_argument(target)))


def transit_target(value: object) -> str:
    """Parse the target of a transit gateway's route: an attachment, or "blackhole"."""
    return BLACKHOLE if text(value).lower() == BLACKHOLE else id_of("tgw-attach")(value)


def region(value: object) -> str:
    name = text(value).lower()
    if not re.fullmatch(r"[a-z]{2,4}(-[a-z]+)+-\d+", name):
        raise ValueError(f"expected a region like eu-west-1, not {quoted(value)}")
    return name


def role_arn(value: object) -> str:
    arn = text(value)
    if not re.fullmatch(r"arn:[a-z-]+:iam::\d{12}:role/\S+", arn):
        raise ValueError(
            f"expected a role_arn like arn:aws:iam::123456789012:role/x, not {quoted(arn)}"
        )
    return arn


def _either(first: str, second: str) -> Parser:
    def parse(value: object) -> str:
        choice = text(value).lower()
        if choice not in (first, second):
            raise ValueError(f'expected "{first}" or "{second}", not {quoted(value)}')
        return choice

    return parse


on_conflict = _either("adopt", "replace")
on_loss = _either("warn", "fail")


def flag(value: object) -> bool:
    spelled = str(value).strip().lower()
    if spelled not in ("true", "false"):
        raise ValueError(f"expected true or false, not {quoted(value)}")
    return spelled == "true"


def seconds(value: object) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise ValueError(f"expected a number of seconds, 0 or more, not {quoted(value)}")
    return number


_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION_PART = r"(\d+(?:\.\d+)?)(ms|[smhd])"


def duration(value: object) -> float:
    """Return the seconds in a duration as Pulumi and Terraform spell it, such as "1h30m"."""
    typed = text(value).lower()
    if not re.fullmatch(f"(?:{_DURATION_PART})+", typed):
        raise ValueError(f"expected a duration like 90s, 10m or 1h30m, not {quoted(value)}")
    parts = re.findall(_DURATION_PART, typed)
    return sum(float(number) * _UNIT_SECONDS[unit] for number, unit in parts)
