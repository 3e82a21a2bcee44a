"""One run of an engine: what was asked for, what goes wrong, and the steps that it took."""

from contextlib import contextmanager
from dataclasses import dataclass, field
from random import Random

from routekeeper.errors import RoutekeeperError
from routekeeper.run import Run
from tests.simulation.program import Resource
from tests.simulation.world import TABLES


class Crash(BaseException):
    """kill -9. Nothing in the product may catch it."""


class Interrupt(BaseException):
    """The engine starts no further step."""


@dataclass
class Options:
    seed: int = 0
    refresh: bool = False
    keep_going: bool = False  # Pulumi's --continue-on-error; Terraform always does
    replace: bool = False  # one resource, by force
    target: bool = False  # one resource, and what it needs
    unknown: str | None = None  # one resource's "target" or "table", in Terraform's plan
    lose_notes: bool = False  # between Terraform's plan and its apply
    deny: str | None = None  # calls whose names hold this word are refused
    stop_at: int | None = None  # before this write step
    crash_at: int | None = None  # between this call's effect and its reply
    race_at: int | None = None  # after this call, someone changes what the step works on
    vanish: bool = False  # someone deletes the table that an attachment is on its way to


@dataclass
class Step:
    """What the engine asks of the provider for one resource."""

    verb: str
    name: str
    resource: Resource | None = None  # as declared, for a create or an update
    had: dict = field(default_factory=dict)  # targets by slot in its state; None if unknown
    began: float = 0
    is_deposed: bool = False
    calls: list = field(default_factory=list)
    error: BaseException | None = None
    is_pack: bool = False
    replaces: dict = field(default_factory=dict)  # as `had`, of the resource that it replaces

    @property
    def owner(self):
        """The resource of the program that it is, or is a child of."""
        return self.name.partition("/")[0]

    @property
    def is_marker(self):
        return self.name.endswith("-written")

    @property
    def went_unanswered(self):
        return any(c.is_write and (c.reply_lost or c.reply_garbled) for c in self.calls)

    def had_table(self, table_id):
        return any(slot.kind in TABLES and slot.place == table_id for slot in self.had)

    def writes_to(self, route):
        named = {route.place, route.key}
        return [c for c in self.calls if c.is_write and named <= set(map(str, c.params.values()))]

    def has_written(self, route):
        """Even what was there already, which the sandbox does not call a change."""
        return any(call.applied for call in self.writes_to(route))


class Command:
    def __init__(self, world, resources, options, timeout_seconds, counts, say):
        self.resources, self.options, self.timeout_seconds = resources, options, timeout_seconds
        self.random, self.counts, self.say = Random(options.seed), counts, say
        self.after_step = lambda _: None
        self.steps = []
        self.is_complete = False  # every step was taken, and succeeded
        self.unseen = set()  # declared slots that the engine showed to nobody
        self.doomed = set()  # the tables that the engine means to destroy
        self.forced = None  # the name of what is replaced by force, on Pulumi
        self._world = world

    @property
    def failures(self):
        return [step for step in self.steps if step.error]

    def new_run(self, *arguments, **options):
        return Run(
            *arguments,
            clock=self._world.clock,
            # Two runs with one seed must not send the same client tokens.
            random=Random(f"{self.options.seed} {self._world.clock.now()}"),
            connect=self._world.sandbox.connect,
            writes_at_once=1,
            **options,
        )

    def pick(self, names):
        return self.random.choice(sorted(names) or [None])

    def walk(self, waits_for):
        """Each node in a random order, once all that it waits for have been given."""
        left = dict(waits_for)
        while left:
            ready = [node for node, first in left.items() if not any(n in left for n in first)]
            node = self.random.choice(ready)
            del left[node]
            yield node

    @contextmanager
    def step(self, verb, name, resource=None, had=None, **details):
        """The product's errors end the step. A crash or an interrupt ends the run."""
        step = Step(verb, name, resource, had or {}, self._world.clock.now(), **details)
        writes = sum(each.verb not in ("plan", "read") for each in (*self.steps, step))
        if writes == self.options.stop_at:
            self.counts["run: interrupted"] += 1
            raise Interrupt
        self.steps.append(step)
        if verb != "plan":
            self.say(f"  {verb} {name}{' (deposed)' * step.is_deposed}")
        try:
            yield step
        except (RoutekeeperError, Crash) as error:
            step.error = error
        if step.error:
            self.say(f"    {name} failed: {step.error!r}")
        self.after_step(step)
        if isinstance(step.error, Crash):
            raise step.error
