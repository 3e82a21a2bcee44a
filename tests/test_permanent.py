"""These are the names that releases have offered. A release may add to them, but never remove."""

import pickle
import re
import subprocess
import sys
import tomllib
from base64 import b64decode
from importlib import import_module
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name
from typing import get_args

import pytest
from pulumi import dynamic

from pulumi_routekeeper import (
    Routes,
    Segment,
    Tier,
    TransitGatewayRoutes,
    TransitGatewayRouting,
    Via,
    VpcRouting,
)
from routekeeper import errors
from routekeeper.sandbox import Call, VirtualClock, Weather
from tests.program.support import mocked

NAMES = tomllib.loads(Path(__file__).with_name("permanent_names.toml").read_text())
EXPORTS = {
    "pulumi_routekeeper": """Access MainRouteTableAssociation Route RouteTable RouteTableAssociation
        Routes RoutesReady Tier TransitGatewayRoute TransitGatewayRoutes Via VpcRouting
        Segment Topology Trace TransitGatewayPrefixListReference TransitGatewayRouteTable
        TransitGatewayRouteTableAssociation TransitGatewayRouteTablePropagation
        TransitGatewayRouting VpcEndpointRouteTableAssociation VpnGatewayRoutePropagation""",
    "pulumi_routekeeper.testing": "LocalStack pulumi_command",
    "routekeeper.errors": "BadInput Conflict Ec2Error Problem RoutekeeperError",
    "routekeeper.sandbox": "Call Change Network Sandbox VirtualClock Weather",
    "terraform_routekeeper.cdk": """AssumeRole InlineRoute Route RouteTable RouteTableAssociation
        RoutekeeperProvider Routes Timeouts TransitGatewayRoute TransitGatewayPrefixListReference
        TransitGatewayRouteTable TransitGatewayRouteTableAssociation
        TransitGatewayRouteTablePropagation VpcEndpointRouteTableAssociation
        VpnGatewayRoutePropagation AssumeRoleWithWebIdentity DefaultTags Endpoints IgnoreTags
        MainRouteTableAssociation""",
}
EXPORTS["terraform_routekeeper.cdktf"] = EXPORTS["terraform_routekeeper.cdk"]
# A method is followed by its parameters. Those after * are given by keyword, so in any order.
MEMBERS = {
    "sandbox": """act(action,*,account_id,region) after_call calls catch_up() clock connect(aws)
        count(action) ec2 environment faults network(block) new_table(vpc_id)
        obstruct(action,code,seconds) region truth url weather writes
        connect(aws,timeout_seconds) garble(action,status,body,*,applied,times) history
        obstruct(action,code,seconds,message)""",
    "truth": """associations(vpc_id) main_table(vpc_id) propagating(table_id) routes(table_id)
        tables(vpc_id) tags(table_id) attachment_routes(attachment_id)
        default_transit_table(gateway_id) endpoint_tables(endpoint_id) references(table_id)
        subnet_routes(subnet_id) transit_table_of(attachment_id) transit_tables(gateway_id)""",
    "network": """cidr egress_only_gateway_id internet_gateway_id nat_gateway_id new_attachment()
        new_endpoint() new_interface() new_nat_gateway() new_peering() new_prefix_list()
        new_subnet() new_transit_table() peering_id subnet_id transit_gateway_id vpc_id
        vpn_gateway_id attach(gateway_id) new_gateway_endpoint(service) new_instance()
        new_subnet(zone) new_transit_gateway(*,default_tables)""",
    "clock": "now() sleep(seconds)",
    "stack": """automation configure(config) destroy() preview(program) refresh() resources
        up(program)""",
}
CONSTRUCTORS = {
    "pulumi_routekeeper:Access": "*,external_id,profile,role_arn",
    "pulumi_routekeeper:Routes": "resource_name,opts,*,packed,route_table_id,routes",
    "pulumi_routekeeper:RoutesReady": """resource_name,opts,*,access,associations,region,routes,
        timeout_seconds""",
    "pulumi_routekeeper:Segment": """*,adopt_id,attachments,previous_name,propagate_from,routes,
        static_only,tags""",
    "pulumi_routekeeper:Tier": """*,adopt_ids,egress,ipv6,nat64,propagate_vpn,routes,subnets,tags,
        gateway_endpoints,previous_name,shared_table""",
    "pulumi_routekeeper:Topology.trace": "self,source,to",
    "pulumi_routekeeper:Trace": "address,hops,end,reason,notes,back",
    "pulumi_routekeeper:TransitGatewayRoutes": """resource_name,opts,*,packed,routes,
        transit_gateway_route_table_id""",
    "pulumi_routekeeper:TransitGatewayRouting": """resource_name,opts,*,accepted_losses,on_loss,
        packed,segments,tags,transit_gateway_id""",
    "pulumi_routekeeper:VpcRouting": """resource_name,opts,*,accepted_losses,egress_only_gateway_id,
        ingress_routes,internet_gateway_id,ipv6,isolate_main_table,nat_gateway_ids,on_loss,packed,
        ready_timeout_seconds,tags,tiers,vpc_id,vpn_gateway_id,wait_until_ready""",
    "pulumi_routekeeper:VpcRouting.trace": """self,source,to,*,gateway_subnets,prefix_lists,
        vpc_blocks""",
    "pulumi_routekeeper:Via": "target,*,depends_on,destination",
    "pulumi_routekeeper.testing:LocalStack": "sandbox,directory,project",
    "routekeeper.sandbox:Call": "action,params,at,error,reply_lost,reply_garbled,applied,lands_at",
    "routekeeper.sandbox:Change": "at,kind,place,key,before,after,call",
    "routekeeper.sandbox:Network": "ec2,block",
    "routekeeper.sandbox:Sandbox": "weather,*,clock,region,seed",
    "routekeeper.sandbox:VirtualClock": "start",
}
CLEAR_WEATHER = {
    "replica_lag_seconds": (0,),
    "latency_seconds": 0,
    "throttle_chance": 0,
    "write_bucket": None,
    "lost_reply_chance": 0,
    "new_table_seconds": 0,
    "identical_create": "refused",
    "routes_per_table": 500,
    "new_entry_seconds": 0,
    "late_write_chance": 0,
    "late_write_seconds": 0,
    "pending_seconds": 0,
    "foreign_reply_chance": 0,
    "search_cut_off": None,
    "disassociating_seconds": 0,
    "other_answers": False,
}
FIXTURES = {
    "routekeeper.sandbox.fixtures": "sandbox, network",
    "pulumi_routekeeper.testing.fixtures": "sandbox, network, stack",
}
STORED_PROVIDER = "gASVLwAAAAAAAACMG3B1bHVtaV9yb3V0ZWtlZXBlci5wcm92aWRlcpSMCFByb3ZpZGVylJOUKYGULg=="


