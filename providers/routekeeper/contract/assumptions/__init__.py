"""List the assumptions in the order in which they are tried.

Each one accepts every answer that Routekeeper handles, which may be more than EC2 gives. Each can
be tried alone. One that spoils a shared part of the network comes after all that use it.
"""

from routekeeper.contract.assumption import Assumption
from routekeeper.contract.assumptions import (
    association,
    attachment,
    endpoint,
    local_route,
    propagation,
    reference,
    route,
    table,
    transit_route,
    transit_table,
)

_SUBJECTS = (
    table,
    route,
    local_route,
    association,
    propagation,
    endpoint,
    transit_table,
    transit_route,
    reference,
    attachment,
)
ASSUMPTIONS = tuple(
    each for subject in _SUBJECTS for each in vars(subject).values() if isinstance(each, Assumption)
)

NEVER_TRIED = (
    "quotas and throttling, which take hundreds of calls; gateways shared between accounts; "
    "policy tables and peering attachments; routes that a VPN propagates; and routes to an "
    "instance, a firewall, an egress-only, carrier or local gateway, or a core or ODB network"
)
