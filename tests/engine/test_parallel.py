"""The engine's `--parallel` decides how many resources are written at once."""

from contextlib import suppress
from threading import Barrier, BrokenBarrierError

import pytest

from pulumi_routekeeper import Routes

COUNT = 12


@pytest.mark.real_engine
def test_more_than_four_routes_are_written_at_once(stack, sandbox, network, table):
    routes = {f"10.{100 + n}.0.0/16": network.nat_gateway_id for n in range(COUNT)}
    together = Barrier(COUNT, timeout=20)

    def hold_the_reply(call):
        if call.action == "CreateRoute":
            with suppress(BrokenBarrierError):
                together.wait()

    sandbox.after_call = hold_the_reply
    stack.up(lambda: Routes("out", route_table_id=table, routes=routes), parallel=2 * COUNT)

    assert not together.broken
    assert sandbox.truth.routes(table) == routes
