"""A trace through a component's layout, under mocks and with no EC2."""

import pytest
from pulumi import Output

from pulumi_routekeeper import Tier, Via, VpcRouting
from routekeeper.errors import BadInput
from tests.program.support import mocked


def traced(source, to, **surroundings):
    def program():
        routes = {"192.168.0.0/16": "tgw-1", "s3": Via("pcx-1", destination="pl-1")}
        routing = VpcRouting(
            "net",
            vpc_id=Output.from_input("made_up"),
            internet_gateway_id="igw-1",
            nat_gateway_ids=Output.from_input("nat-1"),
            tiers={
                "public": Tier(subnets={"a": Output.from_input("Public_id")}, egress="internet"),
                "app": Tier(subnets={"a": "subnet-2"}, egress="nat", routes=routes),
                "data": Tier(subnets={"a": "subnet-3"}, egress="none"),
            },
        )
        return routing.trace(source, to, **surroundings)

    return mocked(program).result


def test_a_trace_goes_as_far_as_it_is_told_the_surroundings():
    unaided = traced(("app", "a"), "8.8.8.8")
    aided = traced(
        "subnet-2",
        "8.8.8.8",
        vpc_blocks="10.0.0.0/16",
        prefix_lists={"pl-1": ["52.216.0.0/15"]},
        gateway_subnets={"nat-1": "Public_id"},
    )

    assert (unaided.targets, unaided.end, len(unaided.notes)) == (["nat-1"], "handed on", 3)
    assert (aided.targets, aided.end, len(aided.notes)) == (["nat-1", "igw-1"], "internet", 1)
    assert "1. subnet-2 uses net[app][a]: 0.0.0.0/0 -> nat-1" in str(aided)


@pytest.mark.parametrize(
    ("tier", "to", "targets"),
    [
        ("app", "192.168.4.7", ["tgw-1"]),
        ("app", "52.217.0.1", ["pcx-1"]),
        ("data", "10.0.1.1", ["local"]),
        ("data", "8.8.8.8", []),
    ],
)
def test_the_longest_prefix_wins(tier, to, targets):
    found = traced((tier, "a"), to, vpc_blocks=["10.0.0.0/16"], prefix_lists={"pl-1": "52.0.0.0/8"})

    assert (found.targets, found.is_routed) == (targets, bool(targets))


def test_every_mistake_is_named():
    with pytest.raises(BadInput, match=r"(?s)vpc_blocks: .*source: .* is in no tier.*to: "):
        traced(("app", "z"), "example.com", vpc_blocks=["10.0.0.1/16"])
