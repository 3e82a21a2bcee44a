"""One stack's life: steps that anyone can pick, then fair weather and a last reckoning."""

from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from routekeeper.sandbox import Weather
from tests.simulation import outsiders
from tests.simulation.auditor import Auditor
from tests.simulation.chronicle import Chronicle, uses
from tests.simulation.command import Command, Crash, Interrupt, Options
from tests.simulation.obstacles import remove_obstacle
from tests.simulation.program import Program
from tests.simulation.pulumi_engine import Pulumi
from tests.simulation.terraform_engine import Terraform
from tests.simulation.verdicts import Broken, Promise
from tests.simulation.world import (
    CLIMATE,
    LATENCY_SECONDS,
    PULUMI,
    SETTLE_SECONDS,
    TRANSIT_TABLE,
    WEATHER,
    Slot,
    World,
    engine_of,
)

_WRITES = (
    *("CreateRoute", "ReplaceRoute", "DeleteRoute", "CreateTags", "DeleteRouteTable"),
    *("AssociateRouteTable", "ReplaceRouteTableAssociation", "CreateTransitGatewayRoute"),
    *(f"{verb}TransitGatewayRouteTable" for verb in ("Create", "Delete", "Associate")),
)


class History:
    def __init__(self, seed, say=lambda _: None):
        self._script = [f"history = History({seed}, say=print)"]
        self._counts, self._say, random = Counter(), say, Random(seed)
        self._world, self._folder = World(seed), TemporaryDirectory()
        self._sandbox = self._world.sandbox
        folder, clock = Path(self._folder.name), self._world.clock
        self._engine = Pulumi() if engine_of(seed) == PULUMI else Terraform(folder, clock)
        self._auditor = Auditor(self._world, Chronicle(self._world), self._engine, self._counts)
        tables, has_packs = self._world.shared_tables, engine_of(seed) == PULUMI
        self._program = Program(tables, self._engine.rename, has_packs=has_packs)
        self._climate = Weather(latency_seconds=LATENCY_SECONDS, **_picked(CLIMATE, random))
        self._sandbox.weather, self._timeout_seconds = self._climate, 300

    @property
    def counts(self):
        faults = {f"fault: {name}": n for name, n in self._sandbox.faults.items()}
        return self._counts + Counter(faults | {"calls": len(self._sandbox.calls)})

    def step(self, name, **arguments):
        given = "".join(f", {key}={value!r}" for key, value in arguments.items())
        self._script.append(f"history.step({name!r}{given})")
        self._say(f"\n{name} {arguments}")
        with self._explaining():
            getattr(self, f"_{name}")(**arguments)

    def finish(self):
        """In fair weather it must converge, then have nothing to do, then leave nothing behind."""
        self._script.append("history.finish()")
        self._say("\nfinish")
        self._counts["histories"] += 1
        self._sandbox.weather, self._timeout_seconds = self._climate, 300
        self._wait(max(WEATHER["late_write_seconds"]) + SETTLE_SECONDS)
        with self._explaining(), self._folder:
            self._insist(self._up)
            # A set that has moved deletes its old table's routes one run later.
            if self._engine.held().keys() - self._auditor.declared().keys():
                self._insist(self._up)
            self._wait(1)
            command = self._up(refresh=True)
            if not command.is_complete or any(c.is_write for s in command.steps for c in s.calls):
                raise Broken(Promise.CONVERGES, "a second run still had work to do")
            self._insist(self._destroy)
            if left := self._engine.held():
                raise Broken(Promise.CONVERGES, f"the destroy left {min(left)} in state")

    def _edit(self, how, seed, **arguments):
        self._counts[f"edit: {how}"] += self._program.edit(how, Random(seed), **arguments)
        for resource in self._program.resources:
            self._say(f"  {resource}")

    def _up(self, **options):
        return self._run(self._program.resources, Options(**options))

    def _destroy(self, **options):
        return self._run([], Options(**options))

    def _meddle(self, seed):
        """With what is ours, or is about to be."""
        random, ids = Random(seed), self._engine.table_ids()
        wants = {s: t for each in self._program.resources for s, t in each.wants(ids).items()}
        self._meddle_with({random.choice(uses()): None} | self._engine.held() | wants, random)

    def _meddle_with(self, targets, random):
        slot = random.choice(list(targets))
        if deed := outsiders.meddle(self._world, slot, targets[slot], random):
            self._say(f"  someone does {deed} to {slot}: {self._sandbox.history[-1].after}")
            self._counts[f"outsider: {deed} {slot.kind}"] += 1
        return bool(deed)

    def _wait(self, seconds):
        self._world.clock.sleep(seconds)

    def _forecast(self, seed):
        random = Random(seed)
        self._sandbox.weather = replace(self._climate, **_picked(WEATHER, random))
        self._timeout_seconds = random.choice((300, 60, 8))
        self._say(f"  {self._sandbox.weather}, timeout {self._timeout_seconds} s")

    def _run(self, resources, options):
        sandbox, counts = self._sandbox, self._counts
        command = Command(self._world, resources, options, self._timeout_seconds, counts, self._say)
        calls_before = len(sandbox.calls)

        def after_call(call):
            self._say(f"    {call}")
            step, number = command.steps[-1], len(sandbox.calls) - calls_before
            step.calls.append(call)
            counts["run: denied"] += call.error == "UnauthorizedOperation"
            if number == options.race_at:
                wants = step.resource.wants(self._engine.table_ids()) if step.resource else {}
                if targets := step.had | wants:
                    counts["run: raced"] += self._meddle_with(targets, command.random)
            if options.vanish and call.action.startswith("DisassociateTransit") and step.resource:
                table = Slot(TRANSIT_TABLE, self._engine.table_ids().get(step.resource.table))
                outsiders.try_to_put(self._world, table, None)
            if number == options.crash_at:
                counts["run: crashed"] += 1
                raise Crash

        sandbox.after_call, command.after_step = after_call, self._auditor.after_step
        self._auditor.begin(command)
        denied = [action for action in _WRITES if options.deny and options.deny in action]
        for action in denied:
            sandbox.obstruct(action, "UnauthorizedOperation")
        with suppress(Crash, Interrupt):
            self._engine.run(command)
        for action in denied:
            sandbox.obstruct(action, "", seconds=0)
        self._auditor.end()
        counts["runs"] += 1
        counts["run: targeted"] += options.target
        return command

    def _insist(self, run):
        """Repeat `run` until it succeeds. Only a true obstacle may fail it, and only once."""
        removed = set()
        while True:
            self._wait(SETTLE_SECONDS if removed else 1)
            if not (command := run(refresh=True)).failures:
                return
            step = next(step for step in command.steps if step.error)
            obstacle = remove_obstacle(step, self._world, self._program, self._auditor)
            if not obstacle or (obstacle, step.name, *step.had) in removed:
                raise Broken(Promise.CONVERGES, f"the {step.verb} of {step.name}: {step.error}")
            removed.add((obstacle, step.name, *step.had))
            self._counts[f"obstacle: {obstacle}"] += 1

    @contextmanager
    def _explaining(self):
        try:
            yield
        except (Exception, Broken) as error:
            lines = ["from tests.simulation.history import History", "", *self._script]
            error.add_note("\nTo replay this with a trace, run:\n\n" + "\n".join(lines))
            raise


def _picked(choices, random):
    return {name: random.choice(values) for name, values in choices.items()}
