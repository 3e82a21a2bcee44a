"""Running a project under Pulumi's mocks, in a process of its own since they are global."""

import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from zlib import crc32

import pulumi
import yaml
from pulumi.runtime.mocks import MockMonitor

from pulumi_routekeeper.plugin.pack_state import declared_routes

ID_PREFIXES = {
    "aws:ec2/vpc:Vpc": "vpc",
    "aws:ec2/subnet:Subnet": "subnet",
    "aws:ec2/internetGateway:InternetGateway": "igw",
    "aws:ec2/egressOnlyInternetGateway:EgressOnlyInternetGateway": "eigw",
    "aws:ec2/natGateway:NatGateway": "nat",
    "aws:ec2transitgateway/transitGateway:TransitGateway": "tgw",
    "aws:ec2transitgateway/routeTable:RouteTable": "tgw-rtb",
    "aws:ec2transitgateway/vpcAttachment:VpcAttachment": "tgw-attach",
    "pulumi-python:dynamic/routekeeper:RouteTable": "rtb",
    "pulumi-python:dynamic/routekeeper:TransitGatewayRouteTable": "tgw-rtb",
}


def generated(template, folder):
    """What `pulumi new` does to the files. The command itself needs Python's language plugin."""
    project = shutil.copytree(template, folder / template.name)
    manifest = project / "Pulumi.yaml"
    text = manifest.read_text().replace("${PROJECT}", "network")
    manifest.write_text(text.replace("${DESCRIPTION}", "Ours"))
    return project


class Refused(Exception):
    """The program raised, with this on its stderr."""


class Deployed:
    def __init__(self, project, **config):
        """Run `project` with the defaults in its Pulumi.yaml, and `config` over them."""
        declared = yaml.safe_load((project / "Pulumi.yaml").read_text())["config"]
        given = {key: each["default"] for key, each in declared.items()} | config
        command = [sys.executable, __file__, str(project), json.dumps(given)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise Refused(done.stderr)
        self.resources, self.exports, self.imported_aws = json.loads(done.stdout)

    def all(self, kind):
        """By name, the inputs, ID, dependencies and URNs of those whose type ends in `kind`."""
        return {each["name"]: each for each in self.resources if each["type"].endswith(kind)}

    def routes_of(self, subnet_id):
        associations = self.all("routekeeper:RouteTableAssociation").values()
        (table_id,) = (a["routeTableId"] for a in associations if a["subnetId"] == subnet_id)
        singles, packs = (self.all(f"routekeeper:{k}").values() for k in ("Route", "PackedRoutes"))
        routes = {r["destination"]: r["target"] for r in singles if r["routeTableId"] == table_id}
        ways = (
            way for p in packs if p.get("routeTableId") == table_id for way in declared_routes(p)
        )
        return routes | {way.destination: way.target for way in ways}


class _Aws(pulumi.runtime.Mocks):
    def new_resource(self, args):
        computed = {"ipv6CidrBlock": "2001:db8::/56", "allocationId": "eipalloc-1"}
        id_ = f"{ID_PREFIXES.get(args.typ, 'id')}-{crc32(args.name.encode()):08x}"
        return id_, (computed if args.typ.endswith((":Vpc", ":Eip")) else {}) | args.inputs

    def call(self, args):
        return {"region": "eu-west-1"}


class _Recorder(MockMonitor):
    def __init__(self):
        super().__init__(_Aws())
        self.seen = []

    def RegisterResource(self, request):
        reply = super().RegisterResource(request)
        if request.custom:
            after = [urn.split("$")[-1] for urn in request.dependencies]
            known = {"name": request.name, "type": request.type, "id": reply.id, "after": after}
            known["urns"] = [reply.urn, *(self._former(request, each) for each in request.aliases)]
            self.seen.append(self.resources[reply.urn].state | known)
        return reply

    def _former(self, request, alias):
        """The URN that the engine would make of an alias."""
        spec, stack = alias.spec, pulumi.runtime.get_root_resource()
        root = self.make_urn("", "pulumi:pulumi:Stack", stack.pulumi_resource_name)
        parent = root if spec.noParent else spec.parentUrn or request.parent
        return alias.urn or self.make_urn(
            parent, spec.type or request.type, spec.name or request.name
        )


def _main(project, config):
    recorder, exports = _Recorder(), {}
    pulumi.runtime.set_mocks(recorder.mocks, project="network", preview=False, monitor=recorder)
    pulumi.runtime.set_all_config(
        {f"network:{k}": v if isinstance(v, str) else json.dumps(v) for k, v in config.items()}
    )
    sys.path[0] = project

    @pulumi.runtime.test
    def run():
        runpy.run_path(str(Path(project, "__main__.py")), run_name="__main__")
        outputs = pulumi.runtime.get_root_resource().outputs
        return pulumi.Output.from_input(outputs).apply(exports.update)

    run()
    print(json.dumps([recorder.seen, exports, "pulumi_aws" in sys.modules]))


if __name__ == "__main__":
    _main(sys.argv[1], json.loads(sys.argv[2]))
