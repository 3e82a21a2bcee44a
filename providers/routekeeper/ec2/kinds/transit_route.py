"""Writes and reads a static route in a transit gateway's table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from routekeeper.ec2.client import Ec2, Json, filters
from routekeeper.ec2.codes import NO_ATTACHMENT, NO_TABLE, Codes
from routekeeper.ec2.kind import Kind, Reading
from routekeeper.ec2.reads import SharedReads
from routekeeper.ec2.tables import Tables
from routekeeper.ec2.tables.transit import about_table
from routekeeper.errors import Ec2Error
from routekeeper.model import values
from routekeeper.model.outcome import Outcome
from routekeeper.model.signatures import Signature
from routekeeper.model.slots import Current, Occupant, Record, Slot
from routekeeper.model.values import BLACKHOLE, IPV4, id_of
from routekeeper.timing.operation import Operation


def _blackhole(value: object) -> str:
    values.flag(value)
    return BLACKHOLE


_ATTACHMENT = "transit_gateway_attachment_id"
REFERENCE = "prefix_list_reference"
TRANSIT_ROUTE = Signature(
    "transit_gateway_route",
    pulumi_type="TransitGatewayRoute",
    pulumi_aws_type="aws:ec2transitgateway/route:Route",
    terraform_type="routekeeper_transit_gateway_route",
    aws_type="aws_ec2_transit_gateway_route",
    import_id="tgw-rtb-1_10.9.0.0/16",
    places={"transit_gateway_route_table_id": id_of("tgw-rtb")},
    keys={IPV4: values.cidr, "prefix_list_id": id_of("pl")},
    # One resource then takes a destination that may turn out to be a block or a prefix list.
    kinds={"prefix_list_id": REFERENCE},
    targets={_ATTACHMENT: id_of("tgw-attach"), BLACKHOLE: _blackhole},
    argument_for=lambda target: BLACKHOLE if target == BLACKHOLE else _ATTACHMENT,
)

_BEING_BUILT = "IncorrectState"
_ADVICE = {_BEING_BUILT: "Wait until the table and the attachment are available, then run again."}
_WRITE = Codes(
    taken="RouteAlreadyExists",
    empty="InvalidRoute.NotFound",
    not_yet=f"{NO_TABLE}|{NO_ATTACHMENT}|{_BEING_BUILT}",
    advice=_ADVICE,
)
_DELETE = Codes(empty=f"InvalidRoute.NotFound|{NO_TABLE}", not_yet=_BEING_BUILT, advice=_ADVICE)
_LEAVING = ("deleting", "deleted")
_PAGE_SIZE = 1000


@dataclass(frozen=True)
class Listing:
    """Holds the routes that a search of a table found."""

    routes: dict[str, Occupant]  # the live static ones, by destination
    propagated: dict[str, Occupant]
    is_cut_off: bool  # EC2 has more routes, but offers no next page


class TransitRoute(Kind):
    """Makes the calls for a static route in a transit gateway's table."""

    signature = TRANSIT_ROUTE

    def __init__(self, ec2: Ec2, tables: Tables) -> None:
        super().__init__(ec2, tables)
        self._reads = SharedReads(partial(self._search, {}))
        self._lost = LostAttachments(ec2)

    def create(self, slot: Slot, target: str, op: Operation) -> Outcome:
        return self._write(
            "CreateTransitGatewayRoute", slot, _route_params(slot, target), _WRITE, op
        )

    def replace(self, slot: Slot, target: str, over: Current, op: Operation) -> Outcome:
        return self._write(
            "ReplaceTransitGatewayRoute", slot, _route_params(slot, target), _WRITE, op
        )

    def delete(self, record: Record, op: Operation) -> Outcome:
        slot = record.slot
        return self._write("DeleteTransitGatewayRoute", slot, _slot_params(slot), _DELETE, op)

    def occupant(self, slot: Slot, op: Operation) -> Occupant | None:
        # Searching for the one route spares up to ten pages.
        listing = self._search({"route-search.exact-match": slot.key}, slot.place, op)
        return listing.routes.get(slot.key) if listing else None

    def read(self, slot: Slot, target: str, since: float, op: Operation) -> Reading:
        listing, began = self._reads.after(slot.place, since, op)
        occupant = listing.routes.get(slot.key) if listing else None
        # A route missing from a cut-off answer would be taken for deleted.
        if listing and listing.is_cut_off and not occupant:
            occupant = self.occupant(slot, op)
        return Reading(self._lost.mark_if_lost(occupant, target, since, op), began)

    def listing(self, table_id: str, expected: Collection[str], op: Operation) -> Listing | None:
        """Read the table's static and propagated routes. Return None if there is no such table.

        If EC2 cuts the answer off, each missing destination in `expected` is searched for alone.
        """
        listing = self._search({}, table_id, op, types=["static", "propagated"])
        if listing and listing.is_cut_off:
            for destination in set(expected) - listing.routes.keys():
                if found := self.occupant(Slot(self.signature.kind, table_id, destination), op):
                    listing.routes[destination] = found
        return listing

    def is_visible(self, table_id: str, op: Operation) -> bool:
        return self._reads.sighting(table_id, op) is not None

    def _search(
        self,
        wanted: dict[str, str],
        table_id: str,
        op: Operation,
        types: Sequence[str] = ("static",),
    ) -> Listing | None:
        """Search the table with the filters `wanted`. Return None if there is no such table."""
        params = {
            "TransitGatewayRouteTableId": table_id,
            "Filters": [{"Name": "type", "Values": list(types)}, *filters(wanted)],
            "MaxResults": _PAGE_SIZE,
        }
        about = about_table(table_id)
        try:
            pages = list(self._ec2.pages("SearchTransitGatewayRoutes", params, about, op))
        except Ec2Error as error:
            if error.code == NO_TABLE:
                return None
            raise
        listing = Listing({}, {}, bool(pages[-1].get("AdditionalRoutesAvailable")))
        for route in (route for page in pages for route in page["Routes"]):
            # The rows of a prefix list belong to its reference.
            if "PrefixListId" not in route and route["State"] not in _LEAVING:
                found = listing.routes if route["Type"] == "static" else listing.propagated
                found[values.as_sent(route["DestinationCidrBlock"])] = _occupant(route)
        return listing


