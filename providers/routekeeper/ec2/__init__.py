"""Everything that speaks to AWS."""

from random import Random

from routekeeper import forms
from routekeeper.ec2.associations import Associations, MainAssociations
from routekeeper.ec2.client import Ec2
from routekeeper.ec2.propagations import Propagations
from routekeeper.ec2.routes import Routes
from routekeeper.ec2.tables import TableCalls
from routekeeper.ec2.transit_routes import TransitRoutes
from routekeeper.slots import Kind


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
