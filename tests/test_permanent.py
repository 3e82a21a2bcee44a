"""The names that release 1 offered. A later release may add to these lists, and never removes."""

import pickle
import subprocess
import sys
import tomllib
from base64 import b64decode
from importlib import import_module
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name

import pytest
from pulumi import dynamic

from routekeeper import errors
from routekeeper.sandbox import Call, VirtualClock, Weather

EXPORTS = {
    "pulumi_routekeeper": """Access MainRouteTableAssociation Route RouteTable RouteTableAssociation
        Routes RoutesReady Tier TransitGatewayRoute TransitGatewayRoutes Via VpcRouting""",
    "pulumi_routekeeper.testing": "LocalStack pulumi_command",
    "routekeeper.errors": "BadInput Conflict Ec2Error Problem RoutekeeperError",
    "routekeeper.sandbox": "Call Network Sandbox VirtualClock Weather",
    "terraform_routekeeper.cdk": """AssumeRole InlineRoute Route RouteTable RouteTableAssociation
        RoutekeeperProvider Routes Timeouts TransitGatewayRoute""",
}
# A method is followed by its parameters. Those after * are given by keyword, so in any order.
MEMBERS = {
    "sandbox": """act(action,*,account_id,region) after_call calls catch_up() clock connect(aws)
        count(action) ec2 environment faults network(block) new_table(vpc_id)
        obstruct(action,code,seconds) region truth url weather writes""",
    "truth": """associations(vpc_id) main_table(vpc_id) propagating(table_id) routes(table_id)
        tables(vpc_id) tags(table_id)""",
    "network": """cidr egress_only_gateway_id internet_gateway_id nat_gateway_id new_attachment()
        new_endpoint() new_interface() new_nat_gateway() new_peering() new_prefix_list()
        new_subnet() new_transit_table() peering_id subnet_id transit_gateway_id vpc_id
        vpn_gateway_id""",
    "clock": "now() sleep(seconds)",
    "stack": """automation configure(config) destroy() preview(program) refresh() resources
        up(program)""",
}
CONSTRUCTORS = {
    "pulumi_routekeeper:Access": "*,external_id,profile,role_arn",
    "pulumi_routekeeper:Tier": "*,adopt_ids,egress,ipv6,nat64,propagate_vpn,routes,subnets,tags",
    "pulumi_routekeeper:Via": "target,*,depends_on,destination",
    "pulumi_routekeeper.testing:LocalStack": "sandbox,directory,project",
    "routekeeper.sandbox:Call": "action,params,at,error,reply_lost",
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
}
FIXTURES = {
    "routekeeper.sandbox.fixtures": "sandbox, network",
    "pulumi_routekeeper.testing.fixtures": "sandbox, network, stack",
}
STORED_PROVIDER = "gASVLwAAAAAAAACMG3B1bHVtaV9yb3V0ZWtlZXBlci5wcm92aWRlcpSMCFByb3ZpZGVylJOUKYGULg=="


def assert_takes(function, parameters):
    """A call with just these still works, by keyword and in order."""
    in_order, _, by_keyword = (
        [name for name in part.split(",") if name] for part in parameters.partition("*")
    )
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
