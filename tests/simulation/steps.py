"""The steps of a history, picked by its seed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from tests.simulation.program import (
    HUB_KINDS,
    MAPS,
    ONLY_ON_PULUMI,
    SPOKE,
    SUBNET,
    VPC_KINDS,
    Program,
)
from tests.simulation.world import (
    PULUMI,
    SETTLE_SECONDS,
    engine_of,
)

_ROUNDS = 7
_EARLY = (1, 1, 2, 2, 3, 4, 6, 9)
_WAITS = (1, 30, SETTLE_SECONDS - 3, SETTLE_SECONDS, 2 * SETTLE_SECONDS)
# For each option of a run: its usual chance, and its values.
OPTIONS = {
    "refresh": (0.4, [True]),
    "keep_going": (0.4, [True]),
    "replace": (0.25, [True]),
    "target": (0.1, [True]),
    "unknown": (0.1, ["target", "table"]),
    "lose_notes": (0.12, [True]),
    "deny": (0.12, ["Create", "Replace", "Delete", "Tags", "Associat"]),
    "stop_at": (0.15, [2, 2, 2, 3, 4]),
    "crash_at": (0.1, _EARLY),
    "race_at": (0.08, _EARLY),
    "vanish": (0.1, [True]),
}
_UNFINISHED = (*({"stop_at": n} for n in (2, 3, 4)), {"deny": "Delete"}, {"crash_at": 2})
_TROUBLES = (*OPTIONS, "forecast", "meddle")
_EDITS_OF_SETS = ("add_entry", "drop_entry", "pass_entry", "absorb", "retarget", "repack", "undo")


@dataclass(frozen=True)
class Theme:
    """What a history dwells on. Most corners need a few troubles, and the absence of the rest."""

    kinds: Sequence[str]
    edits: Sequence[str]
    often: Sequence[str] = ()
    sometimes: Sequence[str] = ()

    @classmethod
    def picked(cls, seed):
        random = Random(f"theme {seed}")
        # A VPC and a transit gateway share no slot, so a history has one of them.
        side, whole = (VPC_KINDS, SUBNET) if random.random() < 0.6 else (HUB_KINDS, SPOKE)
        kinds = [kind for kind in side if engine_of(seed) == PULUMI or kind not in ONLY_ON_PULUMI]
        troubles = random.sample(_TROUBLES, len(_TROUBLES))
        theme = cls(
            [*random.sample(kinds, random.choice((1, 2, 3, len(kinds)))), whole],
            random.sample(Program.EDITS, random.choice((3, 6, len(Program.EDITS)))),
            often=troubles[:3],
            sometimes=troubles[3 : random.randint(3, len(troubles))],
        )
        if engine_of(seed) != PULUMI or random.random() > 0.3:
            return theme
        # A pack's corners take several edits of one set, which the themes above seldom make.
        maps = [kind for kind in side if kind in MAPS]
        edits = [*random.sample(_EDITS_OF_SETS, 4), *theme.edits[:2]]
        often = [*theme.often, *["abandon"] * (random.random() < 0.4)]
        return replace(theme, kinds=[*maps * 3, whole], edits=edits, often=often)

    def scale(self, name):
        return 3 if name in self.often else name in self.sometimes or name not in _TROUBLES


def steps_of(seed, theme=None):
    """A first program, then rounds of other people's changes, a run and edits."""
    random, theme, steps = Random(f"steps {seed}"), theme or Theme.picked(seed), []

    def add(name, chance=1, **arguments):
        if random.random() < chance * theme.scale(name):
            seeded = {} if name == "wait" else {"seed": random.randrange(1000)}
            steps.append((name, arguments | seeded))

    def edit(how, chance=1):
        kind = {"kind": random.choice(theme.kinds)} if how == "add" else {}
        add("edit", chance, how=how, **kind)

    for _ in range(random.randint(1, 4)):
        edit("add")
    for number in range(_ROUNDS):
        add("forecast", 0.2 if number else 0.7)
        add("meddle", 0.3)
        add("meddle", 0.2)
        add("wait", 0.4, seconds=random.choice(_WAITS))
        options = {
            name: random.choice(values)
            for name, (chance, values) in OPTIONS.items()
            if random.random() < chance * theme.scale(name)
        }
        destroys = random.random() < (0.3 if "destroy" in theme.often else 0.06)
        add("destroy" if destroys else "up", **options)
        if "abandon" in theme.often and random.random() < 0.4:
            # A run drops a route and stops. A destroy follows, and then the user thinks again.
            edit("drop_entry")
            add("up", **random.choice(_UNFINISHED))
            add("destroy", **random.choice((*_UNFINISHED, {})))
            edit("undo", 0.3)
            add("up", 0.8)
        for chance in (0.8, 0.4, 0.2):
            edit(random.choice(theme.edits), chance)
    return steps
