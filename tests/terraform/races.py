"""Changes whose delete races their create. `make soak` runs this file's test; CI does not."""

import json

import pytest

from routekeeper.sandbox import Sandbox, Weather
from tests.terraform.workspace import resource


def assert_races_end_right(tofu, sandbox, network, trials):
    renamed, retargeted, shifted = (
        [sandbox.new_table(network.vpc_id) for _ in range(trials)] for _ in range(3)
    )
    peering, gateway = network.peering_id, network.internet_gateway_id
    two = ["10.1.0.0/16", "10.2.0.0/16"]
    # Uneven replies shuffle the race between each delete and its create.
    sandbox.weather = Weather(latency_seconds=0.02, throttle_chance=0.1)

    for name, target, destinations in [("old", peering, two), ("new", gateway, ["::/0", *two])]:
        tofu.apply(
            *(
                resource("route", f"{name}_{t}", route_table_id=t, destination="::/0", target=to)
                for tables, to in [(renamed, peering), (retargeted, target)]
                for t in tables
            ),
            *(
                resource(
                    "route",
                    table,
                    f"destination = {json.dumps(destinations)}[count.index]",
                    count=len(destinations),
                    route_table_id=table,
                    target=peering,
                )
                for table in shifted
            ),
            options=["-refresh=false", "-parallelism=200"],
        )

    routes = sandbox.truth.routes
    assert [routes(table) for table in renamed] == [{"::/0": peering}] * trials
    assert [routes(table) for table in retargeted] == [{"::/0": gateway}] * trials
    assert [routes(table) for table in shifted] == [dict.fromkeys(destinations, peering)] * trials
    assert len(tofu.state) == 5 * trials


@pytest.fixture(params=range(20))
def sandbox(request):
    with Sandbox(seed=request.param) as started:
        yield started


@pytest.mark.both_answers
@pytest.mark.both_engines
def test_a_run_of_its_own_ends_right(tofu, sandbox, network):
    assert_races_end_right(tofu, sandbox, network, trials=1)
