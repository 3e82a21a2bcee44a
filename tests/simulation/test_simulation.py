"""The promises hold, and every fault, check and limit is shown to fire."""

import json
from dataclasses import replace

import pytest

from tests.simulation.limit_counts import FIXED_SEEDS, PINNED, limits_in
from tests.simulation.limits import Limit
from tests.simulation.program import MAP, SPOKE, SUBNET, VPC_KINDS, Program
from tests.simulation.sabotage import SABOTAGES
from tests.simulation.soak import play, soak
from tests.simulation.steps import Theme, steps_of
from tests.simulation.verdicts import Broken
from tests.simulation.world import (
    ASSOCIATION,
    ENDPOINT,
    LINKS,
    PULUMI,
    REFERENCE,
    ROUTE,
    TABLE,
    TABLES,
    TERRAFORM,
    TRANSIT,
    TRANSIT_ASSOCIATION,
    TRANSIT_KINDS,
    engine_of,
)

FAULTS = (
    *("stale read", "throttle", "lost reply", "late write", "foreign reply", "search cut off"),
    *("unseen new table", "unseen new entry", "pending entry", "leaving entry"),
    *("identical create accepted", "identical create refused"),
    "pending table",
)
MISHAPS = (
    *("crashed", "interrupted", "denied", "raced", "targeted", "lost its notes"),
    *("skipped a resource", "tainted a resource", "put an attachment back"),
    *("refreshed apart", "stored a failed resource", "stopped for an old target"),
    "refused a delete without notes",
)
WRITES = ("create", "update", "delete")
PACK_MISHAPS = [f"{how} in mid-{verb}" for how in ("failed", "killed") for verb in WRITES]
HANDOVERS = [
    f"{way}, {order}"
    for way in ("pack to pack", "pack to single", "single to pack")
    for order in ("giver first", "taker first", "giver gone")
]
ABANDONED = "destroyed before its dropped route had gone"
ENTRIES = (ROUTE, TRANSIT, REFERENCE, ASSOCIATION, TRANSIT_ASSOCIATION)
EVENTS = {
    "check": ("converged", "flows watched", "no waiting"),
    "fault": FAULTS,
    "run": MISHAPS,
    "edit": Program.EDITS,
    "pack": (
        *("gained a route", "retargeted a route", "lost a route", "changed table", "renamed"),
        *("turned on with no write", "turned off with no write", "replaced by force", "targeted"),
        *(ABANDONED, *PACK_MISHAPS, *HANDOVERS),
    ),
    "outsider": (
        *(f"{deed} {kind}" for deed in ("create", "replace", "delete") for kind in ENTRIES),
        *(f"{deed} {kind}" for deed in ("create", "delete") for kind in LINKS),
        *(f"{deed} {kind}" for deed in ("retag", "adopt", "delete") for kind in TABLES),
    ),
    "step": [
        f"{engine} {verb} {kind}"
        for engine, own in ((PULUMI, ("pack", "transit pack", "marker")), (TERRAFORM, ()))
        for kind in (*VPC_KINDS, *TRANSIT_KINDS, *own)
        for verb in ("read", *WRITES)
        if (verb, kind) != ("update", "marker")
    ],
}
SUBNETS = Theme([SUBNET], ["move", "rename", "remove"])
ROUTES = Theme([ROUTE], ["add", "remove", "retarget"])
PACKS = Theme([MAP], ["add_entry", "retarget"])
# Where to look for what the first histories may not meet.
HAUNTS = {
    **dict.fromkeys(HANDOVERS, (PULUMI, Theme([MAP], ["pass_entry", "absorb"]))),
    **dict.fromkeys(
        PACK_MISHAPS, (PULUMI, replace(PACKS, often=["meddle", "deny", "crash_at", "destroy"]))
    ),
    "stopped for an old target": (PULUMI, replace(PACKS, often=["target", "forecast"])),
    "pulumi update endpoint": (PULUMI, Theme([ENDPOINT], ["take_over"])),
    "search cut off": (PULUMI, Theme([TRANSIT], ["add"], often=["forecast", "refresh"])),
    "put an attachment back": (PULUMI, Theme([SPOKE], ["move"], often=["vanish"])),
    Limit.LATE_WRITE: (PULUMI, replace(ROUTES, often=["forecast"])),
    Limit.HIDDEN_CHANGE: (PULUMI, replace(ROUTES, often=["forecast", "meddle"])),
    Limit.LOOKALIKE: (PULUMI, replace(ROUTES, often=["crash_at", "meddle"])),
    Limit.HIDDEN_TABLE: (PULUMI, Theme([TABLE], ["add"], often=["crash_at", "forecast"])),
    Limit.MISSING_ROUTE: (PULUMI, replace(SUBNETS, edits=["move"], often=["meddle"])),
    Limit.LEFT_FOR_TABLE: (PULUMI, replace(SUBNETS, often=["stop_at", "deny"])),
    Limit.HALF_DESTROY: (PULUMI, replace(PACKS, often=["abandon"])),
    Limit.WRITTEN_AGAIN: (PULUMI, Theme([MAP], ["rename", "repack"], often=["forecast"])),
    Limit.PUT_BACK: (PULUMI, replace(SUBNETS, often=["meddle"])),
    Limit.RETIRED_TABLE: (TERRAFORM, Theme([SUBNET], ["rename"], often=["forecast"])),
    Limit.ROUTE_FIRST: (TERRAFORM, replace(SUBNETS, edits=["move"])),
    Limit.SECOND_APPLY: (TERRAFORM, replace(SUBNETS, edits=["move"], often=["refresh"])),
}


