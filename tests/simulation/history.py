"""One stack's life: steps that anyone can pick, then fair weather and a last reckoning."""

import dataclasses
from collections import Counter
from contextlib import contextmanager, suppress
from random import Random

from routekeeper.model.settings import Settings
from routekeeper.model.tables import TABLE
from routekeeper.run import Run
from routekeeper.sandbox import Weather
from tests.simulation import outsiders
from tests.simulation.auditor import Auditor
from tests.simulation.chronicle import Chronicle
from tests.simulation.engine import Command
from tests.simulation.obstacles import remove_obstacle
from tests.simulation.program import KINDS, Program, any_slot
from tests.simulation.verdicts import Broken, Crash, Promise
from tests.simulation.world import SETTLE_SECONDS, World

LATENCY_SECONDS = 0.1
_SEEDS = range(1000)
_SELDOM = (False, False, False, True)
_AT_SOME_CALL = (None,) * 16 + (1, 1, 2, 2, 3, 4, 6, 9)
_MISHAPS = {"crash_at": _AT_SOME_CALL, "race_at": (None,) * 24 + _AT_SOME_CALL}

# Each step's weight, and the values of its arguments, mildest first.
STEPS = {
    "edit": (7, {"how": ("add", *Program.EDITS), "seed": _SEEDS}),
    "up": (
        6,
        {
            "refresh": (False, True),
            "keep_going": _SELDOM,
            "replace": (None,) * 8 + ("create first", "delete first"),
            **_MISHAPS,
        },
    ),
    "refresh": (1, _MISHAPS),
    "destroy": (1, _MISHAPS),
    "meddle": (3, {"seed": _SEEDS}),
    "wait": (2, {"seconds": (1, 30, SETTLE_SECONDS - 3, SETTLE_SECONDS, 2 * SETTLE_SECONDS)}),
    "forecast": (1, {"seed": _SEEDS}),
}
_WEATHER = {
    "replica_lag_seconds": [
        *[(0,), (0, 2), (5,), (0, 90), (90,)],
        *[(0, 30, SETTLE_SECONDS), (SETTLE_SECONDS,)],
    ],
    "throttle_chance": [0, 0, 0.2, 0.6],
    "write_bucket": [None, None, (1, 0.5)],
    "lost_reply_chance": [0, 0, 0.2, 0.6],
    "identical_create": ["refused", "accepted"],
    "routes_per_table": [500, 500, 500, 1],
}
# Picked once a history, or a table that had taken writes could turn new again.
_NEW_TABLE_SECONDS = (0, 0, 3, 25)
_TIMEOUT_SECONDS = (Settings().timeout_seconds, 60, 8)


