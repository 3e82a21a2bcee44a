"""An explicit `aws.Provider` decides who calls EC2, where, and with which tags."""

import json
from types import SimpleNamespace

import pulumi
import pulumi_aws as aws
import pytest
from pulumi import (
    ComponentResource,
    Output,
    ResourceOptions,
    ResourceTransformationResult,
    ResourceTransformResult,
)

from pulumi_routekeeper import Access, Route, Routes, RoutesReady, RouteTable, Tier, VpcRouting
from tests.components.test_dropped_routes import Stubborn
from tests.docs.aws_plugin import attached
from tests.engine.support import ANYWHERE, SETTLED, default_route, fails_saying, on_both_engines
from tests.engine.test_identity import OTHER_ACCOUNT, ROLE, files_of, network_in

HOME_ACCOUNT, REGION, BLOCK = "123456789012", "eu-west-1", "10.9.0.0/16"
NO_DEFAULTS = "pulumi:disable-default-providers"


@pytest.fixture(autouse=True)
def _aws_plugin(stack, sandbox):
    with attached(stack, sandbox):
        yield


@pytest.fixture
def provider(sandbox):
    """Declares a provider, by default for the stack's own account and region."""

    def declare(name="aws", **settings):
        keys = {} if "profile" in settings else {"access_key": "key", "secret_key": "hush-hush"}
        place = {"region": sandbox.region, "endpoints": [{"ec2": sandbox.url, "sts": sandbox.url}]}
        return aws.Provider(name, **(keys | place | settings))

    return declare


@pytest.fixture
def spoke(sandbox, provider):
    """A VPC in another account and region, and the provider that reaches it."""
    network = network_in(sandbox, REGION, ROLE)

    def tables():
        found = sandbox.act("DescribeRouteTables", account_id=OTHER_ACCOUNT, region=REGION)
        return [each for each in found["RouteTables"] if each["Tags"]]

    return SimpleNamespace(
        vpc_id=network.vpc_id,
        subnet_id=network.subnet_id,
        gateway=network.internet_gateway_id,
        new_interface=network.new_interface,
        provider=lambda **settings: provider(
            **{"region": REGION, "assume_roles": [{"role_arn": ROLE}]} | settings
        ),
        tables=tables,
        tags=lambda: [
            {tag["Key"]: tag["Value"] for tag in each["Tags"] if ":" not in tag["Key"]}
            for each in tables()
        ],
        routes=lambda: sorted(
            route["DestinationCidrBlock"]
            for each in tables()
            for route in each["Routes"]
            if route.get("GatewayId") == network.internet_gateway_id
        ),
    )


def routing_in(spoke, opts=None, **placement):
    """A table with an inline route, a single route and a pack, and a gate on them all."""
    routes = [{"cidr_block": ANYWHERE, "gateway_id": spoke.gateway}]
    table = RouteTable("t", opts, vpc_id=spoke.vpc_id, routes=routes, **placement)
    single = Route("r", route_table_id=table.id, destination=BLOCK, target=spoke.gateway)
    pack = Routes("p", route_table_id=table.id, routes={"10.8.0.0/16": spoke.gateway}, packed=True)
    RoutesReady("ready", routes=[table, single, pack], timeout_seconds=5)


ALL_ROUTES = [ANYWHERE, "10.8.0.0/16", BLOCK]


def under_a_component(**options):
    return ResourceOptions(parent=ComponentResource("a:b:C", "c", opts=ResourceOptions(**options)))


def setting(result, **options):
    return lambda args: result(args.props, args.opts.merge(ResourceOptions(**options)))


def by_the_stacks_transform(provider):
    pulumi.runtime.register_resource_transform(setting(ResourceTransformResult, provider=provider))


def by_a_parents_transform(provider):
    give = setting(ResourceTransformResult, providers=[provider])
    return under_a_component(transforms=[lambda args: None if args.custom else give(args)])


WAYS = {
    "provider": lambda p: ResourceOptions(provider=p),
    "providers": lambda p: ResourceOptions(providers=[p]),
    "a parent": lambda p: under_a_component(providers={"aws": p}),
    "a transformation": lambda p: ResourceOptions(
        transformations=[setting(ResourceTransformationResult, provider=p)]
    ),
    "the stack's transform": by_the_stacks_transform,
    "a parent's transform": by_a_parents_transform,
}


