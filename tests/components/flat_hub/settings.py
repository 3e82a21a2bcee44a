"""The stack's config, checked as a whole before anything is declared."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Network
from itertools import combinations

import pulumi

# A subnet's block follows from its zone's letter, so a new zone moves no other.
LETTERS = tuple("abcdefgh")
SUBNET_BITS = 3
# EC2's largest VPC, and the smallest that leaves its subnets a /28.
PREFIX_LENGTHS = range(16, 26)
MOST_SPOKES = 200


@dataclass(frozen=True)
class Settings:
    supernet: IPv4Network
    spokes: dict[str, IPv4Network]
    zones: list[str]


def read_settings() -> Settings:
    config, problems = pulumi.Config(), []

    def block(key: str, given: object) -> IPv4Network | None:
        try:
            return IPv4Network(str(given).strip())
        except ValueError as error:
            problems.append(f"{key}: {error}. Give a block like 10.1.0.0/16.")
            return None

    # No default: the first spoke that a stack set would take its place, and delete its VPCs.
    given = config.get_object("spokes") or {}
    if not given:
        problems.append("spokes: is empty. Run pulumi config set --path spokes.apps 10.1.0.0/16")
    if len(given) > MOST_SPOKES:
        raise pulumi.RunError(f"spokes: the limit is {MOST_SPOKES}. Split them between stacks.")
    supernet = block("supernet", config.require("supernet"))
    spokes = {name: cidr for name in given if (cidr := block(f"spokes.{name}", given[name]))}
    for name, cidr in spokes.items():
        if not re.fullmatch("[a-z0-9-]{1,40}", name):
            problems.append(f"spokes: rename {name!r} to at most 40 of a-z, 0-9 and '-'.")
        if cidr.prefixlen not in PREFIX_LENGTHS:
            problems.append(f"spokes.{name}: {cidr} does not fit. Give a /16 to a /25.")
        if supernet and (cidr == supernet or not cidr.subnet_of(supernet)):
            problems.append(f"spokes.{name}: {cidr} is not inside {supernet}. Widen supernet.")
    for one, other in combinations(spokes, 2):
        if spokes[one].overlaps(spokes[other]):
            problems.append(f"spokes: {one} and {other} overlap. Move one of them.")
    zones = [str(zone).strip().lower() for zone in config.require_object("zones")]
    if not zones or len(set(zones)) < len(zones) or not set(zones) <= set(LETTERS):
        problems.append(f"zones: expected different letters from a to h, not {zones}.")
    if problems or supernet is None:
        raise pulumi.RunError("\n".join(problems))
    return Settings(supernet, spokes, zones)
