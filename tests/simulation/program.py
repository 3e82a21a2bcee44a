"""What the user declares, in terms common to both engines, and how it is edited."""

from dataclasses import dataclass, field, replace
from itertools import count

from tests.simulation.world import (
    ASSOCIATION,
    ENDPOINT,
    MAIN,
    PROPAGATION,
    REFERENCE,
    ROUTE,
    TABLE,
    TABLES,
    TRANSIT,
    TRANSIT_ASSOCIATION,
    TRANSIT_KINDS,
    TRANSIT_PROPAGATION,
    TRANSIT_TABLE,
    Slot,
    entry_slot,
    is_named,
    scenery,
    targets_for,
)

MAP, TRANSIT_MAP = MAPS = "map", "transit map"
VPC_KINDS = (ROUTE, MAP, TABLE, ASSOCIATION, MAIN, PROPAGATION, ENDPOINT)
HUB_KINDS = (*TRANSIT_KINDS, TRANSIT_MAP)
ONLY_ON_PULUMI = (TRANSIT_MAP,)
ROUTES = (ROUTE, TRANSIT, REFERENCE)
# These add a table, a route and an association at once.
SUBNET, SPOKE = "subnet", "spoke"


@dataclass(frozen=True)
class Resource:
    name: str
    kind: str
    table: str  # an ID, or the name of a table in the program; a table gives its own
    entries: dict = field(default_factory=dict)  # targets, by destination or by what is linked
    user: str = ""  # the subnet, attachment or VPC that is associated
    tags: dict = field(default_factory=dict)
    take_over: bool = False
    adopts: str = ""  # a table's adopt_id
    creates_first: bool = False  # Terraform's create_before_destroy
    in_component: bool = False  # on Pulumi, a table and its routes as VpcRouting declares them
    packed: bool = False  # on Pulumi, a map's or such a table's routes in one resource
    parent_kind: str | None = None  # on Pulumi, of the map or the table that declares this child

    @property
    def is_component(self):
        return self.kind in MAPS or (self.kind == TABLE and self.in_component)

    @property
    def is_pack(self):
        return self.packed and self.is_component

    def wants(self, table_ids=None):
        """Targets by slot. Without `table_ids`, the program's tables go by their names."""
        has_id = table_ids is None or not is_named(self.table)
        table = self.table if has_id else table_ids.get(self.table)
        if self.user:
            return {Slot(self.kind, self.user): table}
        if table is None:
            return {}
        own = {Slot(self.kind, table): scenery().parents[self.kind]} if self.kind in TABLES else {}
        return own | {entry_slot(table, key): target for key, target in self.entries.items()}

    def needs(self, other):
        """An association waits for its table's routes, as the manual asks."""
        if other.table != self.table or other.user or other is self:
            return False
        return other.kind in TABLES or bool(self.user)