@pytest.mark.parametrize(
    "way",
    [
        pytest.param(way, marks=[pytest.mark.real_engine] * way.endswith("transform"))
        for way in WAYS
    ],
)
def test_the_provider_is_used_however_it_is_given(stack, spoke, tmp_path, way):
    def program():
        provider = spoke.provider(
            assume_roles=[{"role_arn": ROLE, "external_id": Output.secret("open-sesame")}],
            allowed_account_ids=[OTHER_ACCOUNT],
            default_tags={"tags": {"team": "net"}},
        )
        routing_in(spoke, WAYS[way](provider))

    stack.configure(SETTLED | {"aws:defaultTags": {"tags": {"of": "the stack"}}})
    stack.up(program)

    assert (spoke.routes(), spoke.tags()) == (ALL_ROUTES, [{"team": "net"}])
    table = stack.resources["t"]
    assert "providers:aws" in json.dumps([table.get("dependencies"), table["propertyDependencies"]])
    stack.destroy()
    assert spoke.tables() == []
    assert [each for each in ("hush-hush", "open-sesame") if each in files_of(tmp_path)] == []


@on_both_engines
def test_a_refresh_uses_the_provider_and_keeps_its_settings_secret(stack, sandbox, spoke, tmp_path):
    def program():
        provider = spoke.provider(ignore_tags={"key_prefixes": ["k8s"]})
        routing_in(spoke, ResourceOptions(provider=provider))

    stack.configure(SETTLED)
    stack.up(program)
    table_id, there = stack.resources["t"]["id"], {"account_id": OTHER_ACCOUNT, "region": REGION}
    sandbox.act("CreateTags", Resources=[table_id], Tags=[{"Key": "k8s", "Value": "1"}], **there)
    stack.refresh(expect_no_changes=True)
    sandbox.act("DeleteRoute", RouteTableId=table_id, DestinationCidrBlock="10.8.0.0/16", **there)
    stack.refresh()

    assert "hush-hush" not in files_of(tmp_path)
    stack.refresh(expect_no_changes=True)
    stack.up()
    assert (spoke.routes(), spoke.tags()) == (ALL_ROUTES, [{"k8s": "1"}])


def test_the_providers_account_check_holds_beside_a_region(stack, sandbox, network, provider):
    def program():
        opts = ResourceOptions(provider=provider(allowed_account_ids=[OTHER_ACCOUNT]))
        RouteTable("t", opts, vpc_id=network.vpc_id, region=sandbox.region)

    with fails_saying("aws.Provider 'aws'", f"account {HOME_ACCOUNT}, which the allowed"):
        stack.up(program)

    assert sandbox.calls == []


def test_region_and_access_outrank_the_provider(stack, spoke, provider):
    def program():
        opts = ResourceOptions(provider=provider(default_tags={"tags": {"team": "net"}}))
        routing_in(spoke, opts, region=REGION, access=Access(role_arn=ROLE))

    stack.up(program)

    assert (spoke.routes(), spoke.tags()) == (ALL_ROUTES, [{"team": "net"}])


@on_both_engines
def test_a_route_takes_the_access_of_its_table(stack, spoke, tmp_path):
    access = Access(role_arn=f" {ROLE}", external_id="open-sesame")
    stack.configure(SETTLED | {"routekeeper:timeoutSeconds": 5})

    stack.up(lambda: routing_in(spoke, region=REGION, access=access))
    assert spoke.routes() == ALL_ROUTES
    stack.up(refresh=True, expect_no_changes=True)

    stack.destroy()
    assert spoke.tables() == []
    assert "open-sesame" not in files_of(tmp_path)


def test_without_a_provider_state_has_nothing_about_one(stack, network):
    home = SimpleNamespace(vpc_id=network.vpc_id, gateway=network.internet_gateway_id)

    stack.up(lambda: routing_in(home, under_a_component()))

    for each in stack.resources.values():
        assert set(each["inputs"]["routekeeper"]) <= {"kind", "pack", "shared"}
        assert "providerSettings" not in json.dumps(each)


@pytest.fixture
def profiles(tmp_path, provider):
    """Declares a provider with a profile, and takes every other profile's keys away."""
    path = tmp_path / "credentials"

    def only(name):
        path.write_text(f"[{name}]\naws_access_key_id = {name}\naws_secret_access_key = secret\n")
        return lambda: provider(profile=name, shared_credentials_files=[str(path)])

    return only


