"""Other people, who change EC2 behind the program's back."""

from botocore.exceptions import ClientError

from tests.simulation.world import (
    ASSOCIATION,
    MAIN,
    OWNER_TAG,
    PROPAGATION,
    ROUTE,
    TABLE,
    TRANSIT,
    scenery,
)

_FIELDS = {"igw": "GatewayId", "nat": "NatGatewayId", "pcx": "VpcPeeringConnectionId"}


def meddle(world, slot, declared_target, random):
    """Change the slot, often to just what the program declares. Gives the deed, if EC2 took it."""
    targets = {
        ROUTE: scenery().gateways,
        TRANSIT: scenery().transit_targets,
        PROPAGATION: ["enabled"],
        ASSOCIATION: world.sandbox.truth.tables(scenery().vpc)[1:],
        MAIN: world.shared_tables,
        TABLE: ["retag", "adopt"],
    }[slot.kind]
    likely = [declared_target] * 2 if declared_target in targets else []
    try:
        return put(world, slot, random.choice([*targets, *likely, None]))
    except ClientError:
        return None


def put(world, slot, target):
    """Make the slot hold `target`, or with None empty it."""
    act, truth = world.sandbox.act, world.sandbox.truth
    table = {"RouteTableId": slot.place}
    if slot.kind == TABLE and target:
        tag = {"Key": OWNER_TAG if target == "adopt" else "a", "Value": "theirs"}
        act("CreateTags", Resources=[slot.place], Tags=[tag])
        return target
    if slot.kind in (ASSOCIATION, MAIN):
        return _associate(world, slot, target)
    if slot.kind == TABLE:
        act("DeleteRouteTable", **table)
        return "delete"
    if slot.kind == PROPAGATION:
        act(f"{'Enable' if target else 'Disable'}VgwRoutePropagation", GatewayId=slot.key, **table)
        return "create" if target else "delete"
    deed = (
        "delete" if not target else "replace" if slot.key in truth.routes(slot.place) else "create"
    )
    if slot.kind == ROUTE:
        noun, params = "Route", table | ({_FIELDS[target[:3]]: target} if target else {})
    else:
        noun, params = "TransitGatewayRoute", {"TransitGatewayRouteTableId": slot.place}
        params |= {"Blackhole": target == "blackhole", "TransitGatewayAttachmentId": target}
    act(deed.title() + noun, DestinationCidrBlock=slot.key, **params)
    return deed


def _associate(world, slot, table):
    act, in_vpc = world.sandbox.act, [{"Name": "vpc-id", "Values": [scenery().vpc]}]
    present = [
        {"AssociationId": each["RouteTableAssociationId"]}
        for described in act("DescribeRouteTables", Filters=in_vpc)["RouteTables"]
        for each in described["Associations"]
        if each.get("SubnetId", scenery().vpc) == slot.place
    ]
    if present and table:
        act("ReplaceRouteTableAssociation", RouteTableId=table, **present[0])
        return "replace"
    if present:
        act("DisassociateRouteTable", **present[0])
        return "delete"
    if table:
        act("AssociateRouteTable", RouteTableId=table, SubnetId=slot.place)
    return table and "create"
