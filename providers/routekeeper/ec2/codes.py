"""EC2's error codes: which ones waiting can cure, and what to tell the user."""

THROTTLED = "RequestLimitExceeded"
NO_REPLY = "NoReply"  # ours, for a connection that failed or timed out
# After any of these, the call may or may not have been applied.
OUTCOME_UNKNOWN = frozenset(
    {NO_REPLY, "InternalError", "InternalFailure", "ServiceUnavailable", "Unavailable"}
    | {"500", "502", "503", "504"}  # botocore's code for a reply with no EC2 error in it
)

NO_TABLE = "InvalidRouteTableID.NotFound"
NO_ROUTE = "InvalidRoute.NotFound"
NO_ASSOCIATION = "InvalidAssociationID.NotFound"
ROUTE_EXISTS = "RouteAlreadyExists"

# A target made moments ago may not be visible to the routing service yet.
NEW_TARGET = (
    "InvalidGatewayID.NotFound",
    "InvalidNatGatewayID.NotFound",
    "InvalidTransitGatewayID.NotFound",
    "InvalidVpcPeeringConnectionID.NotFound",
    "InvalidNetworkInterfaceID.NotFound",
    "InvalidInstanceID.NotFound",
    "InvalidEgressOnlyInternetGatewayId.NotFound",
    "InvalidVpcEndpointId.NotFound",
    "InvalidCarrierGatewayID.NotFound",
    "InvalidPrefixListID.NotFound",
    "InvalidParameterException",
)

_QUOTA = "Remove what is unused, or ask AWS to raise the quota."
_CREDENTIALS = "Renew or correct the AWS credentials."
_ADVICE = {
    THROTTLED: "Run again, or raise the timeout.",
    NO_REPLY: "Check the network and the endpoint, then run again.",
    "InvalidTransitGatewayID.NotFound": (
        "Check that this VPC has an available attachment to the gateway, that the route depends "
        "on that attachment, and that a gateway in another account is shared with this one."
    ),
    "Gateway.NotAttached": "Attach the gateway to the table's VPC.",
    "IncorrectState": "Wait until the table and the attachment are available, then run again.",
    "RouteLimitExceeded": _QUOTA,
    "ResourceCountLimitExceeded": _QUOTA,
    "RouteTableLimitExceeded": _QUOTA,
    "TransitGatewayLimitExceeded": _QUOTA,
    "UnauthorizedOperation": "Allow ec2:{action} for these credentials.",
    "AuthFailure": _CREDENTIALS,
    "RequestExpired": _CREDENTIALS,
}


def advice(action: str, code: str) -> str:
    if code in _ADVICE:
        return _ADVICE[code].format(action=action)
    if code.endswith(".NotFound"):
        return "Check the ID, the region and the account."
    if code in OUTCOME_UNKNOWN:
        return "The fault is on AWS's side. Run again."
    return "Correct what EC2 names, then run again."
