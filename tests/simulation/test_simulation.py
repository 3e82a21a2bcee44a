from collections import Counter

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from routekeeper.model.slots import Slot
from routekeeper.model.tables import table_slot
from routekeeper.sandbox import Weather
from tests.simulation import sabotage
from tests.simulation.history import History
from tests.simulation.machine import Machine
from tests.simulation.outsiders import DEEDS
from tests.simulation.program import KINDS, Program, Resource
from tests.simulation.soak import STEPS_PER_HISTORY, play, soak, steps_of
from tests.simulation.verdicts import Broken, Limit, Promise
from tests.simulation.world import ROUTE, scenery

SEEDS = range(300)
SEEDED = settings(
    max_examples=120,
    stateful_step_count=STEPS_PER_HISTORY,
    derandomize=True,
    database=None,
    deadline=None,
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)
FAULTS = (
    *("stale read", "throttle", "lost reply", "unseen new table", "crash", "race"),
    *("identical create accepted", "identical create refused"),
)


def test_the_promises_hold_in_histories_that_hypothesis_picks():
    counts = Counter()
    run_state_machine_as_test(lambda: Machine(counts), settings=SEEDED)
    assert counts["histories"] >= SEEDED.max_examples


def test_the_promises_hold_in_seeded_histories_where_everything_happens():
    counts = soak(SEEDS)
    expected = [
        "convergences",
        *(f"fault: {fault}" for fault in FAULTS),
        *(f"edit: {how}" for how in Program.EDITS),
        *(f"outsider: {deed} {kind}" for kind in KINDS for deed in DEEDS[kind]),
        *(f"task: {v} {kind}" for kind in KINDS for v in ("create", "read", "update", "delete")),
    ]
    assert [name for name in expected if not counts[name]] == []


@pytest.mark.parametrize(
    ("new_run", "promise"),
    [
        pytest.param(sabotage.without_the_ledger, Promise.NEVER_AN_OUTAGE, id="no ledger"),
        pytest.param(sabotage.without_the_young_rule, Promise.NEVER_LOST, id="no young rule"),
        pytest.param(sabotage.NeverAdopts, Promise.CONVERGES, id="never adopts"),
        pytest.param(sabotage.AdoptsAnything, Promise.NEVER_SOMEONE_ELSES, id="adopts anything"),
        pytest.param(sabotage.AlwaysTakesOver, Promise.NEVER_SOMEONE_ELSES, id="takes over"),
        pytest.param(sabotage.DeletesBlindly, Promise.NEVER_SOMEONE_ELSES, id="deletes blindly"),
        pytest.param(sabotage.IgnoresYoungDrift, Promise.CONVERGES, id="ignores young drift"),
        pytest.param(sabotage.ReadsBack, Promise.NEVER_WAITS, id="reads back"),
    ],
)
def test_a_broken_rule_is_caught(new_run, promise):
    with pytest.raises(Broken) as caught:
        soak(SEEDS, new_run=new_run)
    assert caught.value.promise == promise


def test_the_state_machine_can_fail_too():
    with pytest.raises(Broken, match=Promise.NEVER_WAITS):
        run_state_machine_as_test(
            lambda: Machine(Counter(), new_run=sabotage.ReadsBack),
            settings=settings(SEEDED, phases=[Phase.generate]),
        )


def test_a_failure_prints_a_script_that_replays_it(capsys):
    with pytest.raises(Broken) as caught:
        soak(SEEDS, new_run=sabotage.without_the_ledger)
    script = caught.value.__notes__[0].partition("import History\n")[2]

    def sabotaged(seed, say):
        return History(seed, sabotage.without_the_ledger, say)

    with pytest.raises(Broken) as replayed:
        exec(script, {"History": sabotaged})
    assert str(replayed.value) == str(caught.value)
    assert "Call(action=" in capsys.readouterr().out


@pytest.mark.parametrize("seed", range(5))
def test_a_seed_fixes_every_call_and_its_time(seed):
    traces = [], []
    for trace in traces:
        play(seed, steps_of(seed), say=trace.append)
    assert traces[0] == traces[1]


def test_a_rename_that_the_engine_never_checks_loses_its_route_until_the_next_up():
    """Too rare for chance to find: the table fails, so the ledger never hears of the new name."""
    history = History(0)
    history.sandbox.weather = Weather(latency_seconds=0.1)
    slot, gateway = Slot(ROUTE, "route_table#0", "0.0.0.0/0"), scenery().gateways[0]

    def declare(tags, route_name):
        table = Resource("route_table#0", table_slot(""), tags)
        history.program.resources = [table, Resource(route_name, slot, gateway)]

    declare("", "old")
    history.step("up")
    declare("tier=a", "new")
    history.sandbox.obstruct("CreateTags", "UnauthorizedOperation", 1)
    history.step("up", keep_going=True)
    assert history.counts[f"limit: {Limit.UNCHECKED}"] == 1
    history.step("wait", seconds=1)
    history.finish()
