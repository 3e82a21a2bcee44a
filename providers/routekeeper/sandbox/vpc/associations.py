"""Answer the actions that associate a VPC table with a subnet, a gateway or a whole VPC."""

from dataclasses import replace

from routekeeper.sandbox.errors import refusal
from routekeeper.sandbox.formats import Json
from routekeeper.sandbox.request import Request
from routekeeper.sandbox.vpc.association import MAIN, Association
from routekeeper.sandbox.vpc.table import Table
from routekeeper.sandbox.vpc.vpcs import Vpcs


class AssociationActions:
    """Each public method answers the action of that name."""

    def __init__(self, vpcs: Vpcs) -> None:
        self._vpcs, self._inventory, self._new_id = vpcs, vpcs.inventory, vpcs.new_id
        self._associations = vpcs.associations

    def associate_route_table(self, request: Request) -> Json:
        table, (id_field, resource_id) = (
            self._vpcs.table_to_write(request),
            _associated_resource(request.params),
        )
        self._require_in_vpc(resource_id, table)
        association = self._associations.now.get(resource_id)
        if association is None:
            association = self._associate(request, id_field, resource_id, table)
        elif association.table_id != table.id or not request.accepts_identical_create():
            raise refusal("Resource.AlreadyAssociated", f"{resource_id} already has a route table")
        return {"AssociationId": association.id, "AssociationState": association.state(request)}

    def replace_route_table_association(self, request: Request) -> Json:
        old, table = self._association(request), self._vpcs.table_to_write(request)
        self._require_in_vpc(old.resource_id, table)
        new = self._associate(request, old.id_field, old.resource_id, table)
        return {"NewAssociationId": new.id, "AssociationState": new.state(request)}

    def disassociate_route_table(self, request: Request) -> Json:
        association = self._association(request)
        if association.id_field == MAIN:
            raise refusal("InvalidParameterValue", "cannot disassociate the main route table")
        self._associations.change(request, association.resource_id, None)
        return {}

    def associate_pool(self, request: Request) -> Json:
        """Associate a table with an address pool. EC2 has no such action."""
        id_field, table = "PublicIpv4Pool", self._vpcs.table_to_write(request)
        return {
            "AssociationId": self._associate(request, id_field, request.params[id_field], table).id
        }

    def fail_association(self, request: Request) -> Json:
        """Leave an association listed as failed, with no effect. EC2 has no such action."""
        _, resource_id = _associated_resource(request.params)
        if resource_id not in self._associations.now:
            raise refusal("InvalidAssociationID.NotFound", f"{resource_id} has no association")
        failed = replace(
            self._associations.now[resource_id], failure=request.params["StatusMessage"]
        )
        self._associations.change(request, resource_id, failed)
        return {}

    def _association(self, request: Request) -> Association:
        self._vpcs.add_main_tables()
        return self._associations.named_by(request)

    def _require_in_vpc(self, resource_id: str, table: Table) -> None:
        self._inventory.require(resource_id)
        vpc_id = (
            self._inventory.find(resource_id).vpc_id
            if resource_id.startswith("subnet-")
            else resource_id
        )
        if vpc_id.startswith("vpc-") and vpc_id != table.vpc_id:
            message = f"{table.id} and {resource_id} belong to different networks"
            raise refusal("InvalidParameterValue", message)

    def _associate(
        self, request: Request, id_field: str, resource_id: str, table: Table
    ) -> Association:
        association = Association(
            self._new_id("rtbassoc"), table.id, id_field, resource_id, request.now
        )
        self._associations.change(request, resource_id, association)
        return association


def _associated_resource(params: Json) -> tuple[str, str]:
    """Return the name and the value of the parameter that gives the subnet or the gateway."""
    id_field = "SubnetId" if params.get("SubnetId") else "GatewayId"
    return id_field, params[id_field]