def assert_takes(function, parameters):
    """Check that a call with only these parameters still works, by keyword and in order."""
    in_order, _, by_keyword = (part.replace(",", " ").split() for part in parameters.partition("*"))
    taken = signature(function)
    assert list(taken.parameters)[: len(in_order)] == in_order, function
    assert set(by_keyword) <= taken.parameters.keys(), function
    taken.bind(*in_order, **dict.fromkeys(by_keyword))


@pytest.mark.parametrize("module", EXPORTS)
def test_a_module_offers_its_names(module):
    starred = {}
    exec(f"from {module} import *", starred)

    assert set(EXPORTS[module].split()) - starred.keys() == set()


@pytest.mark.parametrize("name", MEMBERS)
def test_an_object_has_its_members(request, sandbox, name):
    others = {"truth": sandbox.truth, "clock": VirtualClock()}
    subject = others.get(name) or request.getfixturevalue(name)

    for member in MEMBERS[name].split():
        attribute, is_method, parameters = member.removesuffix(")").partition("(")
        found = getattr(subject, attribute)
        if is_method:
            assert_takes(found, parameters)


@pytest.mark.parametrize("name", CONSTRUCTORS)
def test_a_class_takes_its_arguments(name):
    assert_takes(resolve_name(name), CONSTRUCTORS[name])


@pytest.mark.parametrize("name", NAMES["keywords"])
def test_a_class_takes_its_keywords(name):
    parameters = signature(resolve_name(f"pulumi_routekeeper:{name}")).parameters
    taken = set(parameters)
    for parameter in parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            [typed_dict] = get_args(parameter.annotation)
            taken |= typed_dict.__annotations__.keys()

    assert set(NAMES["keywords"][name].split()) - taken == set()


@pytest.mark.parametrize("name", NAMES["outputs"])
def test_a_resource_gives_its_outputs(name):
    given = dir(resolve_name(f"pulumi_routekeeper:{name}"))

    assert set(NAMES["outputs"][name].split()) - set(given) == set()


def test_a_component_gives_its_outputs():
    missing = []

    def program():
        tiers = {"app": Tier(subnets={"a": "subnet-1"}, egress="nat-1")}
        segments = {"prod": Segment(attachments={"apps": "tgw-attach-1"})}
        outputs = {
            Routes("peers", route_table_id="rtb-1", routes={}): "routes",
            TransitGatewayRoutes("t", transit_gateway_route_table_id="tgw-rtb-1", routes={}): (
                "routes"
            ),
            VpcRouting("net", vpc_id="vpc-1", tiers=tiers): """diagram ingress_route_table_id
                main_route_table_id route_table_ids subnet_ids subnet_ids_by_zone""",
            TransitGatewayRouting("hub", transit_gateway_id="tgw-1", segments=segments): (
                "diagram route_table_ids"
            ),
        }
        for component, names in outputs.items():
            missing.extend(name for name in names.split() if not hasattr(component, name))

    mocked(program)

    assert missing == []


