"""What the manual's examples take for granted."""

import re
from types import SimpleNamespace


def site(sandbox, network):
    """The names that hold IDs in a Python example."""
    given = ("vpc_id", "internet_gateway_id", "vpn_gateway_id", "peering_id")
    by_zone = dict.fromkeys(["public", "private", "data"], network.new_subnet)
    by_zone["nat"] = network.new_nat_gateway
    return SimpleNamespace(
        **{f"{name}_{zone}": make() for name, make in by_zone.items() for zone in "ab"},
        **{name: getattr(network, name) for name in given},
        table_id=sandbox.new_table(network.vpc_id),
    )


def program(*examples):
    """Of several (code, names), since one run of the engine costs about as much for all."""

    def run():
        for code, names in examples:
            exec(code, dict(vars(names)))

    return run


def filled(text, ids):
    """With real IDs in place of the manual's short ones, such as nat-01."""
    return re.sub(r"\b[a-z]+-0\w\b", lambda short: ids[short[0]], text)
