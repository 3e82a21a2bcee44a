"""A refresh or destroy takes its config from state, where no one can edit it."""

import json

import pytest

from tests.engine.support import default_route, fails_saying


@pytest.mark.real_engine
def test_config_that_an_earlier_release_took_has_a_way_out(stack, sandbox, network, table):
    stack.up(default_route(table, network.nat_gateway_id))
    stored = stack.automation.export_stack()
    [provider] = (
        r for r in stored.deployment["resources"] if r["type"] == "pulumi:providers:pulumi-python"
    )
    for side in ("inputs", "outputs"):
        provider[side]["aws:forbiddenAccountIds"] = json.dumps(["production"])
    stack.automation.import_stack(stored)

    with fails_saying("aws:forbiddenAccountIds", "--run-program"):
        stack.destroy()
    stack.destroy(run_program=True)

    assert sandbox.truth.routes(table) == {}
