"""Run the program under Pulumi's mocks, once for each stack's config. Nothing reaches AWS."""

import json
import runpy
from collections import defaultdict
from ipaddress import IPv4Network
from pathlib import Path

import pulumi
import pytest
import yaml

from pulumi_routekeeper import Topology

HERE = Path(__file__).parent
PROJECT = yaml.safe_load((HERE / "Pulumi.yaml").read_text())
SAMPLE = {
    "egressBlock": "10.255.0.0/22",
    "spokes": {
        "apps": {"block": "10.1.0.0/16", "segment": "production"},
        "tests": {"block": "10.2.0.0/16", "segment": "development"},
        "tools": {"block": "10.3.0.0/16", "segment": "shared"},
    },
}


def configs():
    """Return the config of each stack that has spokes, or two samples if no stack has any."""
    stacks = {}
    for path in sorted(HERE.glob("Pulumi.*.yaml")):
        given = (yaml.safe_load(path.read_text()) or {}).get("config") or {}
        config = {key.removeprefix(f"{PROJECT['name']}:"): each for key, each in given.items()}
        if config.get("spokes"):
            stacks[path.stem.removeprefix("Pulumi.")] = config
    return stacks or {"sample": SAMPLE, "inspected": SAMPLE | {"inspectionBlock": "10.255.4.0/22"}}


class MockAws(pulumi.runtime.Mocks):
    """This mock stands in for AWS, and remembers the inputs of each resource."""

    def __init__(self):
        self.made = defaultdict(dict)  # inputs, by type and ID
        self.endpoints = {}  # the subnet of each firewall endpoint

    def new_resource(self, args):
        kind, outputs = args.typ.rpartition(":")[2], dict(args.inputs)
        # A trace knows an internet gateway by its ID. The other IDs only need to be readable.
        id_ = "igw-1" if kind == "InternetGateway" else f"{kind.lower()}:{args.name}"
        self.made[kind][id_] = args.inputs
        if kind == "Firewall":
            subnets = [each["subnetId"] for each in reversed(args.inputs["subnetMappings"])]
            self.endpoints = {each.replace("subnet", "firewall"): each for each in subnets}
            ends = [{"endpointId": key, "subnetId": each} for key, each in self.endpoints.items()]
            outputs["firewallStatuses"] = [{"syncStates": [{"attachments": [e]} for e in ends]}]
        return id_, outputs

    def call(self, args):
        return {"region": "us-east-1"}

    def arguments(self, kind, argument):
        """Return one argument of every resource of a kind, by ID."""
        return {id_: inputs.get(argument) for id_, inputs in self.made[kind].items()}


class Network:
    """A network holds what the program declared, and traces packets through it."""

    def __init__(self, config):
        self.aws = aws = MockAws()
        defaults = {key: each.get("default", "") for key, each in PROJECT["config"].items()}
        pulumi.runtime.set_mocks(aws, project=PROJECT["name"], preview=False)
        pulumi.runtime.set_all_config(
            {
                f"{PROJECT['name']}:{key}": each if isinstance(each, str) else json.dumps(each)
                for key, each in (defaults | config).items()
            }
        )
        program = {}
        resolved(lambda: program.update(runpy.run_path(str(HERE / "__main__.py"))))
        self.settings, self._spokes = program["settings"], program["spokes"]
        self._blocks = aws.arguments("Subnet", "cidrBlock")
        self._zones = aws.arguments("Subnet", "availabilityZone")
        self.gateway_subnets = aws.arguments("NatGateway", "subnetId") | aws.endpoints
        self._topology = Topology(
            program["hub"],
            *program["routing"].values(),
            vpc_blocks=aws.arguments("Vpc", "cidrBlock"),
            subnet_blocks=self._blocks,
            attachment_subnets=aws.arguments("VpcAttachment", "subnetIds"),
            gateway_subnets=self.gateway_subnets,
        )

    def subnets(self, *segments):
        """Return the workload subnets of these segments, in every zone."""
        spokes = [self._spokes[name] for name in self.settings.names_in(*segments)]
        return resolved(lambda: [each for spoke in spokes for each in spoke.subnet_ids.values()])

    def hosts(self, *segments):
        """Return an address in each workload subnet of these segments."""
        return [str(IPv4Network(self._blocks[each])[4]) for each in self.subnets(*segments)]

    def zone(self, subnet_id):
        return self._zones[subnet_id]

    def traces(self, subnets, addresses):
        """Trace from each subnet to each address. Skip the test if there is no such pair."""
        if not (pairs := [(subnet, address) for subnet in subnets for address in addresses]):
            pytest.skip("this stack has no such spokes")
        return resolved(lambda: [self._topology.trace(*pair) for pair in pairs])


def resolved(work):
    """Run `work` to its end, and return its result with every Output resolved."""
    results = []
    pulumi.runtime.test(lambda: pulumi.Output.from_input(work()).apply(results.append))()
    return results[0]


@pytest.fixture(scope="session", params=configs())
def network(request):
    return Network(configs()[request.param])
