"""Defines `routekeeper_routes`."""

from collections.abc import Callable

from routekeeper.ec2.kinds.route import ROUTE
from routekeeper.errors import RoutekeeperError
from routekeeper.model.arguments import Arguments
from routekeeper.model.signatures import Declaration
from routekeeper.model.slots import Slot
from routekeeper.model.tables import SOME_TABLE
from routekeeper.model.values import UNKNOWN, destination, id_of, is_unset
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Declared, Plan, Stored
from routekeeper.timing.operation import Operation
from terraform_routekeeper.resources.base import Resource
from terraform_routekeeper.resources.imports import find_entry
from terraform_routekeeper.resources.inline import InlineEntries
from terraform_routekeeper.resources.outputs import STATES, states
from terraform_routekeeper.schema import STRING_MAP, STRING_SET, Attribute
from terraform_routekeeper.state import State

_ROUTES = InlineEntries("routes", ROUTE)


class Routes(Resource):
    """Manages some of a table's routes, as a map from destination to target."""

    def __init__(self) -> None:
        super().__init__(
            "routekeeper_routes",
            {
                "route_table_id": Attribute(use="required"),
                "routes": Attribute(STRING_MAP, "required"),
                "states": STATES,
                "old_routes": Attribute(STRING_SET, "computed"),
            },
        )

    def find(self, import_id: str, driver: Driver, op: Operation) -> State:
        """Import only the routes that the ID names, since the others may be someone else's."""
        table, _, listed = import_id.partition("_")
        try:
            table_id = id_of("rtb")(table)
            keys = [destination(each) for each in listed.split(",") if not is_unset(each)]
        except ValueError as error:
            raise RoutekeeperError(
                f"{import_id!r} is not an import ID of the form rtb-1_10.9.0.0/16,::/0: {error}."
            ) from None
        driver.tables.inherit(table_id, None, (), op)  # raises if the table is not there
        slots = [Slot(ROUTE.kind, table_id, key) for key in keys]
        routes = {slot.key: find_entry(slot, None, driver, op).target for slot in slots}
        return {"id": table_id, "route_table_id": table_id, "routes": routes}

    def replaced_by(self, prior: State, proposed: State, region: Callable[[], str]) -> list[str]:
        # Another table is an update, so that an unknown ID that turns out the same deletes nothing.
        stays = _table_of(Arguments(proposed)) == prior["id"] or region() == prior["actual_region"]
        return [] if stays else ["route_table_id"]

    def _declare(self, arguments: Arguments, prior: State | None) -> Declared:
        table_id, given = _table_of(arguments), arguments.optional("routes", dict) or {}
        routes = {key: target for key, target in given.items() if not is_unset(target)}
        if any(map(is_unset, routes)):
            arguments.complain("routes", "a key is empty. Give a destination, like 10.9.0.0/16")
        items = (_item(key, target) for key, target in routes.items() if not is_unset(key))
        entries = _ROUTES.declare(arguments, table_id, items)
        # An entry with no target is listed too, since the plan may not have known it to be unset.
        for key in given.keys() - routes:
            item = _item(key, None) | {"route_table_id": table_id or SOME_TABLE}
            if slot := ROUTE.read(Arguments(item)).slot:
                entries.append(Declaration(slot, ""))
        return Declared(entries, place=table_id)

    def _route_targets_in(self, state: State) -> list[object]:
        return [state.get("routes")]

    def _plan_outputs(self, prior: State, planned: State, plan: Plan) -> State:
        table_id = plan.declared.place
        if not table_id or any(slot.place != table_id for slot in plan.removals):
            # Only the apply can tell whether the old table keeps its routes for now.
            planned = planned | {"records": UNKNOWN, "old_routes": UNKNOWN}
        elif prior["old_routes"]:
            planned = planned | {"old_routes": []}  # the map has returned to its old table
        return planned | {"id": table_id or UNKNOWN}

    def _show(self, state: State, stored: Stored) -> State:
        table_id, routes = _table_of(Arguments(state)), {}
        assert table_id
        for key, target in state["routes"].items():
            if is_unset(target):
                routes[key] = target
            elif item := _ROUTES.show(table_id, _item(key, target), stored):
                routes[key] = item["target"]
        return state | {
            "id": table_id,
            "routes": routes,
            "states": states(self.declared(state), stored, table_id),
            "old_routes": sorted(slot.id for slot in stored.records if slot.place != table_id),
        }


def _table_of(arguments: Arguments) -> str | None:
    return arguments.one_of(ROUTE.places)[1]


def _item(key: str, target: object) -> State:
    return {"destination": key, "target": target}
