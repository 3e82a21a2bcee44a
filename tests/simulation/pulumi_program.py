"""Does what Routekeeper's resources and components do in a Pulumi program, without an SDK."""

from pulumi_routekeeper.components import stored_routes
from pulumi_routekeeper.plugin import pack_state
from pulumi_routekeeper.plugin.call import Call
from pulumi_routekeeper.plugin.report import Report, describe
from pulumi_routekeeper.plugin.stack_state import MARKERS_DUE, StackState, may_use_old_target
from tests.simulation import pulumi_values as values
from tests.simulation.world import TABLE


class PulumiProgram:
    """Holds one run of the program, which reports to `plugin` and sees `stored` as state."""

    def __init__(self, plugin, stored, store_outputs):
        self._plugin, self._stack, self._store_outputs = plugin, StackState(stored), store_outputs
        self._late_outputs = []
        self._has_failed = False

    def begin(self, components, former_names):
        """Pass on the stack's state, and the records that each component's routes may take."""
        if own_part := self._stack.for_the_provider():
            self._send(Report(stack_state=own_part))
        for each in components:
            all_names, children = [each.name, *former_names[each.name]], values.children_of(each)
            transfer = stored_routes.find_transfer(
                self._stack, each.name, all_names, children, ignores_targets=False
            )
            if transfer:
                self._send(Report(transfers=[transfer]))

    def report(self, unit, inputs, outputs):
        """Report a resource that succeeded, or that the run left out."""
        if outputs["id"] and may_use_old_target(outputs):
            self._has_failed = True
        self._send(Report(registered=[describe(values.urn(unit), inputs, outputs)]))
        if unit.kind == TABLE and outputs.get("adopted"):
            self._send(Report(adopted_tables=[outputs["id"]]))

    def note_failure(self):
        """Note a resource that failed, or that the engine skipped."""
        self._has_failed = True

    def finish_component(self, component, pack_outputs):
        """Register a component's outputs, now or just before the deletes."""
        listed = pack_state.marker_ids(pack_outputs) if pack_outputs else []
        due = stored_routes.markers_due(self._stack, values.component_urn(component), listed)
        outputs = {MARKERS_DUE: due} if due else {}
        if self._stack.markers_due.issuperset(due):
            self._store_outputs(component, outputs)
        else:
            self._late_outputs.append((component, outputs))

    def end(self):
        """Tell whether the program succeeds, so that the engine goes on to its deletes."""
        if self._has_failed:
            return False
        for component, outputs in self._late_outputs:
            self._store_outputs(component, outputs)
        return True

    def _send(self, report):
        self._plugin.read(Call("", "?"), report.to_props())
