"""What a user declares, and the edits that users make."""

from dataclasses import dataclass, replace

from routekeeper.model.forms import PROPAGATING
from routekeeper.model.slots import Slot
from routekeeper.model.tables import TABLE
from tests.simulation.world import ASSOCIATION, MAIN, PROPAGATION, ROUTE, TRANSIT, scenery

KINDS = (TABLE, ROUTE, TRANSIT, ASSOCIATION, MAIN, PROPAGATION)
DESTINATIONS = ("0.0.0.0/0", "10.9.0.0/16", "::/0")
NAMES_PER_KIND = 3


@dataclass(frozen=True)
class Resource:
    name: str
    slot: Slot  # may name a declared table in place of an ID; a table's has its adopt_id, if any
    target: str  # likewise
    take_over: bool = False
    ignore_target: bool = False
    aliases: tuple[str, ...] = ()

    @property
    def kind(self):
        return self.slot.kind

    @property
    def needs(self):
        return {each for each in (self.slot.place, self.target) if each.startswith(TABLE)}

    def with_tables(self, new):
        """With each table that is a key of `new` swapped for its value."""
        place, target = (new.get(each, each) for each in (self.slot.place, self.target))
        if (place, target) == (self.slot.place, self.target):
            return self
        return replace(self, slot=self.slot._replace(place=place), target=target)


def any_slot(kind, tables, random):
    places, keys = {
        TABLE: ([""], [""]),
        ROUTE: (tables, DESTINATIONS),
        TRANSIT: ([scenery().transit_table], DESTINATIONS),
        ASSOCIATION: (scenery().associable, [""]),
        MAIN: ([scenery().vpc], [""]),
        PROPAGATION: (tables, [scenery().vpn_gateway]),
    }[kind]
    return Slot(kind, random.choice(places), random.choice(keys))


def any_target(kind, tables, random):
    targets = {
        TABLE: ["", "tier=a", "tier=b", "team=a,tier=a"],
        ROUTE: scenery().gateways,
        TRANSIT: scenery().transit_targets,
        PROPAGATION: [PROPAGATING],
    }
    return random.choice(targets.get(kind, tables))


class Program:
    EDITS = ("add", "remove", "rename", "rename_with_alias", "reorder", "retarget", "move", "undo")

    def __init__(self, world, kinds):
        self.resources = []
        self._world, self._kinds = world, kinds
        self._previous = []

    def edit(self, how, random):
        """Tell whether the program changed. An edit that a preview would reject is dropped."""
        if not self.resources and how != "undo":
            how = "add"
        edited = getattr(self, f"_{how}")(random)
        names = [each.name for each in edited]
        slots = [each.slot for each in edited if each.slot.place]
        if edited == self.resources or any(len(set(xs)) < len(xs) for xs in (names, slots)):
            return False
        self._previous = self.resources
        # An engine takes a table before what uses it, and no alias that another resource bears.
        self.resources = [
            replace(each, aliases=tuple(alias for alias in each.aliases if alias not in names))
            for each in sorted(edited, key=lambda each: each.kind != TABLE)
        ]
        return True

    def amend(self, name, **changes):
        self.resources = [replace(r, **changes) if r.name == name else r for r in self.resources]

    def without(self, name):
        return [each for each in self.resources if name not in {each.name, *each.needs}]

    def _add(self, random):
        kind = random.choice(self._kinds)
        slot = any_slot(kind, self._tables(), random)
        if kind == TABLE and random.random() < 0.3:
            slot = slot._replace(place=self._world.sandbox.new_table(self._world.vpc))
        added = Resource(
            self._any_name(kind, random),
            slot,
            any_target(kind, self._tables(), random),
            take_over=random.random() < 0.25,
            ignore_target=kind in (ROUTE, TRANSIT) and random.random() < 0.2,
        )
        return [*self.resources, added]

    def _remove(self, random):
        return self.without(random.choice(self.resources).name)

    def _rename(self, random, *, alias=False):
        old = random.choice(self.resources)
        aliases = (old.name, *old.aliases) if alias else ()
        new = replace(old, name=self._any_name(old.kind, random), aliases=aliases)
        return [each.with_tables({old.name: new.name}) for each in self._swap(old, new)]

    def _rename_with_alias(self, random):
        return self._rename(random, alias=True)

    def _reorder(self, random):
        """As in a list named by index: the names of one kind stay put, and the entries move."""
        kind = random.choice(self.resources).kind
        shuffled = random.sample(self.resources, len(self.resources))
        if kind == TABLE:
            return shuffled
        names = (each.name for each in self.resources if each.kind == kind)
        return [replace(r, name=next(names), aliases=()) if r.kind == kind else r for r in shuffled]

    def _retarget(self, random):
        old = random.choice(self.resources)
        return self._swap(old, replace(old, target=any_target(old.kind, self._tables(), random)))

    def _move(self, random):
        old = random.choice(self.resources)
        return self._swap(old, replace(old, slot=any_slot(old.kind, self._tables(), random)))

    def _undo(self, _):
        return self._previous

    def _swap(self, old, new):
        return [new if each is old else each for each in self.resources]

    def _tables(self):
        declared = [each.name for each in self.resources if each.kind == TABLE]
        return declared * 2 + self._world.shared_tables

    def _any_name(self, kind, random):
        return f"{kind}#{random.randrange(NAMES_PER_KIND)}"