class Program:
    """Each edit gives a new list of resources, or None if it does not apply."""

    EDITS = (
        *("add", "remove", "rename", "rename_in_state", "shift", "retarget"),
        *("move", "add_entry", "drop_entry", "pass_entry", "retag", "take_over", "undo"),
        *("absorb", "repack"),
    )

    def __init__(self, shared_tables, rename_in_state, *, has_packs):
        self.resources, self._has_packs = [], has_packs
        self._shared_tables, self._move_state = shared_tables, rename_in_state
        self._past, self._numbers = [], count(1)

    def edit(self, how, random, **arguments):
        """Tell whether it changed anything."""
        self._random = random
        edited = getattr(self, f"_{how}")(**arguments)
        if edited is None or edited == self.resources:
            return False
        slots = [slot for resource in edited for slot in resource.wants()]
        if len(slots) > len(set(slots)):
            return False
        if how == "rename_in_state":
            self._past.clear()
        elif how != "undo":
            self._past.append(self.resources)
        self.resources = edited
        return True

    def allow_take_over(self, name):
        self.resources = [
            replace(r, take_over=r.take_over or r.name == name) for r in self.resources
        ]

    def _add(self, kind):
        new = {SUBNET: self._new_subnet, SPOKE: self._new_spoke}.get(kind)
        return [*self.resources, *(new() if new else [self._new(kind)])]

    def _new_subnet(self):
        """A table with a default route, and a subnet that uses it."""
        table, default = self._new(TABLE), {"0.0.0.0/0": self._random.choice(scenery().gateways)}
        kind = self._random.choice((TABLE, ROUTE, MAP))
        routed = [replace(table, entries=default if kind == TABLE else {})]
        if kind != TABLE:
            routed.append(replace(self._new(kind), table=table.name, entries=default))
        return [*routed, replace(self._new(ASSOCIATION), table=table.name)]

    def _new_spoke(self):
        table = self._new(TRANSIT_TABLE)
        ways = (TRANSIT, REFERENCE, TRANSIT_PROPAGATION, *[TRANSIT_MAP] * self._has_packs)
        kinds = self._random.choice(ways), TRANSIT_ASSOCIATION
        return [table, *(replace(self._new(kind), table=table.name) for kind in kinds)]

    def _remove(self):
        """A table's routes go with it. What was associated with it goes too, or moves."""
        if not (gone := self._pick()):
            return None
        rest = [r for r in self.resources if r is not gone]
        heir = self._random.choice([None, *(r.name for r in rest if r.kind == gone.kind in TABLES)])
        return [
            replace(r, table=heir) if r.table == gone.name else r
            for r in rest
            if r.table != gone.name or (r.user and heir)
        ]

    def _rename(self, in_state=False):
        if not (old := self._pick()):
            return None
        name = self._name(old.kind)
        if in_state:
            self._move_state(old.name, name)
        renamed = self._with(old, name=name)
        return [replace(r, table=name) if r.table == old.name else r for r in renamed]

    def _rename_in_state(self):
        return self._rename(in_state=True)

    def _shift(self):
        """One of a counted list goes, and each later one takes the name before its own."""
        if not (gone := self._pick(lambda r: r.kind not in TABLES)):
            return None
        names = iter([r.name for r in self.resources if r.kind == gone.kind])
        rest = (r for r in self.resources if r is not gone)
        return [replace(r, name=next(names)) if r.kind == gone.kind else r for r in rest]

    def _retarget(self):
        if not (old := self._pick(lambda r: r.entries)):
            return None
        key = self._random.choice(list(old.entries))
        target = self._random.choice(targets_for(entry_slot(old.table, key).kind, key))
        return self._with(old, entries=old.entries | {key: target})

    def _move(self):
        """To another table. A subnet sometimes follows its routes."""
        if not (old := self._pick(lambda r: r.kind not in TABLES)):
            return None
        table, follows = self._table(old.kind), self._random.random() < 0.5
        moving = (old, *(r for r in self.resources if follows and r.needs(old)))
        return [replace(r, table=table) if r in moving else r for r in self.resources]

    def _add_entry(self):
        """A single route gets another destination instead."""
        if not (old := self._pick(lambda r: not r.user and r.kind != TRANSIT_TABLE)):
            return None
        kept = old.entries if old.kind in (*MAPS, TABLE) else {}
        return self._with(old, entries=self._entry(old.kind) | kept)

    def _drop_entry(self):
        old = self._pick(lambda r: r.kind in (*MAPS, TABLE) and r.entries)
        return old and self._with(old, entries=dict(list(old.entries.items())[1:]))

    def _pass_entry(self):
        """From a map or a table to a resource of its own, or to another map."""
        if not (old := self._pick(lambda r: r.kind in (*MAPS, TABLE) and r.entries)):
            return None
        (key, target), *rest = old.entries.items()
        kind = entry_slot(old.table, key).kind
        heir = self._map_beside(old) if kind in ROUTES else None
        if old.kind in MAPS and self._random.random() < 0.4:
            kind = old.kind
        others = [r for r in self._with(old, entries=dict(rest)) if r is not heir]
        heir = heir or replace(self._new(kind), table=old.table, entries={})
        return [*others, replace(heir, entries=heir.entries | {key: target})]

    def _absorb(self):
        """A single route joins a map. Its resource goes, or gets another destination."""
        if not (old := self._pick(lambda r: r.kind in ROUTES and self._map_beside(r))):
            return None
        heir = self._map_beside(old)
        grown = self._with(heir, entries=heir.entries | old.entries)
        reused = [replace(old, entries=self._entry(old.kind))] * self._random.randrange(2)
        return [*(r for r in grown if r is not old), *reused]

    def _repack(self):
        old = self._pick(lambda r: self._has_packs and r.is_component)
        return old and self._with(old, packed=not old.packed)

    def _retag(self):
        old = self._pick(lambda r: r.kind in TABLES)
        return old and self._with(old, tags={self._random.choice("ab"): self._random.choice("xy")})

    def _take_over(self):
        old = self._pick()
        return old and self._with(old, take_over=not old.take_over)

    def _undo(self):
        return self._past.pop() if self._past else None

    def _new(self, kind):
        random, name = self._random, self._name(kind)
        table = name if kind in TABLES else self._table(kind)
        user = random.choice(scenery().users.get(kind, [""]))
        sizes = {MAP: 3, TRANSIT_MAP: 3, TABLE: random.randrange(3), TRANSIT_TABLE: 0}
        size = 0 if user else sizes.get(kind, 1)
        entries = {k: v for _ in range(size) for k, v in self._entry(kind).items()}
        styles = {"creates_first": random.random() < 0.3, "in_component": random.random() < 0.4}
        packed = self._has_packs and random.random() < 0.65
        return Resource(name, kind, table, entries, user, packed=packed, **styles)

    def _entry(self, kind):
        if kind in (MAP, TABLE):
            kind = PROPAGATION if kind == TABLE and self._random.random() < 0.25 else ROUTE
        elif kind == TRANSIT_MAP:
            kind = REFERENCE if self._random.random() < 0.25 else TRANSIT
        key = self._random.choice(scenery().keys[kind])
        return {key: self._random.choice(targets_for(kind, key))}

    def _table(self, for_kind):
        kind = TRANSIT_TABLE if for_kind in HUB_KINDS else TABLE
        own = [r.name for r in self.resources if r.kind == kind]
        return self._random.choice(own * 2 + self._shared_tables[kind])

    def _map_beside(self, other):
        return self._pick(lambda r: r.kind in MAPS and r.table == other.table and r is not other)

    def _name(self, kind):
        return f"{kind.replace(' ', '_')}{next(self._numbers)}"

    def _pick(self, fits=lambda _: True):
        return self._random.choice([r for r in self.resources if fits(r)] or [None])

    def _with(self, old, **changes):
        return [replace(r, **changes) if r is old else r for r in self.resources]
