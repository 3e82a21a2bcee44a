"""An intent whose answers a test sets by hand."""

from routekeeper.model.tables import TableRecord
from routekeeper.rules.intent import Moves, NotWanted, Progress, TablePlan, Wanted


class FixedIntent:
    """Wants nothing and keeps every table, until a test says otherwise."""

    def __init__(self, *, created_every_table=True):
        self._created_every_table = created_every_table
        self.wanted, self.previous, self.tables, self.moves = {}, {}, {}, {}
        self.stored = {}  # records by slot, and tables by ID
        self.other_tables = TablePlan.STAYS
        self.writes, self.parallelism = {}, 10

    def will_write(self, *slots):
        self.wanted |= dict.fromkeys(slots, Wanted(Progress.WILL_WRITE))

    def plan_table(self, table_id, *, is_leaving=False, known=(), others_may_move=False, **moves):
        """Answer as a Terraform plan does, which may find a table that an earlier run retired."""
        self.other_tables = TablePlan.NOT_IN_STATE
        self.tables |= {table_id: TablePlan.LEAVES} if is_leaving else {}
        users = {name: frozenset(each) for name, each in moves.items()}
        self.moves[table_id] = Moves(**users, known=tuple(known), others_may_move=others_may_move)

    def wants(self, slot):
        return self.wanted.get(slot, NotWanted())

    def previous_record(self, slot):
        return self.previous.get(slot)

    def stored_record(self, slot):
        return getattr(self.previous.get(slot), "record", None) or self.stored.get(slot)

    def stored_table(self, table_id):
        created = TableRecord(table_id, "", {}, "", 0, "") if self._created_every_table else None
        return self.stored.get(table_id, created)

    def table(self, table_id):
        return self.tables.get(table_id, self.other_tables)

    def moves_from(self, table_id):
        return self.moves.get(table_id, Moves())

    def writes_before(self, association, table_id):
        return self.writes.get(table_id, frozenset())

    def steps_at_once(self):
        return self.parallelism