class LostAttachments:
    """Tells a route whose attachment was deleted from one that somebody made a blackhole.

    The two read just alike, so this asks EC2 about the attachment.
    """

    def __init__(self, ec2: Ec2) -> None:
        self._ec2 = ec2
        self._reads = SharedReads(self._is_gone)

    def mark_if_lost(
        self, occupant: Occupant | None, target: str, since: float, op: Operation
    ) -> Occupant | None:
        """Set the occupant's `lost_target` if it is a blackhole and `target` was deleted."""
        if occupant is None or occupant.target != BLACKHOLE or target in ("", BLACKHOLE):
            return occupant
        is_gone, _began = self._reads.after(target, since, op)
        return replace(occupant, lost_target=target) if is_gone else occupant

    def _is_gone(self, attachment_id: str, op: Operation) -> bool:
        params = {"TransitGatewayAttachmentIds": [attachment_id]}
        about = "route's attachment"
        try:
            [page] = self._ec2.pages("DescribeTransitGatewayAttachments", params, about, op)
        except Ec2Error as error:
            if error.code == NO_ATTACHMENT:
                return True
            raise
        return all(each["State"] in _LEAVING for each in page["TransitGatewayAttachments"])


def target_params(target: str) -> Json:
    return {"Blackhole": True} if target == BLACKHOLE else {"TransitGatewayAttachmentId": target}


def _slot_params(slot: Slot) -> Json:
    return {"TransitGatewayRouteTableId": slot.place, "DestinationCidrBlock": slot.key}


def _route_params(slot: Slot, target: str) -> Json:
    return _slot_params(slot) | target_params(target)


def _occupant(route: Json) -> Occupant:
    attachments = route.get("TransitGatewayAttachments")
    target = attachments[0]["TransitGatewayAttachmentId"] if attachments else BLACKHOLE
    return Occupant(target, route["State"])
