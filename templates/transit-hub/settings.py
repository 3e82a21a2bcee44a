"""The stack's config, checked as a whole before anything is declared."""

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
LETTERS = tuple("abcdefgh")
MOST_SPOKES = 200


@dataclass(frozen=True)
class Plan:
    block: IPv4Network
    segment: str
    has_attachment_subnets: bool = True  # they take the eighth of zone h


@dataclass(frozen=True)
class Settings:
    supernet: IPv4Network
    vpcs: dict[str, Plan]
    zones: list[str]

    def names_in(self, *segments: str) -> list[str]:
        return [name for name, plan in self.vpcs.items() if plan.segment in segments]


def read_settings() -> Settings:
    config, problems = pulumi.Config(), []

    def block(key: str, given: object) -> IPv4Network | None:
        try:
            return IPv4Network(str(given).strip())
        except ValueError as error:
            problems.append(f"{key}: {error}. Give a block like 10.1.0.0/16.")
            return None

    def spoke(key: str, given: object) -> Plan | None:
        if not isinstance(given, dict):
            return (cidr := block(key, given)) and Plan(cidr, FLAT, has_attachment_subnets=False)
        for stranger in sorted(given.keys() - {"block", "segment", "attachmentSubnets"}):
            problems.append(f"{key}.{stranger}: expected block, segment or attachmentSubnets.")
        if (segment := str(given.get("segment", "")).strip().lower()) not in SEGMENTS:
            problems.append(f"{key}.segment: expected {', '.join(SEGMENTS)}, not {segment!r}.")
        if not isinstance(own_subnets := given.get("attachmentSubnets", True), bool):
            problems.append(f"{key}.attachmentSubnets: expected true or false.")
        cidr = block(f"{key}.block", given.get("block", ""))
        return cidr and Plan(cidr, segment, bool(own_subnets))

    # No default: the first spoke that a stack set would take its place, and delete its VPCs.
    given = config.get_object("spokes") or {}
    if not given:
        problems.append(
            "spokes: is empty. Run pulumi config set-all --path --plaintext "
            "spokes.apps.block=10.1.0.0/16 --plaintext spokes.apps.segment=production"
        )
    if len(given) > MOST_SPOKES:
        raise pulumi.RunError(f"spokes: the limit is {MOST_SPOKES}. Split them between stacks.")
    supernet = block("supernet", config.require("supernet"))
    keys = {name: f"spokes.{name}" for name in given}
    vpcs = {name: plan for name in given if (plan := spoke(keys[name], given[name]))}
    for name in given:
        if not re.fullmatch("[a-z0-9][a-z0-9-]{0,39}", name):
            problems.append(f"spokes: rename {name!r} to at most 40 of a-z, 0-9 and inner '-'.")
    for name, key in {EGRESS: "egressBlock", INSPECTION: "inspectionBlock"}.items():
        if (text := config.get(key, "").strip()) and name in given:
            problems.append(f"spokes: rename {name!r}, which is the name of {key}'s VPC.")
        elif text and (cidr := block(key, text)):
            keys[name], vpcs[name] = key, Plan(cidr, name)

    problems += _misfits({keys[name]: plan for name, plan in vpcs.items()}, supernet)
    zones = [str(zone).strip().lower() for zone in config.require_object("zones")]
    letters = LETTERS[:-1] if any(p.has_attachment_subnets for p in vpcs.values()) else LETTERS
    if not zones or len(set(zones)) < len(zones) or not set(zones) <= set(letters):
        problems.append(f"zones: expected different letters from a to {letters[-1]}, not {zones}.")
    if problems or supernet is None:
        raise pulumi.RunError("\n".join(problems))
    return Settings(supernet, vpcs, sorted(zones))


def _misfits(plans: dict[str, Plan], supernet: IPv4Network | None) -> Iterator[str]:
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
