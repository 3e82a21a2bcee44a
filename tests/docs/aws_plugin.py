"""A stand-in for pulumi-aws's plugin, which cannot be fetched offline.

It imports what the sandbox truly holds. The only change that it makes is to remove a table's tags,
so a run fails if the program differs from EC2 in anything else.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
from google.protobuf.empty_pb2 import Empty
from google.protobuf.json_format import MessageToDict
from pulumi.runtime.proto import plugin_pb2, provider_pb2, provider_pb2_grpc

_TARGETS = {"nat": "natGatewayId", "pcx": "vpcPeeringConnectionId", "igw": "gatewayId"}
_TRANSIT_TABLE, _ATTACHMENT = "transitGatewayRouteTableId", "transitGatewayAttachmentId"


@contextmanager
def attached(stack, sandbox):
    server = grpc.server(ThreadPoolExecutor(1))
    provider_pb2_grpc.add_ResourceProviderServicer_to_server(_Plugin(sandbox), server)
    port = server.add_insecure_port("127.0.0.1:0")
    stack.automation.workspace.env_vars["PULUMI_DEBUG_PROVIDERS"] = f"aws:{port}"
    server.start()
    try:
        yield
    finally:
        server.stop(None)


class _Plugin(provider_pb2_grpc.ResourceProviderServicer):
    def __init__(self, sandbox):
        self._sandbox = sandbox

    def Attach(self, request, context):
        return Empty()

    def GetPluginInfo(self, request, context):
        return plugin_pb2.PluginInfo()

    def Configure(self, request, context):
        return provider_pb2.ConfigureResponse()

    def Check(self, request, context):
        return provider_pb2.CheckResponse(inputs=request.news)

    def Read(self, request, context):
        found = _inputs(self._sandbox, request.type.split(":")[1], request.id)
        return provider_pb2.ReadResponse(id=request.id, properties=found, inputs=found)

    def Diff(self, request, context):
        is_same = MessageToDict(request.olds) == MessageToDict(request.news)
        return provider_pb2.DiffResponse(changes="DIFF_NONE" if is_same else "DIFF_SOME")

    def Update(self, request, context):
        olds, news = MessageToDict(request.olds), MessageToDict(request.news)
        dropped = olds.pop("tags", {}).keys() - news.pop("tags", {}).keys()
        assert olds == news
        self._sandbox.act("DeleteTags", Resources=[request.id], Tags=[{"Key": k} for k in dropped])
        return provider_pb2.UpdateResponse(properties=request.news)


def _inputs(sandbox, module, import_id):
    truth = sandbox.truth
    table, _, key = import_id.partition("_")
    user, _, its_table = import_id.partition("/")
    match module:
        case "ec2/routeTable":
            [found] = sandbox.act("DescribeRouteTables", RouteTableIds=[table])["RouteTables"]
            gateways = sorted(truth.propagating(table))
            inputs = {"vpcId": found["VpcId"], "tags": truth.tags(table)}
            return inputs | ({"propagatingVgws": gateways} if gateways else {})
        case "ec2/route":
            target = truth.routes(table)[key]
            way = {_TARGETS[target.split("-")[0]]: target}
            return {"routeTableId": table, "destinationCidrBlock": key, **way}
        case "ec2/routeTableAssociation":
            [found] = sandbox.act("DescribeRouteTables", RouteTableIds=[its_table])["RouteTables"]
            assert truth.associations(found["VpcId"])[user] == its_table
            return {"routeTableId": its_table, "subnetId": user}
        case "ec2/vpcEndpointRouteTableAssociation":
            assert its_table in truth.endpoint_tables(user)
            return {"routeTableId": its_table, "vpcEndpointId": user}
        case "ec2transitgateway/routeTable":
            [found] = sandbox.act(
                "DescribeTransitGatewayRouteTables", TransitGatewayRouteTableIds=[table]
            )["TransitGatewayRouteTables"]
            return {"transitGatewayId": found["TransitGatewayId"], "tags": truth.tags(table)}
        case "ec2transitgateway/route":
            way = {"destinationCidrBlock": key, _ATTACHMENT: truth.routes(table)[key]}
            return {_TRANSIT_TABLE: table, **way}
        case "ec2transitgateway/prefixListReference":
            way = {"prefixListId": key, _ATTACHMENT: truth.references(table)[key]}
            return {_TRANSIT_TABLE: table, **way}
        case "ec2transitgateway/routeTableAssociation":
            assert truth.transit_table_of(key) == table
        case "ec2transitgateway/routeTablePropagation":
            assert key in truth.propagating(table)
    return {_TRANSIT_TABLE: table, _ATTACHMENT: key}
