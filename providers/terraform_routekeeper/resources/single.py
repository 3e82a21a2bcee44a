"""The resources that are exactly one slot: a route, a transit gateway route, an association."""

from collections.abc import Callable

from routekeeper.ec2.kinds.association import ASSOCIATION, ASSOCIATION_ID
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.arguments import Arguments
from routekeeper.model.forms import Form
from routekeeper.model.values import BLACKHOLE, UNKNOWN
from routekeeper.rules.plan import Declared, Plan, Stored
from routekeeper.rules.resource import Keeper
from routekeeper.timing.doubt import looks
from routekeeper.timing.operation import Operation
from terraform_routekeeper.resources.base import COMPUTED, Resource
from terraform_routekeeper.schema import BOOL, STRING, Attribute
from terraform_routekeeper.state import State


class Single(Resource):
    _import_id = "TABLE_DESTINATION"
    _details: tuple[str, ...] = ()  # those of a record that are outputs

    def __init__(self, form: Form, aws_type: str) -> None:
        self._form = form
        self._outputs = {
            **dict.fromkeys(("state", *self._details), COMPUTED),
            "adopted": Attribute(BOOL, "computed"),
        }
        arguments = {name: Attribute(BOOL if name == BLACKHOLE else STRING) for name in form.names}
        super().__init__(arguments | self._outputs, aws_type)

    def find(self, import_id: str, keeper: Keeper, op: Operation) -> State:
        try:
            given = self._parse_import_id(import_id)
        except ValueError as error:
            raise RoutekeeperError(
                f"{import_id!r} is not an import ID of the form {self._import_id}: {error}."
            ) from None
        named = self._form.read(Arguments(given))
        slot, kind = named.slot, keeper.slots.kinds[self._form.kind]
        assert slot
        for found in looks(lambda since: kind.look(slot, named.target or "", since, op), 0):
            if found and found.points_to(named.target or found.target):
                return self._arguments(self._form.retarget(given, found.target))
        raise RoutekeeperError(
            f"No read showed a static {slot} that matches {import_id!r}. Check the ID and the "
            "region, or declare it without an import: the apply adopts what exists."
        )

    def _parse_import_id(self, import_id: str) -> State:
        table, _, destination = import_id.partition("_")
        [(place, parse_table)] = self._form.places.items()
        table, destination = parse_table(table), values.destination(destination)
        key = values.destination_argument(destination)
        # A transit gateway route has one argument for both IP versions.
        key = key if key in self._form.keys else values.IPV4
        return {place: table, key: self._form.keys[key](destination)}

    def _from_aws(self, source: State) -> State:
        # In aws_route, instance_id is only an output beside the interface.
        return self._arguments(source | {"instance_id": None})

    def _arguments(self, given: State) -> State:
        declaration = self._form.parse(given)
        assert declaration.slot
        return {**declaration.canonical, "id": declaration.slot.id}

    def _declare(self, arguments: Arguments, prior: State | None) -> Declared:
        return Declared([self._form.read(arguments)])

    def replaced_by(self, prior: State, proposed: State, region: Callable[[], str]) -> list[str]:
        if self._form.parse(prior).slot == self._form.parse(proposed).slot:
            return []
        return [*self._form.places, *self._form.keys]

    def _plan_outputs(self, prior: State, planned: State, plan: Plan) -> State:
        before, after = self._form.parse(prior).canonical, self._form.parse(planned).canonical
        respelled = {name: prior[name] for name in after if before.get(name) == after[name]}
        return planned | respelled | dict.fromkeys(() if plan.is_empty else self._outputs, UNKNOWN)

    def _show(self, state: State, stored: Stored) -> State | None:
        if not stored.records:
            return None
        [record] = stored.records.values()
        if record.target != self._form.parse(state).target:
            state = self._form.retarget(state, record.target)
        details = {name: record.details.get(name) for name in self._details}
        outputs = {"id": record.slot.id, "state": record.state, "adopted": record.adopted}
        return state | details | outputs


class Association(Single):
    _import_id = "SUBNET/TABLE or GATEWAY/TABLE"
    _details = (ASSOCIATION_ID,)

    def __init__(self) -> None:
        super().__init__(ASSOCIATION, "aws_route_table_association")

    def _parse_import_id(self, import_id: str) -> State:
        place, _, table = import_id.partition("/")
        place = values.id_of("subnet", "igw", "vgw")(place)
        name = "subnet_id" if values.prefix_of(place) == "subnet" else "gateway_id"
        return {name: place, "route_table_id": values.id_of("rtb")(table)}