def with_routes(provider, table, target, blocks, *, packed=False):
    routes = dict.fromkeys(blocks, target)
    return lambda: Routes(
        "out",
        ResourceOptions(provider=provider()),
        route_table_id=table,
        routes=routes,
        packed=packed,
    )


@pytest.mark.parametrize("packed", [False, pytest.param(True, marks=pytest.mark.real_engine)])
def test_rotated_credentials_reach_state_with_no_update(
    stack, sandbox, network, table, profiles, packed
):
    nat = network.nat_gateway_id
    stack.up(with_routes(profiles("old"), table, nat, [ANYWHERE], packed=packed))
    sandbox.calls.clear()

    result = stack.up(with_routes(profiles("new"), table, nat, [ANYWHERE], packed=packed))

    assert result.summary.resource_changes["update"] == 1  # the provider
    assert sandbox.calls == []
    stack.destroy()
    assert sandbox.truth.routes(table) == {}


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("kept", [[], [BLOCK]])
def test_a_delete_uses_credentials_that_were_rotated_in_the_same_run(
    stack, sandbox, network, table, profiles, packed, kept
):
    nat = network.nat_gateway_id
    stack.up(with_routes(profiles("old"), table, nat, [ANYWHERE, BLOCK], packed=packed))

    stack.up(with_routes(profiles("new"), table, nat, kept, packed=packed))

    assert list(sandbox.truth.routes(table)) == kept


@on_both_engines
def test_a_destroy_with_expired_credentials_has_a_way_out(stack, sandbox, network, table, profiles):
    current = [profiles("old")]
    stack.up(with_routes(lambda: current[0](), table, network.nat_gateway_id, [ANYWHERE]))
    current[0] = profiles("new")

    with fails_saying("aws.Provider 'aws'", "Cannot sign in", "--run-program"):
        stack.destroy()
    stack.destroy(run_program=True)

    assert sandbox.truth.routes(table) == {}


def test_a_destroy_removes_a_dropped_route_as_the_provider(stack, sandbox, spoke):
    made = sandbox.act(
        "CreateRouteTable",
        VpcId=spoke.vpc_id,
        TagSpecifications=[{"ResourceType": "route-table", "Tags": [{"Key": "a", "Value": "b"}]}],
        account_id=OTHER_ACCOUNT,
        region=REGION,
    )
    table = made["RouteTable"]["RouteTableId"]
    stack.up(with_routes(spoke.provider, table, spoke.gateway, [ANYWHERE, BLOCK], packed=True))
    fewer = with_routes(spoke.provider, table, spoke.gateway, [BLOCK], packed=True)
    with fails_saying("refused"):
        stack.up(lambda: Stubborn("create", fewer()))
    assert spoke.routes() == [ANYWHERE, BLOCK]

    stack.destroy()

    assert spoke.routes() == []


@pytest.mark.parametrize("had_one", [False, True])
@pytest.mark.parametrize("command", ["preview", "up"])
def test_a_provider_for_another_account_is_refused_and_never_stored(
    stack, sandbox, network, table, provider, had_one, command
):
    """A release that ignored the provider has stored the same as a program without one."""
    nat, roles = network.nat_gateway_id, [{"role_arn": ROLE}]
    stack.up(lambda: default_route(table, nat, provider=provider() if had_one else None)())

    with fails_saying(f"lives in account {HOME_ACCOUNT}", f"leads to account {OTHER_ACCOUNT}"):
        getattr(stack, command)(
            lambda: default_route(table, nat, provider=provider(assume_roles=roles))()
        )

    assert sandbox.writes == ["CreateRoute"]
    stack.destroy()
    assert sandbox.truth.routes(table) == {}


@pytest.mark.parametrize("region", ["us-east-1", REGION])
def test_a_provider_for_the_same_account_comes_and_goes_with_no_write(
    stack, sandbox, network, provider, region
):
    home = SimpleNamespace(vpc_id=network.vpc_id, gateway=network.internet_gateway_id)
    stack.up(lambda: routing_in(home))
    sandbox.calls.clear()

    stack.up(lambda: routing_in(home, ResourceOptions(provider=provider(region=region))))
    assert stack.resources["r"]["outputs"]["routekeeper"]["provider"].endswith("::aws")
    stack.up(lambda: routing_in(home))

    assert sandbox.writes == []


