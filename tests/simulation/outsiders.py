"""Other people, who change EC2 behind the program's back."""

from botocore.exceptions import ClientError

from tests.simulation.world import (
    ASSOCIATION,
    ENDPOINT,
    MAIN,
    OWNER_TAG,
    PROPAGATION,
    REFERENCE,
    ROUTE,
    TABLE,
    TABLES,
    TRANSIT,
    TRANSIT_ASSOCIATION,
    TRANSIT_PROPAGATION,
    TRANSIT_TABLE,
    scenery,
    targets_for,
)

_FIELDS = {
    "igw": "GatewayId",
    "nat": "NatGatewayId",
    "pcx": "VpcPeeringConnectionId",
    "eni": "NetworkInterfaceId",
}
_TABLE, _ATTACHMENT = "TransitGatewayRouteTableId", "TransitGatewayAttachmentId"


def meddle(world, slot, declared_target, random):
    """Change the slot, often to just what the program declares. Gives the deed, if EC2 took it."""
    targets = _choices(world, slot)
    likely = [declared_target] * 2 if declared_target in targets else []
    return try_to_put(world, slot, random.choice([*targets, *likely, None]))


def try_to_put(world, slot, target):
    try:
        return put(world, slot, target)
    except ClientError:
        return None


def put(world, slot, target):
    """Make the slot hold `target`, or with None empty it."""
    act = world.sandbox.act
    if slot.kind in TABLES and target:
        tag = {"Key": OWNER_TAG if target == "adopt" else "a", "Value": "theirs"}
        act("CreateTags", Resources=[slot.place], Tags=[tag])
        return target
    if slot.kind in (ASSOCIATION, MAIN):
        return _associate(world, slot, target)
    if slot.kind == TRANSIT_ASSOCIATION:
        return _attach(world, slot, target)
    if slot.kind in (ROUTE, TRANSIT, REFERENCE):
        return _route(world, slot, target)
    switch, table = "Enable" if target else "Disable", slot.place
    action, params = {
        TABLE: ("DeleteRouteTable", {"RouteTableId": table}),
        TRANSIT_TABLE: ("DeleteTransitGatewayRouteTable", {_TABLE: table}),
        PROPAGATION: (
            f"{switch}VgwRoutePropagation",
            {"RouteTableId": table, "GatewayId": slot.key},
        ),
        TRANSIT_PROPAGATION: (
            f"{switch}TransitGatewayRouteTablePropagation",
            {_TABLE: table, _ATTACHMENT: slot.key},
        ),
        ENDPOINT: (
            "ModifyVpcEndpoint",
            {"VpcEndpointId": slot.key, f"{'Add' if target else 'Remove'}RouteTableIds": [table]},
        ),
    }[slot.kind]
    act(action, **params)
    return "create" if target else "delete"


def _choices(world, slot):
    truth = world.sandbox.truth
    if slot.kind == ASSOCIATION:
        return truth.tables(scenery().vpc)[1:]
    if slot.kind == TRANSIT_ASSOCIATION:
        return truth.transit_tables(scenery().parents[TRANSIT_TABLE])
    others = {MAIN: world.shared_tables[TABLE], **dict.fromkeys(TABLES, ("retag", "adopt"))}
    return others.get(slot.kind) or targets_for(slot.kind, slot.key)


def _route(world, slot, target):
    truth = world.sandbox.truth
    present = truth.references if slot.kind == REFERENCE else truth.routes
    deed = "delete" if not target else "replace" if slot.key in present(slot.place) else "create"
    verb, params = deed.title(), {"DestinationCidrBlock": slot.key}
    way = {_TABLE: slot.place, "Blackhole": target == "blackhole", _ATTACHMENT: target}
    if slot.kind == TRANSIT:
        world.sandbox.act(f"{verb}TransitGatewayRoute", **params, **way)
    elif slot.kind == REFERENCE:
        action = f"{verb.replace('Replace', 'Modify')}TransitGatewayPrefixListReference"
        world.sandbox.act(action, PrefixListId=slot.key, **way)
    else:
        params |= {_FIELDS[target[:3]]: target} if target else {}
        if slot.key == scenery().vpc_block:
            verb, params = "Replace", params | {"LocalTarget": not target}
        world.sandbox.act(f"{verb}Route", RouteTableId=slot.place, **params)
    return deed


def _attach(world, slot, table):
    present = world.sandbox.truth.transit_table_of(slot.place)
    if present == table:
        return None
    for verb, each in (("Disassociate", present), ("Associate", table)):
        if each:
            pair = {_TABLE: each, _ATTACHMENT: slot.place}
            world.sandbox.act(f"{verb}TransitGatewayRouteTable", **pair)
    return "delete" if not table else "replace" if present else "create"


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
