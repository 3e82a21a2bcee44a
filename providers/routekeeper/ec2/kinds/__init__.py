"""One file for each kind of slot: its arguments, its calls and its error codes."""

from routekeeper.ec2.kind import Kind
from routekeeper.ec2.kinds.association import Association
from routekeeper.ec2.kinds.main_association import MainAssociation
from routekeeper.ec2.kinds.propagation import Propagation
from routekeeper.ec2.kinds.route import VpcRoute
from routekeeper.ec2.kinds.transit_route import TransitRoute

KINDS: tuple[type[Kind], ...] = (VpcRoute, TransitRoute, Association, MainAssociation, Propagation)
FORMS = {kind.form.kind: kind.form for kind in KINDS}
