"""`routekeeper_routes`: some of a table's routes, as a map from destination to target."""

from routekeeper.errors import RoutekeeperError
from routekeeper.model import forms
from routekeeper.model.arguments import Arguments
from routekeeper.model.forms import Declaration
from routekeeper.model.slots import Slot
from routekeeper.model.values import UNKNOWN, is_unset, region
from terraform_routekeeper.provider import Provider, Task
from terraform_routekeeper.resources.base import Resource
from terraform_routekeeper.resources.inline import Inline
from terraform_routekeeper.schema import STRING_MAP, Attribute
from terraform_routekeeper.state import Records, State, load_records

_ROUTES = Inline("routes", forms.ROUTE)


class Routes(Resource):
    def __init__(self) -> None:
        super().__init__(
            {
                "route_table_id": Attribute(use="required"),
                "routes": Attribute(STRING_MAP, "required"),
            }
        )

    def find(self, import_id: str, task: Task) -> State:
        raise RoutekeeperError(
            "routekeeper_routes needs no import. Declare it and apply: it adopts the routes that "
            "exist, and leaves the table's others alone."
        )

    def _declare(self, arguments: Arguments) -> list[Declaration]:
        routes = arguments.optional("routes", dict) or {}
        routes = {key: target for key, target in routes.items() if not is_unset(target)}
        if any(map(is_unset, routes)):
            arguments.complain("routes", "a key is empty. Give a destination, like 10.9.0.0/16")
        items = (_item(key, target) for key, target in routes.items() if not is_unset(key))
        return _ROUTES.declare(arguments, _table_of(arguments), items)

    def _named(self, state: State) -> list[Slot]:
        # Also the entries that are unset: their targets may have been unknown in the plan.
        table = {"route_table_id": state["route_table_id"]}
        named = (
            forms.ROUTE.read(Arguments(table | _item(key, UNKNOWN))) for key in state["routes"]
        )
        return [each.slot for each in named if each.slot]

    def _replaced_by(self, prior: State, proposed: State, provider: Provider) -> list[str]:
        # Another table is an update, so that an unknown ID that turns out the same deletes nothing.
        if _table_of(Arguments(proposed)) == prior["id"]:
            return []
        scope = provider.scope(Arguments(proposed).optional("region", region))
        return [] if scope.region == prior["actual_region"] else ["route_table_id"]

    def _plan_update(self, prior: State, planned: State, provider: Provider) -> State:
        table_id = _table_of(Arguments(planned))
        if any(slot.place != table_id for slot in load_records(prior["records"] or {})):
            # Only the apply can tell whether the old table keeps its routes for now.
            planned = planned | {"records": UNKNOWN}
        return planned | {"id": table_id or UNKNOWN}

    def _show(self, state: State, records: Records) -> State:
        table_id, routes = _table_of(Arguments(state)), {}
        assert table_id
        for destination, target in state["routes"].items():
            if is_unset(target):
                routes[destination] = target
            elif item := _ROUTES.show(table_id, _item(destination, target), records):
                routes[destination] = item["target"]
        return state | {"id": table_id, "routes": routes}


def _table_of(arguments: Arguments) -> str | None:
    return arguments.one_of(forms.ROUTE.places)[1]


def _item(destination: str, target: object) -> State:
    return {"destination": destination, "target": target}
