"""Answer the actions that tag VPC tables and transit tables."""

from routekeeper.sandbox.formats import Json
from routekeeper.sandbox.request import Request
from routekeeper.sandbox.transit.gateways import Gateways
from routekeeper.sandbox.transit.table import TransitTable
from routekeeper.sandbox.vpc.table import Table
from routekeeper.sandbox.vpc.vpcs import Vpcs


class TagActions:
    """Each public method answers the EC2 action of that name."""

    def __init__(self, vpcs: Vpcs, gateways: Gateways) -> None:
        self._vpcs, self._gateways = vpcs, gateways

    def create_tags(self, request: Request) -> Json:
        for table in self._tables(request):
            for tag in request.params["Tags"]:
                table.set_tag(request, tag["Key"], tag.get("Value", ""))
        return {}

    def delete_tags(self, request: Request) -> Json:
        keys = [tag["Key"] for tag in request.params.get("Tags", ())]
        for table in self._tables(request):
            for key in keys or list(table.tags.now):
                table.set_tag(request, key, None)
        return {}

    def _tables(self, request: Request) -> list[Table | TransitTable]:
        return [
            self._gateways.require_table(request, table_id)
            if table_id.startswith("tgw-")
            else self._vpcs.require_table(request, table_id)
            for table_id in request.params["Resources"]
        ]
