"""Read the stack's config, and report all its problems before anything is declared."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from ipaddress import IPv4Network
from itertools import combinations

import pulumi

SEGMENTS = PRODUCTION, DEVELOPMENT, SHARED = "production", "development", "shared"
FLAT = "flat"  # the segment of a spoke that is given as a plain block
EGRESS, INSPECTION = "egress", "inspection"  # each is a VPC, and its segment

# Each zone's letter has an eighth of a VPC, so a new zone moves no subnet.
ZONE_LETTERS = tuple("abcdefgh")
MAX_SPOKES = 200


@dataclass(frozen=True)
class VpcPlan:
    """A plan gives one VPC its block and its segment."""

    block: IPv4Network
    segment: str
    has_attachment_subnets: bool = True  # they take the eighth that would be zone h's


@dataclass(frozen=True)
class Settings:
    """The settings hold the stack's config, once it has been checked."""

    supernet: IPv4Network
    vpcs: dict[str, VpcPlan]
    zones: list[str]

    def names_in(self, *segments: str) -> list[str]:
        """Return the names of the VPCs in these segments."""
        return [name for name, plan in self.vpcs.items() if plan.segment in segments]


def read_settings() -> Settings:
    config, problems = pulumi.Config(), []

    def read_block(key: str, given: object) -> IPv4Network | None:
        try:
            return IPv4Network(str(given).strip())
        except ValueError as error:
            problems.append(f"{key}: {error}. Give a block like 10.1.0.0/16.")
            return None

    def read_spoke(key: str, given: object) -> VpcPlan | None:
        if not isinstance(given, dict):
            cidr = read_block(key, given)
            return VpcPlan(cidr, FLAT, has_attachment_subnets=False) if cidr else None
        for unknown in sorted(given.keys() - {"block", "segment", "attachmentSubnets"}):
            problems.append(f"{key}.{unknown}: expected block, segment or attachmentSubnets.")
        if (segment := str(given.get("segment", "")).strip().lower()) not in SEGMENTS:
            problems.append(f"{key}.segment: expected {', '.join(SEGMENTS)}, not {segment!r}.")
        if not isinstance(own_subnets := given.get("attachmentSubnets", True), bool):
            problems.append(f"{key}.attachmentSubnets: expected true or false.")
        cidr = read_block(f"{key}.block", given.get("block", ""))
        return VpcPlan(cidr, segment, bool(own_subnets)) if cidr else None

    # There are no default spokes. A stack's first own spoke would replace them, and so delete
    # their VPCs.
    given = config.get_object("spokes") or {}
    if not given:
        problems.append(
            "spokes: is empty. Run pulumi config set-all --path --plaintext "
            "spokes.apps.block=10.1.0.0/16 --plaintext spokes.apps.segment=production"
        )
    if len(given) > MAX_SPOKES:
        raise pulumi.RunError(f"spokes: the limit is {MAX_SPOKES}. Split them between stacks.")
    supernet = read_block("supernet", config.require("supernet"))
    keys = {name: f"spokes.{name}" for name in given}
    vpcs = {name: plan for name in given if (plan := read_spoke(keys[name], given[name]))}
    for name in given:
        if not re.fullmatch("[a-z0-9][a-z0-9-]{0,39}", name):
            problems.append(f"spokes: rename {name!r} to at most 40 of a-z, 0-9 and inner '-'.")
    for name, key in {EGRESS: "egressBlock", INSPECTION: "inspectionBlock"}.items():
        if (text := config.get(key, "").strip()) and name in given:
            problems.append(f"spokes: rename {name!r}, which is the name of {key}'s VPC.")
        elif text and (cidr := read_block(key, text)):
            keys[name], vpcs[name] = key, VpcPlan(cidr, name)

    problems += _block_problems({keys[name]: plan for name, plan in vpcs.items()}, supernet)
    zones = [str(zone).strip().lower() for zone in config.require_object("zones")]
    letters = (
        ZONE_LETTERS[:-1] if any(p.has_attachment_subnets for p in vpcs.values()) else ZONE_LETTERS
    )
    if not zones or len(set(zones)) < len(zones) or not set(zones) <= set(letters):
        problems.append(f"zones: expected different letters from a to {letters[-1]}, not {zones}.")
    if problems or supernet is None:
        raise pulumi.RunError("\n".join(problems))
    return Settings(supernet, vpcs, sorted(zones))


def _block_problems(plans: dict[str, VpcPlan], supernet: IPv4Network | None) -> Iterator[str]:
    """Name each block that has the wrong size, lies outside the supernet or overlaps another."""
    for key, plan in plans.items():
        # EC2's largest VPC is a /16, and its smallest subnet a /28.
        longest = 22 if plan.has_attachment_subnets else 25
        if not 16 <= plan.block.prefixlen <= longest:
            yield f"{key}: {plan.block} does not fit. Give a /16 to a /{longest}."
        if supernet and (plan.block == supernet or not plan.block.subnet_of(supernet)):
            yield f"{key}: {plan.block} is not inside {supernet}. Widen supernet."
    for one, other in combinations(plans, 2):
        if plans[one].block.overlaps(plans[other].block):
            yield f"{one} and {other} overlap. Move one of them."
