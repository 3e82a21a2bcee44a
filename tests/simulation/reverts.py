"""From any hand-made network, an apply and then its revert leave EC2 as it was."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from routekeeper.sandbox import Weather
from tests.simulation import outsiders
from tests.simulation.chronicle import Chronicle, uses
from tests.simulation.command import Command, Interrupt, Options
from tests.simulation.program import HUB_KINDS, ONLY_ON_PULUMI, SPOKE, SUBNET, VPC_KINDS, Program
from tests.simulation.pulumi_engine import Pulumi
from tests.simulation.terraform_engine import Terraform
from tests.simulation.verdicts import Broken, Promise
from tests.simulation.world import (
    CLIMATE,
    LATENCY_SECONDS,
    PULUMI,
    SETTLE_SECONDS,
    TABLES,
    TRANSIT_ASSOCIATION,
    World,
    engine_of,
    scenery,
)

_WEATHER = {
    "replica_lag_seconds": ((0,), (0, 2), (0, 90), (90,)),
    "lost_reply_chance": (0, 0, 0.1),
    "pending_seconds": (0, 8),
    "disassociating_seconds": (0, 12),
}


def play_revert(seed, say=lambda _: None):
    """Apply a random program to a random hand-made network, revert it, and count what it met."""
    random, world, counts = Random(f"revert {seed}"), World(seed), Counter()
    facts, resources = Chronicle(world), _program(world, seed, random)
    _make_by_hand(world, resources, random)
    world.clock.sleep(SETTLE_SECONDS)
    before = _picture(facts)
    conditions = {name: random.choice(each) for name, each in (CLIMATE | _WEATHER).items()}
    world.sandbox.weather = Weather(latency_seconds=LATENCY_SECONDS, **conditions)
    world.sandbox.after_call = lambda call: say(f"    {call}")

    with TemporaryDirectory() as folder:
        engine = Pulumi() if engine_of(seed) == PULUMI else Terraform(Path(folder), world.clock)

        def run(program, **options):
            world.clock.sleep(random.choice((1, 120, SETTLE_SECONDS)))
            options = Options(random.randrange(1000), refresh=random.random() < 0.5, **options)
            command = Command(world, program, options, 300, counts, say)
            with suppress(Interrupt):
                engine.run(command)
            return command.is_complete

        say("\n".join(map(str, resources)))
        # An apply may fail on a conflict, or be interrupted, and is reverted all the same.
        has_applied = run(resources, stop_at=random.choice((None, None, None, 2, 4)))
        counts["applied" if has_applied else "applied in part"] += 1
        counts["changed EC2"] += _picture(facts) != before
        counts["adopted"] += any(before.get(s) == t for s, t in engine.held().items())
        counts["reverted at once"] += run([])
        if engine.held() and not (world.clock.sleep(SETTLE_SECONDS) or run([])):
            raise Broken(Promise.REVERTS, f"the revert of seed {seed} failed twice")

    world.clock.sleep(SETTLE_SECONDS)
    if changed := sorted(before.items() ^ _picture(facts).items()):
        raise Broken(Promise.REVERTS, f"after the revert of seed {seed}, these differ: {changed}")
    return counts


def _program(world, seed, random):
    has_packs = engine_of(seed) == PULUMI
    side = (*VPC_KINDS, SUBNET, SUBNET) if random.random() < 0.6 else (*HUB_KINDS, SPOKE, SPOKE)
    kinds = [kind for kind in side if has_packs or kind not in ONLY_ON_PULUMI]
    program = Program(world.shared_tables, None, has_packs=has_packs)
    for _ in range(random.randint(1, 5)):
        program.edit("add", random, kind=random.choice(kinds))
    # A shared table that the program does not name by its ID can be adopted, once.
    named = {each.table for each in program.resources}
    free = {kind: [t for t in world.shared_tables[kind] if t not in named] for kind in TABLES}
    return [
        replace(each, adopts=free[each.kind].pop(), tags={random.choice("ab"): "x"})
        if free.get(each.kind) and random.random() < 0.6
        else each
        for each in program.resources
    ]


def _make_by_hand(world, resources, random):
    """Make some of what the program declares, often with the same target, and some other things."""
    adopted = {each.name: each.adopts for each in resources if each.adopts}
    wanted = {slot: t for each in resources for slot, t in each.wants(adopted).items() if t}
    for slot, target in wanted.items():
        if slot.kind in TABLES:
            outsiders.put(world, slot, "retag")
        elif random.random() < 0.6:
            outsiders.try_to_put(world, slot, target)
        elif random.random() < 0.2:
            outsiders.meddle(world, slot, target, random)
    for slot in random.sample(uses(), 2):
        # An attachment that leaves its default table needs a gateway's table to go to.
        if slot not in wanted and slot.kind != TRANSIT_ASSOCIATION:
            outsiders.try_to_put(
                world, slot, random.choice(world.sandbox.truth.tables(scenery().vpc))
            )


def _picture(facts):
    for _ in facts.news():
        pass
    return dict(facts.live)
