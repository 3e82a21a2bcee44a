"""A transit gateway route as a slot."""

from functools import partial

from routekeeper.ec2 import codes
from routekeeper.ec2.client import Ec2, Json, filters
from routekeeper.ec2.reads import SharedReads
from routekeeper.ec2.refusals import gone_on, taken_on
from routekeeper.errors import Ec2Error, RoutekeeperError
from routekeeper.model.slots import Details, Look, Occupant, Record, Slot, SlotEmpty
from routekeeper.model.values import BLACKHOLE
from routekeeper.rules.operation import Operation

# IncorrectState: the table or the attachment is still being built.
_NOT_READY_YET = (codes.NO_TABLE, "InvalidTransitGatewayAttachmentID.NotFound", "IncorrectState")
_PAGE_SIZE = 1000


class TransitRoutes:
    always_occupied = False

    def __init__(self, ec2: Ec2) -> None:
        self._ec2 = ec2
        self._reads = SharedReads(partial(self._search, {}))

    def create(self, slot: Slot, target: str, op: Operation) -> Details:
        with taken_on(codes.ROUTE_EXISTS):
            return self._write("CreateTransitGatewayRoute", slot, target, op)

    def replace(self, slot: Slot, target: str, details: Details, op: Operation) -> Details:
        try:
            return self._write("ReplaceTransitGatewayRoute", slot, target, op)
        except Ec2Error as error:
            if error.code == codes.NO_ROUTE:
                raise SlotEmpty from None
            raise

    def delete(self, record: Record, op: Operation) -> None:
        action, slot = "DeleteTransitGatewayRoute", record.slot
        with gone_on(codes.NO_ROUTE, codes.NO_TABLE):
            self._ec2.call(action, _address(slot), op, about=slot, wait_for=["IncorrectState"])

    def occupant(self, slot: Slot, op: Operation) -> Occupant | None:
        # One route, not ten pages of them.
        routes = self._search({"route-search.exact-match": slot.key}, slot.place, op)
        return (routes or {}).get(slot.key)

    def look(self, slot: Slot, target: str, since: float, op: Operation) -> Look:
        routes, began = self._reads.after(slot.place, since, op)
        return Look((routes or {}).get(slot.key), began)

    def table_is_visible(self, slot: Slot, target: str, op: Operation) -> bool:
        times = (0, op.clock.now())
        return any(self._reads.after(slot.place, since, op)[0] is not None for since in times)

    def _write(self, action: str, slot: Slot, target: str, op: Operation) -> Details:
        way = {"Blackhole": True} if target == BLACKHOLE else {"TransitGatewayAttachmentId": target}
        self._ec2.call(action, _address(slot) | way, op, about=slot, wait_for=_NOT_READY_YET)
        return {}

    def _search(
        self, wanted: dict[str, str], table_id: str, op: Operation
    ) -> dict[str, Occupant] | None:
        """The live static routes by destination, or None if there is no such table."""
        params = {
            "TransitGatewayRouteTableId": table_id,
            "Filters": filters({"type": "static"} | wanted),
            "MaxResults": _PAGE_SIZE,
        }
        about = f"transit gateway route table {table_id}"
        try:
            pages = list(self._ec2.pages("SearchTransitGatewayRoutes", params, op, about=about))
        except Ec2Error as error:
            if error.code == codes.NO_TABLE:
                return None
            raise
        # Routes missing from a cut-off answer would be taken for deleted.
        if pages[-1].get("AdditionalRoutesAvailable"):
            raise RoutekeeperError(
                f"EC2 cut off its list of the routes in {table_id} and gave no next page. "
                "State is untouched. Run without a refresh."
            )
        return {
            route["DestinationCidrBlock"]: _occupant(route)
            for page in pages
            for route in page["Routes"]
            if "DestinationCidrBlock" in route and route["State"] not in ("deleting", "deleted")
        }


def _address(slot: Slot) -> Json:
    return {"TransitGatewayRouteTableId": slot.place, "DestinationCidrBlock": slot.key}


def _occupant(route: Json) -> Occupant:
    attachments = route.get("TransitGatewayAttachments")
    target = attachments[0]["TransitGatewayAttachmentId"] if attachments else BLACKHOLE
    return Occupant(target, route["State"])
