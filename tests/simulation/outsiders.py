"""Other people, who change routing behind the program's back."""

from botocore.exceptions import ClientError

from routekeeper.model.tables import TABLE
from routekeeper.model.tags import OWNER_TAG
from tests.simulation.program import any_target
from tests.simulation.world import ASSOCIATION, MAIN, PROPAGATION, ROUTE, TRANSIT, scenery

DEEDS = {
    ROUTE: ("create", "retarget", "delete", "advertise"),
    TRANSIT: ("create", "retarget", "delete"),
    ASSOCIATION: ("create", "retarget", "delete"),
    MAIN: ("retarget",),
    PROPAGATION: ("create", "delete"),
    TABLE: ("retag", "adopt", "delete"),
}
_TARGET_FIELDS = {"igw": "GatewayId", "nat": "NatGatewayId", "pcx": "VpcPeeringConnectionId"}


def meddle(world, slot, random):
    """Do something to `slot`, and name the deed; or None, if EC2 refuses it."""
    truth, _ = world.survey()
    deeds = [deed for deed in DEEDS[slot.kind] if (deed == "create") != (slot in truth)]
    if not deeds:
        return None
    deed = random.choice(deeds)
    tables = [each.place for each in truth if each.kind == TABLE]
    try:
        act(world, deed, slot, any_target(slot.kind, tables, random))
    except ClientError:
        return None
    return deed


def act(world, deed, slot, target=None):
    action, params = _calls(world, slot, target or "")[deed]
    world.sandbox.act(action, **params)


def _calls(world, slot, target):
    table = {"RouteTableId": slot.place}
    if slot.kind == ROUTE:
        at = table | {f"Destination{'Ipv6' * (':' in slot.key)}CidrBlock": slot.key}
        route = at | {_TARGET_FIELDS.get(target[:3], ""): target}
        return {
            "create": ("CreateRoute", route),
            "retarget": ("ReplaceRoute", route),
            "delete": ("DeleteRoute", at),
            "advertise": ("LearnRoute", at | {"GatewayId": scenery().vpn_gateway}),
        }
    if slot.kind == TRANSIT:
        at = {"TransitGatewayRouteTableId": slot.place, "DestinationCidrBlock": slot.key}
        route = at | {"TransitGatewayAttachmentId": target, "Blackhole": target == "blackhole"}
        return {
            "create": ("CreateTransitGatewayRoute", route),
            "retarget": ("ReplaceTransitGatewayRoute", route),
            "delete": ("DeleteTransitGatewayRoute", at),
        }
    if slot.kind == PROPAGATION:
        return {
            "create": ("EnableVgwRoutePropagation", table | {"GatewayId": slot.key}),
            "delete": ("DisableVgwRoutePropagation", table | {"GatewayId": slot.key}),
        }
    if slot.kind == TABLE:
        tagged = {"Resources": [slot.place]}
        return {
            "retag": ("CreateTags", tagged | {"Tags": [{"Key": "tier", "Value": "theirs"}]}),
            "adopt": ("CreateTags", tagged | {"Tags": [{"Key": OWNER_TAG, "Value": "theirs"}]}),
            "delete": ("DeleteRouteTable", table),
        }
    user = {"SubnetId" if slot.place.startswith("subnet") else "GatewayId": slot.place}
    by_id = {"AssociationId": world.survey()[1].get(slot)}
    return {
        "create": ("AssociateRouteTable", user | {"RouteTableId": target}),
        "retarget": ("ReplaceRouteTableAssociation", by_id | {"RouteTableId": target}),
        "delete": ("DisassociateRouteTable", by_id),
    }