@pytest.fixture(scope="module")
def fixed_counts():
    """Count the events of the fixed histories, in which every promise must hold."""
    return soak(FIXED_SEEDS)


@pytest.fixture(scope="module")
def counts(fixed_counts):
    """Count the events of those histories, and of any that a search has played since."""
    return fixed_counts.copy()


def histories(engine=None, theme=None):
    """Yield far more than a search needs, so that a change to the product cannot starve it."""
    seeds = (seed for seed in range(2000) if engine in (None, engine_of(seed)))
    return ((seed, steps_of(seed, theme)) for seed in seeds)


def happens(counts, name, *groups):
    """Search for an event. What one search meets on its way spares the next."""
    for seed, steps in histories(*HAUNTS.get(name, ())):
        if any(counts[f"{group}: {name}"] for group in groups):
            return True
        counts.update(play(seed, steps))
    return False


def first_failure(sabotage):
    with sabotage.applied():
        for seed, steps in histories(sabotage.engine, sabotage.theme):
            try:
                play(seed, steps)
            except Broken as error:
                return seed, steps, error
    pytest.fail("No history broke a promise.")


@pytest.mark.parametrize("group", EVENTS)
def test_the_promises_hold_although_everything_happens(counts, group):
    assert [name for name in EVENTS[group] if not happens(counts, name, group)] == []


@pytest.mark.parametrize("limit", Limit)
def test_each_limit_is_met(counts, limit):
    assert happens(counts, limit, f"limit on {PULUMI}", f"limit on {TERRAFORM}")


def test_each_limit_occurs_exactly_as_often_as_is_pinned(fixed_counts):
    """After a change to the product, find out why a count moved. Then see `limit_counts.py`."""
    assert limits_in(fixed_counts) == json.loads(PINNED.read_text())


@pytest.mark.parametrize("sabotage", SABOTAGES.values(), ids=SABOTAGES)
def test_a_missing_rule_is_found_in_a_history_that_passes_with_it(sabotage):
    seed, steps, error = first_failure(sabotage)
    assert error.promise == sabotage.breaks
    assert play(seed, steps)["histories"] == 1


def test_a_failure_is_cut_down_to_a_script_that_replays_it(capsys):
    with SABOTAGES["a route that is still declared is deleted"].applied():
        with pytest.raises(Broken) as caught:
            soak(range(200))
        script = caught.value.__notes__[0].partition("run:\n")[2]
        with pytest.raises(Broken) as replayed:
            exec(script, {})
    assert str(replayed.value) == str(caught.value)
    assert script.count("history.step") < 10
    assert "Call(action=" in capsys.readouterr().out


@pytest.mark.parametrize("seed", range(4))
def test_a_seed_fixes_every_call_and_its_time(seed):
    traces = [], []
    for trace in traces:
        play(seed, steps_of(seed), say=trace.append)
    assert traces[0] == traces[1]
