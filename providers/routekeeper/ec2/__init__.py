"""Everything that speaks to AWS."""

from random import Random

from routekeeper.ec2.client import Ec2
from routekeeper.ec2.kinds.association import Associations, MainAssociations
from routekeeper.ec2.kinds.propagation import Propagations
from routekeeper.ec2.kinds.route import Routes
from routekeeper.ec2.kinds.table import TableCalls
from routekeeper.ec2.kinds.transit_route import TransitRoutes
from routekeeper.model import forms
from routekeeper.model.slots import Kind


def adapters(ec2: Ec2, random: Random) -> tuple[dict[str, Kind], TableCalls]:
    tables = TableCalls(ec2, random)
    kinds: dict[str, Kind] = {
        forms.ROUTE.kind: Routes(ec2, tables),
        forms.TRANSIT_ROUTE.kind: TransitRoutes(ec2),
        forms.ASSOCIATION.kind: Associations(ec2, tables),
        forms.MAIN_ASSOCIATION.kind: MainAssociations(ec2, tables),
        forms.PROPAGATION.kind: Propagations(ec2, tables),
    }
    return kinds, tables
