"""Build a transit gateway with two spokes, and call the sandbox without HTTP."""

from types import SimpleNamespace

from botocore.exceptions import ClientError

TABLE, ATTACHMENT = "TransitGatewayRouteTableId", "TransitGatewayAttachmentId"
ASSOCIATE, DISASSOCIATE = (
    "AssociateTransitGatewayRouteTable",
    "DisassociateTransitGatewayRouteTable",
)
ENABLE = "EnableTransitGatewayRouteTablePropagation"
DISABLE = "DisableTransitGatewayRouteTablePropagation"


class Caller:
    """A Caller makes routing calls that meet the weather, without HTTP."""

    def __init__(self, sandbox):
        self._send = sandbox.connect(sandbox).send

    def __call__(self, action, **params):
        return self._send(action, params)

    def error(self, action, **params):
        try:
            self(action, **params)
        except ClientError as error:
            return error.response["Error"]
        return {}

    def code(self, action, **params):
        """Return EC2's error code, or None for success."""
        return self.error(action, **params).get("Code")


def new_hub(sandbox, *, default_tables):
    spokes = [sandbox.network(block) for block in ("10.1", "10.2")]
    gateway = spokes[0].new_transit_gateway(default_tables=default_tables)
    a, b = (spoke.attach(gateway) for spoke in spokes)
    return SimpleNamespace(gateway=gateway, a=a, b=b)


def new_transit_table(sandbox, gateway):
    made = sandbox.act("CreateTransitGatewayRouteTable", TransitGatewayId=gateway)
    return made["TransitGatewayRouteTable"][TABLE]


def pair(table, attachment):
    return {TABLE: table, ATTACHMENT: attachment}


def where(name, *values):
    return {"Filters": [{"Name": name, "Values": list(values)}]}


def changes(sandbox, kind):
    return [(c.place, c.key, c.before, c.after) for c in sandbox.history if c.kind == kind]
