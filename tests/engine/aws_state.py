"""State as pulumi-aws leaves it. Its plugin is not available offline, so this is written out."""

from pulumi.automation import Deployment

PREFIX = "urn:pulumi:test::test::"
ROOT = f"{PREFIX}pulumi:pulumi:Stack::test-test"

_UNSET_ROUTE_OUTPUTS = [
    *("carrierGatewayId", "coreNetworkArn", "destinationCidrBlock", "destinationIpv6CidrBlock"),
    *("destinationPrefixListId", "egressOnlyGatewayId", "gatewayId", "instanceId"),
    *("instanceOwnerId", "localGatewayId", "natGatewayId", "networkInterfaceId"),
    *("transitGatewayId", "vpcEndpointId", "vpcPeeringConnectionId"),
]
ROUTE = "aws:ec2/route:Route"
TABLE = "aws:ec2/routeTable:RouteTable"
ASSOCIATION = "aws:ec2/routeTableAssociation:RouteTableAssociation"
MAIN = "aws:ec2/mainRouteTableAssociation:MainRouteTableAssociation"
TRANSIT_ROUTE = "aws:ec2transitgateway/route:Route"
_DEFAULT_OUTPUTS = {
    ROUTE: dict.fromkeys(_UNSET_ROUTE_OUTPUTS, "") | {"origin": "CreateRoute", "state": "active"},
    TABLE: {"ownerId": "123456789012", "propagatingVgws": [], "routes": [], "tagsAll": {}},
    ASSOCIATION: {"gatewayId": "", "subnetId": ""},
    MAIN: {},
    TRANSIT_ROUTE: {"blackhole": False, "transitGatewayAttachmentId": ""},
}


class AwsState:
    def __init__(self, major=7):
        self._region = {"region": "us-east-1"} if major == 7 else {}
        provider = f"{PREFIX}pulumi:providers:aws::default_{major}_0_0"
        settings = {"region": "us-east-1", "version": f"{major}.0.0"}
        self._provider = f"{provider}::11111111-1111-1111-1111-111111111111"
        self.resources = [
            {"urn": ROOT, "custom": False, "type": "pulumi:pulumi:Stack"},
            {
                "urn": provider,
                "custom": True,
                "id": self._provider.rpartition("::")[2],
                "type": "pulumi:providers:aws",
                "inputs": settings,
                "outputs": settings,
            },
        ]

    def component(self, type_, name):
        return self._add(type_, name, ROOT, {"custom": False})

    def resource(self, type_, name, id_, inputs, outputs=None, parent=ROOT):
        inputs = inputs | self._region
        fields = {
            "custom": True,
            "id": id_,
            "provider": self._provider,
            "inputs": inputs | {"__defaults": []},
            "outputs": _DEFAULT_OUTPUTS.get(type_, {}) | inputs | {"id": id_} | (outputs or {}),
        }
        return self._add(type_, name, parent, fields)

    def load_into(self, stack):
        empty = stack.automation.export_stack()
        deployment = empty.deployment | {"resources": self.resources}
        stack.automation.import_stack(Deployment(empty.version, deployment))

    def _add(self, type_, name, parent, fields):
        lineage = "" if parent == ROOT else f"{parent.split('::')[2]}$"
        urn = f"{PREFIX}{lineage}{type_}::{name}"
        self.resources.append({"urn": urn, "type": type_, "parent": parent} | fields)
        return urn