def test_a_provider_that_moves_to_another_account_leaves_nothing_behind(
    stack, sandbox, network, spoke, provider
):
    stack.up(lambda: RouteTable("t", ResourceOptions(provider=provider()), vpc_id=network.vpc_id))

    stack.up(
        lambda: RouteTable("t", ResourceOptions(provider=spoke.provider()), vpc_id=spoke.vpc_id)
    )

    assert len(spoke.tables()) == 1
    assert sandbox.truth.tables(network.vpc_id) == [sandbox.truth.main_table(network.vpc_id)]


def test_settings_that_a_preview_does_not_know_do_not_fail_it(stack, network, provider):
    def program(is_known):
        value = "net" if is_known else RouteTable("new", vpc_id=network.vpc_id).id
        given = provider(access_key=value, default_tags={"tags": {"team": value}})
        table = RouteTable("t", ResourceOptions(provider=given), vpc_id=network.vpc_id)
        default_route(table.id, network.nat_gateway_id)()

    stack.up(lambda: program(True))

    changes = stack.preview(lambda: program(False)).change_summary

    assert (changes["create"], changes.get("replace"), changes.get("delete")) == (1, None, None)


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        (lambda: {"shared_config_files": ["a", "b"]}, "aws.Provider 'aws', sharedConfigFiles"),
        (lambda: {"assume_roles": Output.secret([{"open-sesame": "a"}])}, "no setting [secret]"),
        (lambda: {"default_tags": {"tags": {"aws:a": "b"}}}, "aws.Provider 'aws', default_tags"),
    ],
)
def test_a_bad_setting_stops_the_preview(stack, network, provider, settings, phrase):
    def program():
        RouteTable("t", ResourceOptions(provider=provider(**settings())), vpc_id=network.vpc_id)

    with fails_saying(phrase, without=["Traceback", "open-sesame"]):
        stack.preview(program)


@pytest.mark.real_engine
def test_a_transform_that_reaches_only_a_components_children_is_refused(stack, spoke):
    def program():
        give = setting(ResourceTransformResult, provider=spoke.provider())
        opts = ResourceOptions(transforms=[lambda args: give(args) if args.custom else None])
        tiers = {"app": Tier(subnets={"a": spoke.subnet_id}, egress="none")}
        VpcRouting("net", opts, vpc_id=spoke.vpc_id, tiers=tiers, on_loss="warn")

    with fails_saying("Give the provider to the component"):
        stack.preview(program)


@pytest.mark.real_engine
@pytest.mark.both_answers
def test_default_providers_can_be_disabled_and_enabled_in_the_run_of_a_rename(
    stack, sandbox, network, table, provider
):
    def named(name):
        def program():
            opts, routes = ResourceOptions(provider=provider()), {ANYWHERE: network.nat_gateway_id}
            pack = Routes(name, opts, route_table_id=table, routes=routes, packed=True)
            RoutesReady("ready", routes=pack)

        return program

    stack.up(named("first"))
    stack.configure({NO_DEFAULTS: ["*"]})
    stack.up(named("second"))
    stack.configure({NO_DEFAULTS: None})
    stack.up(named("third"))

    assert "DeleteRoute" not in sandbox.writes


def test_a_stack_without_default_providers_keeps_its_settings(stack, sandbox, spoke):
    stack.configure(SETTLED | {NO_DEFAULTS: ["*"]})
    stack.preview(lambda: routing_in(spoke, ResourceOptions(provider=spoke.provider())))
    stack.up()
    table_id, there = stack.resources["t"]["id"], {"account_id": OTHER_ACCOUNT, "region": REGION}
    sandbox.act("DeleteRoute", RouteTableId=table_id, DestinationCidrBlock=BLOCK, **there)

    stack.refresh()

    assert "r" not in stack.resources  # With the default settle time, it would be kept.
    stack.destroy()
    assert spoke.tables() == []


@on_both_engines
@pytest.mark.parametrize("disabled", ["*", "aws"])
def test_a_resource_without_a_provider_is_refused_if_the_default_is_disabled(
    stack, network, table, disabled
):
    stack.configure({NO_DEFAULTS: [disabled]})

    with fails_saying("It has no aws.Provider", "provider=", without=["Traceback"]):
        stack.preview(default_route(table, network.nat_gateway_id))