class History:
    def __init__(self, seed, new_run=Run, say=lambda _: None):
        self.script = [f"history = History({seed}, say=print)"]
        self._counts = Counter()
        self._new_run, self._say, self._random = new_run, say, Random(seed)
        self._world = World(seed)
        self.sandbox = self._world.sandbox
        # A history that dwells on a few kinds reaches corners that a broad one passes by.
        self._kinds = self._random.sample(KINDS, self._random.choice((1, 2, 2, 3, len(KINDS))))
        self.program, self._state = Program(self._world, self._kinds), []
        self._facts = Chronicle(self._world)
        self._auditor = Auditor(self._world, self._facts, self._state)
        self.sandbox.weather = Weather(
            latency_seconds=LATENCY_SECONDS,
            new_table_seconds=self._random.choice(_NEW_TABLE_SECONDS),
        )
        self._forecast(seed)
        for _ in range(self._random.randrange(8)):
            self._edit("add", self._random.random())

    @property
    def counts(self):
        faults = {f"fault: {name}": n for name, n in self.sandbox.faults.items()}
        limits = {f"limit: {limit}": n for limit, n in self._auditor.excused.items()}
        return self._counts + Counter(faults | limits | {"calls": len(self.sandbox.calls)})

    def step(self, name, **arguments):
        given = "".join(f", {key}={value!r}" for key, value in arguments.items())
        self.script.append(f"history.step({name!r}{given})")
        self._say(f"\n{name} {arguments}")
        self._counts["steps"] += 1
        with self._explaining():
            getattr(self, f"_{name}")(**arguments)

    def finish(self):
        """Clear the weather. Then `up --refresh` must converge, and a destroy must clean up."""
        self.script.append("history.finish()")
        self._say("\nfinish")
        self._counts["histories"] += 1
        self.sandbox.weather = Weather(latency_seconds=LATENCY_SECONDS)
        self._timeout_seconds = Settings().timeout_seconds
        with self._explaining():
            self._insist(lambda: self._up(refresh=True))
            writes = len(self.sandbox.writes)
            if self._up(refresh=True) or self.sandbox.writes[writes:]:
                raise Broken(Promise.CONVERGES, "a second up --refresh still had work to do")
            self._insist(self._destroy)

    def _edit(self, how, seed):
        self._counts[f"edit: {how}"] += self.program.edit(how, Random(seed))
        # An edit may call for a table that someone made long ago.
        self._facts.note_outsiders()
        for resource in self.program.resources:
            self._say(f"  {resource}")

    def _up(self, refresh=False, keep_going=False, replace=None, **mishaps):
        resources = self.program.resources
        force = self._random.choice(resources).name if replace and resources else None
        with self._command(resources, **mishaps) as command:
            if refresh:
                command.refresh()
            if not command.failures:
                delete_first = replace == "delete first"
                command.up(keep_going=keep_going, force=force, delete_first=delete_first)
            if refresh and not command.failures:
                self._counts["convergences"] += self._auditor.check_converged()
        return command.failures

    def _refresh(self, **mishaps):
        with self._command(self.program.resources, **mishaps) as command:
            command.refresh()

    def _destroy(self, **mishaps):
        with self._command([], **mishaps) as command:
            command.up()
        return command.failures

    def _meddle(self, seed):
        random = Random(seed)
        # Mostly with what is ours, or is about to be.
        slots = [entry.slot for entry in self._state]
        slots += [r.slot for r in self.program.resources if r.kind != TABLE and not r.needs]
        slots += [any_slot(random.choice(self._kinds), self._world.shared_tables, random)]
        self._meddle_with(random.choice(slots), random)

    def _meddle_with(self, slot, random):
        if deed := outsiders.meddle(self._world, slot, random):
            self._say(f"  someone does {deed} to the {slot}")
            self._counts[f"outsider: {deed} {slot.kind}"] += 1
            self._facts.note_outsiders()
        return deed

    def _wait(self, seconds):
        self._world.clock.sleep(seconds)

    def _forecast(self, seed):
        random = Random(seed)
        picked = {name: random.choice(values) for name, values in _WEATHER.items()}
        self.sandbox.weather = dataclasses.replace(self.sandbox.weather, **picked)
        self._timeout_seconds = random.choice(_TIMEOUT_SECONDS)
        self._say(f"  {picked}, timeout {self._timeout_seconds} s")

    @contextmanager
    def _command(self, resources, crash_at=None, race_at=None):
        """Right after call number `race_at`, someone changes the slot that we are working on."""
        run = self._new_run(
            Settings(timeout_seconds=self._timeout_seconds),
            clock=self._world.clock,
            random=Random(self._random.random()),
            connect=self.sandbox.connect,
        )
        calls_before = len(self.sandbox.calls)

        def after_call(call):
            self._say(call)
            self._auditor.check_call(call)
            number, slot = len(self.sandbox.calls) - calls_before, command.task.slot
            if number == race_at and self._meddle_with(slot, self._random):
                self._counts["fault: race"] += 1
                self._auditor.note_race(slot)
            if number == crash_at:
                self._counts["fault: crash"] += 1
                raise Crash

        def watch(task):
            self._say(f"  {task.verb} {task.resource.name}, from {task.entry}")
            self._counts[f"task: {task.verb} {task.resource.kind}"] += 1
            return self._auditor.watch(task)

        self.sandbox.after_call = after_call
        command = Command(run, self._state, resources, watch, self._say)
        self._auditor.begin(command)
        with suppress(Crash):
            yield command
        for task in command.failures:
            self._say(f"  failed: {task.error}")

    def _insist(self, command):
        """Repeat `command` until it succeeds. Only a true obstacle may fail it, and only once."""
        removed = set()
        while failures := command():
            [task] = failures
            obstacle = remove_obstacle(task, self._world, self.program, self._state)
            if not obstacle or (obstacle, task.resource.name, task.slot) in removed:
                raise Broken(Promise.CONVERGES, f"{task.resource.name} failed: {task.error}")
            removed.add((obstacle, task.resource.name, task.slot))
            self._counts[f"obstacle: {obstacle}"] += 1
            self._facts.note_outsiders()

    @contextmanager
    def _explaining(self):
        try:
            yield
        except Exception as error:
            lines = ["from tests.simulation.history import History", *self.script]
            error.add_note("\nTo replay this with a trace, run:\n\n" + "\n".join(lines))
            raise
