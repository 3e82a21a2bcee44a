"""The tags of both kinds of table. Each public method is the action of that name."""

from routekeeper.sandbox.request import Json, Request
from routekeeper.sandbox.table import Table
from routekeeper.sandbox.transit.gateways import Gateways
from routekeeper.sandbox.transit.table import TransitTable
from routekeeper.sandbox.vpcs import Vpcs


class Tagging:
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
            self._gateways.to_tag(request, table_id)
            if table_id.startswith("tgw-")
            else self._vpcs.to_write(request, table_id)
            for table_id in request.params["Resources"]
        ]
