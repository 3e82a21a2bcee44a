"""Three segments and six spokes, on each real engine, with reads 30 s behind and lost replies.

It waits out that lag in real time, so it is part of `make soak`.
"""

import pytest

from pulumi_routekeeper import Segment, TransitGatewayRouting
from routekeeper.sandbox import Weather
from tests.cli.support import Hub, export
from tests.terraform.workspace import resource

SUPERNET = "10.0.0.0/8"
HEARS = {"prod": ["prod", "shared"], "dev": ["dev", "shared"], "shared": ["prod", "dev"]}
BEFORE = {"prod": ["apps", "data"], "dev": ["tests", "beta"], "shared": ["dns", "tools"]}
AFTER = BEFORE | {"prod": ["apps", "data", "beta"], "dev": ["tests"]}
WEATHER = Weather(replica_lag_seconds=(30,), lost_reply_chance=0.2, disassociating_seconds=1)


@pytest.fixture
def hub(sandbox, network):
    spokes = [spoke for members in BEFORE.values() for spoke in members]
    made = Hub(sandbox, network, *spokes, default_tables=True)
    sandbox.weather = WEATHER
    return made


def expected_routes(hub, segments):
    return {
        spoke: {SUPERNET: "blackhole"}
        | {hub.vpcs[s].cidr: hub.attachments[s] for other in HEARS[name] for s in segments[other]}
        for name, members in segments.items()
        for spoke in members
    }


def check(routekeeper, sandbox, hub, state):
    assert hub.routes() == expected_routes(hub, AFTER)
    assert len(sandbox.truth.transit_tables(hub.id)) == 4
    assert sandbox.faults["lost reply"]
    assert sandbox.faults["stale read"]
    sandbox.catch_up()
    assert "No findings. Checked 3 tables" in routekeeper("audit", state).out
    for source, to, status in [("beta", "apps", 0), ("tests", "beta", 1), ("tests", "dns", 0)]:
        routekeeper(
            "trace", "--from", hub.vpcs[source].subnet_id, "--to", hub.host(to), status=status
        )


def assert_nothing_is_left(sandbox, hub):
    truth, default = sandbox.truth, sandbox.truth.default_transit_table(hub.id)
    assert truth.transit_tables(hub.id) == [default]
    assert set(map(truth.transit_table_of, hub.attachments.values())) == {default}


@pytest.mark.both_answers
def test_on_pulumi(routekeeper, stack, sandbox, hub, tmp_path):
    def program(members, **more):
        segments = {
            name: Segment(
                attachments={spoke: hub.attachments[spoke] for spoke in members[name]},
                propagate_from=HEARS[name],
                routes={SUPERNET: "blackhole"},
            )
            for name in members
        }
        return lambda: TransitGatewayRouting(
            "hub", transit_gateway_id=hub.id, segments=segments, **more
        )

    # On the default table, every spoke reaches every other.
    stack.up(program(BEFORE, accepted_losses=dict.fromkeys(BEFORE, "all")))
    assert hub.routes() == expected_routes(hub, BEFORE)
    shown = stack.up(program(AFTER)).stdout
    assert "cannot move an attachment atomically" in shown
    assert f"{hub.vpcs['beta'].cidr} is lost" in shown
    check(routekeeper, sandbox, hub, export(stack, tmp_path / "state.json"))
    stack.destroy()
    assert_nothing_is_left(sandbox, hub)


@pytest.mark.both_engines
def test_on_terraform(routekeeper, tofu, sandbox, hub):
    def blocks(members):
        for name in members:
            table_id = f"${{routekeeper_transit_gateway_route_table.{name}.id}}"
            table = {"transit_gateway_route_table_id": table_id}
            each = table | {"transit_gateway_attachment_id": "${each.value}"}
            heard = {s: hub.attachments[s] for other in HEARS[name] for s in members[other]}
            yield resource("transit_gateway_route_table", name, transit_gateway_id=hub.id)
            yield resource(
                "transit_gateway_route",
                name,
                destination_cidr_block=SUPERNET,
                blackhole=True,
                **table,
            )
            yield resource("transit_gateway_route_table_propagation", name, for_each=heard, **each)
            for spoke in members[name]:
                attachment = {"transit_gateway_attachment_id": hub.attachments[spoke]}
                yield resource(
                    "transit_gateway_route_table_association", spoke, **table | attachment
                )

    tofu.apply(*blocks(BEFORE))
    assert hub.routes() == expected_routes(hub, BEFORE)
    assert "cannot move an attachment atomically" in tofu.apply(*blocks(AFTER))
    check(routekeeper, sandbox, hub, tofu.folder / "terraform.tfstate")
    tofu.destroy()
    assert_nothing_is_left(sandbox, hub)
