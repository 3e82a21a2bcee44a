"""Read routing through a boto3 client."""

from botocore.exceptions import ClientError

BLOCK = "10.9.0.0/16"
STATIC = [{"Name": "type", "Values": ["static"]}]


def code_of(call, **params):
    """Return EC2's error code, or None for success."""
    try:
        call(**params)
    except ClientError as error:
        return error.response["Error"]["Code"]
    return None


def static_routes(ec2, table):
    [found] = ec2.describe_route_tables(RouteTableIds=[table])["RouteTables"]
    return [route for route in found["Routes"] if route["Origin"] == "CreateRoute"]


def associations(ec2, table):
    [found] = ec2.describe_route_tables(RouteTableIds=[table])["RouteTables"]
    return found["Associations"]


def search(ec2, transit_route, **params):
    table = transit_route["TransitGatewayRouteTableId"]
    params = {"TransitGatewayRouteTableId": table, "Filters": STATIC} | params
    return ec2.search_transit_gateway_routes(**params)


def slot_of(route):
    return {name: route[name] for name in ("RouteTableId", "DestinationCidrBlock")}