def test_a_trace_keeps_its_properties():
    assert {"is_routed", "targets"} <= set(dir(resolve_name("pulumi_routekeeper:Trace")))


@pytest.mark.parametrize("command", NAMES["flags"])
def test_a_command_takes_its_flags(tmp_path, command):
    usage = run("-m", "routekeeper", command, "--help", cwd=tmp_path).stdout

    assert set(NAMES["flags"][command].split()) - set(re.findall("--[a-z-]+", usage)) == set()


def test_weather_keeps_its_fields_their_order_and_their_defaults():
    assert_takes(Weather, ",".join(CLEAR_WEATHER))
    assert {name: getattr(Weather(), name) for name in CLEAR_WEATHER} == CLEAR_WEATHER


def test_a_call_keeps_its_fields():
    call = Call("CreateRoute", {"RouteTableId": "rtb-1"}, 5.0)

    assert (call.action, call.params, call.at) == ("CreateRoute", {"RouteTableId": "rtb-1"}, 5.0)
    assert (call.error, call.reply_lost, call.is_write) == (None, False, True)


def test_errors_are_made_and_caught_as_before():
    refused = errors.Ec2Error("It failed.", code="Blocked", detail="why", resent=True)
    bad = errors.BadInput(iter([errors.Problem("a", "is odd"), errors.Problem("b", "is missing")]))

    assert str(refused) == "It failed."
    assert (refused.code, refused.detail, refused.resent) == ("Blocked", "why", True)
    assert str(bad) == "a: is odd\nb: is missing"
    assert bad.problems == (("a", "is odd"), ("b", "is missing"))
    assert (bad.problems[0].argument, bad.problems[0].message) == ("a", "is odd")
    for error in (refused, bad, errors.Conflict("It is taken.")):
        assert isinstance(error, errors.RoutekeeperError)


@pytest.mark.parametrize("module", FIXTURES)
def test_a_plugin_offers_its_fixtures(tmp_path, module):
    (tmp_path / "conftest.py").write_text(f"pytest_plugins = [{module!r}]")
    (tmp_path / "test_it.py").write_text(f"def test_it({FIXTURES[module]}): pass")

    done = run("-m", "pytest", "--setup-plan", cwd=tmp_path)

    assert done.returncode == 0, done.stdout


def test_the_provider_that_state_holds_unpickles():
    provider = pickle.loads(b64decode(STORED_PROVIDER))

    assert type(provider) is import_module("pulumi_routekeeper.provider").Provider
    assert isinstance(provider, dynamic.ResourceProvider)
    # Under another module's name it would differ from the stored one, and update every resource.
    assert type(provider).__module__ == "pulumi_routekeeper.provider"


def test_packs_keep_their_names_types_and_parents():
    routes = {"10.1.0.0/16": "pcx-1", "office": Via("pcx-2", destination="10.2.0.0/16")}
    dropped = {"10.0.0.0/8": "blackhole"}

    def program():
        Routes("peers", route_table_id="rtb-1", routes=routes, packed=True)
        TransitGatewayRoutes(
            "static", transit_gateway_route_table_id="tgw-rtb-1", routes=dropped, packed=True
        )
        tiers = {"app": Tier(subnets={"a": "subnet-1"}, egress="nat-1")}
        VpcRouting("net", vpc_id="vpc-1", tiers=tiers, packed=True)
        segments = {"prod": Segment(attachments={"apps": "tgw-attach-1"}, routes=dropped)}
        TransitGatewayRouting("hub", transit_gateway_id="tgw-1", segments=segments, packed=True)

    run = mocked(program)

    for name, component in [
        ("peers-routes", "Routes::peers"),
        ("static-routes", "TransitGatewayRoutes::static"),
        ("net[app][a]-routes", "VpcRouting::net"),
        ("hub[prod]-routes", "TransitGatewayRouting::hub"),
    ]:
        assert run.requests[name].type == "pulumi-python:dynamic/routekeeper:PackedRoutes"
        assert run.requests[name].parent.endswith(f"routekeeper:index:{component}")


def entry_point():
    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())
    target = project["project"]["scripts"]["terraform-provider-routekeeper"]
    return ["-c", f"import pkgutil; pkgutil.resolve_name({target!r})()"]


@pytest.mark.parametrize(
    "command", [["-P", "-m", "terraform_routekeeper"], entry_point()], ids=["launcher", "script"]
)
def test_the_plugins_command_installs_and_serves(tmp_path, command):
    installed = run(*command, "install", "--dir", "mirror", cwd=tmp_path)
    served = run(*command, "serve", cwd=tmp_path)

    assert installed.returncode == 0, installed.stderr
    [launcher] = tmp_path.glob("mirror/terraform.local/local/routekeeper/*/*/*")
    assert launcher.name.startswith("terraform-provider-routekeeper_v")
    assert "serves only a Terraform or OpenTofu that starts it" in served.stderr


def run(*arguments, cwd):
    return subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)
