"""A plan names every write, and a clean apply leaves nothing to plan or to refresh."""

import pytest

from routekeeper.errors import BadInput, RoutekeeperError
from routekeeper.model.values import UNKNOWN
from routekeeper.sandbox import Sandbox, Weather
from terraform_routekeeper.resources import RESOURCES
from tests.terraform.direct import inline

A, B, C = (f"10.{n}.0.0/16" for n in (1, 2, 3))
TRANSIT_TABLE = "transit_gateway_route_table"
BRIEF = {"create": "1m", "update": None, "delete": None}
each_set = pytest.mark.parametrize("kind", ["routes", "route_table"])


@pytest.fixture
def network(shared_network):
    return shared_network


@pytest.fixture
def table(direct, network):
    return direct.sandbox.new_table(network.vpc_id)


@pytest.fixture
def nat(network):
    return network.nat_gateway_id


@pytest.fixture
def igw(network):
    return network.internet_gateway_id


@pytest.fixture(scope="module")
def appliances(shared_network):
    """Two instances, each with its interface."""
    ids = [shared_network.new_instance() for _ in range(2)]
    with Sandbox() as sandbox:
        found = sandbox.ec2.describe_instances(InstanceIds=ids)["Reservations"]
    instances = (instance for each in found for instance in each["Instances"])
    return [(i["InstanceId"], i["NetworkInterfaces"][0]["NetworkInterfaceId"]) for i in instances]


def entries(kind, targets):
    if kind == "routes":
        return {"routes": targets}
    return {"route": [inline(cidr_block=key, target=each) for key, each in targets.items()]}


@pytest.fixture
def new_set(direct, network, table, kind):
    place = {"route_table_id": table} if kind == "routes" else {"vpc_id": network.vpc_id}
    return lambda targets: direct.resource(kind, **place, **entries(kind, targets))


def by_hand(direct, action, table, block, **target):
    direct.sandbox.act(action, RouteTableId=table, DestinationCidrBlock=block, **target)


@each_set
@pytest.mark.parametrize("is_settled", [False, True], ids=["young", "settled"])
def test_routes_that_were_changed_by_hand_are_named(direct, new_set, nat, igw, is_settled):
    it = new_set(dict.fromkeys([A, B, C], nat))
    assert it.plan()["states"] == dict.fromkeys([A, B, C], UNKNOWN)
    it.apply()
    by_hand(direct, "ReplaceRoute", it.state["id"], A, GatewayId=igw)
    by_hand(direct, "DeleteRoute", it.state["id"], B)
    if is_settled:
        direct.settle()

    assert it.plan()["states"] == {A: UNKNOWN, B: UNKNOWN, C: "active"}

    it.apply()
    assert direct.sandbox.writes == ["ReplaceRoute", "CreateRoute"]
    assert it.plan() == {}


def test_a_young_route_that_was_sent_elsewhere_by_hand_is_drift(direct, table, nat, igw):
    it = direct.created("route", route_table_id=table, destination=A, target=nat)
    by_hand(direct, "ReplaceRoute", table, A, GatewayId=igw)
    direct.sandbox.weather = Weather(replica_lag_seconds=(0, 0, 60))

    assert it.plan()["target"] == nat
    assert (it.state["target"], it.state["state"]) == (igw, "active")


def test_a_young_association_that_was_moved_by_hand_is_drift(direct, network, table):
    it = direct.created(
        "route_table_association", route_table_id=table, subnet_id=network.subnet_id
    )
    other = direct.sandbox.new_table(network.vpc_id)
    moved = {"AssociationId": it.state["association_id"], "RouteTableId": other}
    direct.sandbox.act("ReplaceRouteTableAssociation", **moved)

    assert it.refresh()["route_table_id"] == other
    it.apply()
    assert direct.sandbox.writes == ["ReplaceRouteTableAssociation"]


def test_a_routes_own_past_is_only_lag(direct, network, table, nat, igw):
    by_hand(direct, "CreateRoute", table, A, GatewayId=igw)
    direct.settle()
    it = direct.created(
        "route", route_table_id=table, destination=A, target=nat, on_conflict="replace"
    )
    direct.sandbox.clock.sleep(100)
    it.apply(target=network.peering_id)

    for lag in (50, 200):
        direct.sandbox.weather = Weather(replica_lag_seconds=(lag,))
        it.refresh()
        assert (it.state["target"], it.state["state"]) == (network.peering_id, "unconfirmed")


def test_a_young_failover_is_kept_under_ignore_changes(direct, table, nat, igw):
    it = direct.created("route", route_table_id=table, destination=A, target=nat)
    by_hand(direct, "ReplaceRoute", table, A, GatewayId=igw)
    it.ignored = {"target": nat}

    assert it.plan(target=igw) == {}


@each_set
def test_drift_that_is_copied_into_the_configuration_becomes_ours(direct, kind, new_set, nat, igw):
    it = new_set({A: nat, B: nat})
    it.apply()
    by_hand(direct, "ReplaceRoute", it.state["id"], A, GatewayId=igw)
    direct.settle()

    it.apply(**entries(kind, {A: igw, B: nat}))
    assert direct.sandbox.writes == ["ReplaceRoute"]
    direct.settle()
    assert it.plan() == {}

    it.apply(**entries(kind, {B: nat}))
    assert direct.sandbox.truth.routes(it.state["id"]) == {B: nat}


@pytest.mark.parametrize("is_settled", [False, True], ids=["young", "settled"])
def test_a_route_whose_change_of_table_fails_loses_no_record(
    direct, network, table, nat, is_settled
):
    it = direct.created("route", route_table_id=table, destination=A, target=nat)
    other, sandbox = direct.sandbox.new_table(network.vpc_id), direct.sandbox
    if is_settled:
        direct.settle()

    sandbox.obstruct("CreateRoute", "UnauthorizedOperation")
    it.apply(fails=True, route_table_id=other)
    assert (it.state["route_table_id"], it.state["id"]) == (table, f"{table}_{A}")

    sandbox.obstruct("CreateRoute", "", seconds=0)
    sandbox.obstruct("DeleteRoute", "UnauthorizedOperation")
    it.apply(fails=True)
    assert it.state["records"].keys() == {f"{table}_{A}", f"{other}_{A}"}

    sandbox.obstruct("DeleteRoute", "", seconds=0)
    it.apply()
    assert (sandbox.truth.routes(table), sandbox.truth.routes(other)) == ({}, {A: nat})
    assert it.plan() == {}


@each_set
def test_a_removal_that_failed_is_named_again(direct, kind, new_set, nat):
    it = new_set({A: nat, B: nat})
    it.apply()
    direct.sandbox.obstruct("DeleteRoute", "UnauthorizedOperation")
    it.apply(fails=True, **entries(kind, {A: nat}))

    assert it.plan()["states"] == {A: "active"}
    assert it.state["states"] == {A: "active", B: "active"}


@each_set
def test_an_unknown_target_names_its_own_route_alone(kind, new_set, nat):
    it = new_set({A: nat, B: nat})
    it.apply()

    assert it.plan(**entries(kind, {A: nat, B: UNKNOWN}))["states"] == {A: "active", B: UNKNOWN}


@pytest.mark.parametrize("unset", ["", None])
def test_a_target_that_is_unset_names_its_delete(direct, table, nat, unset):
    it = direct.created("routes", route_table_id=table, routes={A: nat, B: nat})

    assert it.plan(routes={A: nat, B: unset})["states"] == {A: "active", B: None}

    it.apply()
    assert direct.sandbox.writes == ["DeleteRoute"]
    assert it.plan() == {}


def test_what_a_map_left_in_its_old_table_is_named(direct, network, table, nat):
    direct.sandbox.act("AssociateRouteTable", RouteTableId=table, SubnetId=network.subnet_id)
    it = direct.created("routes", route_table_id=table, routes={A: nat})
    it.apply(route_table_id=direct.sandbox.new_table(network.vpc_id))
    assert it.state["old_routes"] == [f"{table}_{A}"]

    assert it.plan().keys() == {"old_routes", "records"}

    it.apply()
    assert (direct.sandbox.writes, it.state["old_routes"]) == (["DeleteRoute"], [])


def test_a_propagation_that_was_stopped_by_hand_is_named(direct, network):
    vgw = network.vpn_gateway_id
    it = direct.created("route_table", vpc_id=network.vpc_id, propagating_vgws=[vgw])
    direct.sandbox.act("DisableVgwRoutePropagation", RouteTableId=it.state["id"], GatewayId=vgw)

    assert it.plan()["states"] == {vgw: UNKNOWN}


@pytest.fixture(scope="module")
def spoke(shared_network):
    hub = shared_network.new_transit_gateway(default_tables=False)
    made = shared_network.new_prefix_list(), shared_network.new_gateway_endpoint()
    return hub, shared_network.attach(hub), *made


@pytest.fixture
def every_type(direct, network, table, spoke, nat):
    """The arguments of each, and the ID that imports it."""
    hub, attachment, offices, s3 = spoke
    vpc, subnet, vgw = network.vpc_id, network.subnet_id, network.vpn_gateway_id
    made = direct.sandbox.act("CreateTransitGatewayRouteTable", TransitGatewayId=hub)
    transit = made["TransitGatewayRouteTable"]["TransitGatewayRouteTableId"]
    here, route = {"route_table_id": table}, inline(cidr_block=A, nat_gateway_id=nat)
    pair = {"transit_gateway_route_table_id": transit, "transit_gateway_attachment_id": attachment}
    return {
        "route": (here | {"destination_cidr_block": A, "nat_gateway_id": nat}, f"{table}_{A}"),
        "routes": (here | {"routes": {A: nat, B: nat}}, f"{table}_{A},{B}"),
        "route_table": ({"vpc_id": vpc, "route": [route], "propagating_vgws": [vgw]}, None),
        "route_table_association": (here | {"subnet_id": subnet}, f"{subnet}/{table}"),
        "main_route_table_association": (here | {"vpc_id": vpc}, f"{vpc}/{table}"),
        "vpc_endpoint_route_table_association": (here | {"vpc_endpoint_id": s3}, f"{s3}/{table}"),
        "vpn_gateway_route_propagation": (here | {"vpn_gateway_id": vgw}, f"{vgw}_{table}"),
        "transit_gateway_route_table": ({"transit_gateway_id": hub, "tags": {"a": "b"}}, None),
        "transit_gateway_route": (pair | {"destination_cidr_block": A}, f"{transit}_{A}"),
        "transit_gateway_prefix_list_reference": (
            pair | {"prefix_list_id": offices},
            f"{transit}_{offices}",
        ),
        "transit_gateway_route_table_association": (pair, f"{transit}_{attachment}"),
        "transit_gateway_route_table_propagation": (pair, f"{transit}_{attachment}"),
    }


each_type = pytest.mark.parametrize("kind", [n.removeprefix("routekeeper_") for n in RESOURCES])


def assert_stays_clean(direct, it):
    assert it.refresh() == {}
    direct.settle()
    assert it.refresh() == {}
    assert it.plan() == {}


@each_type
def test_nothing_changes_after_a_create_or_an_update(direct, every_type, kind):
    direct.settings = {"default_tags": {"tags": {"Team": "net"}}}
    it = direct.created(kind, **every_type[kind][0])
    assert_stays_clean(direct, it)

    assert it.plan(timeouts={"create": "1m", "update": None, "delete": None}).keys() == {"timeouts"}
    it.apply()

    assert direct.sandbox.writes == []
    assert_stays_clean(direct, it)
    assert it.state["region"] == direct.sandbox.region


@each_type
def test_wait_until_ready_gives_a_clean_plan_under_lag(direct, every_type, kind):
    direct.settle()
    direct.settings = {"wait_until_ready": True}
    direct.sandbox.weather = Weather(replica_lag_seconds=(90,))

    it = direct.created(kind, **every_type[kind][0])

    assert (it.plan(), [line for line in direct.said if "wait_until_ready" in line]) == ({}, [])


def test_a_wait_that_runs_out_warns_and_keeps_the_write(direct, table, nat):
    direct.settings = {"wait_until_ready": True}
    direct.sandbox.weather = Weather(replica_lag_seconds=(400,))

    it = direct.created("route", route_table_id=table, destination=A, target=nat)

    assert it.state["id"] == f"{table}_{A}"
    assert [f"the route {A} in {table} is not visible yet" in line for line in direct.said] == [
        True
    ]


@each_type
def test_nothing_changes_once_what_was_pending_works(direct, every_type, kind):
    direct.sandbox.weather = Weather(pending_seconds=20)
    it = direct.created(kind, **every_type[kind][0])
    direct.settle()

    assert it.refresh() == {}


@each_type
@pytest.mark.parametrize("answer", ["refused", "accepted"])
def test_nothing_changes_after_an_adoption(direct, every_type, kind, answer):
    direct.sandbox.weather = Weather(identical_create=answer)
    direct.created(kind, **every_type[kind][0])

    assert_stays_clean(direct, direct.created(kind, **every_type[kind][0]))


@pytest.mark.parametrize(
    "kind",
    [
        *("route_table_association", "main_route_table_association", "transit_gateway_route"),
        *("transit_gateway_prefix_list_reference", "transit_gateway_route_table_association"),
    ],
)
def test_nothing_changes_after_a_new_target(direct, network, every_type, kind):
    arguments = every_type[kind][0]
    it = direct.created(kind, **arguments)

    if "route_table_id" in arguments:
        it.apply(route_table_id=direct.sandbox.new_table(network.vpc_id))
    elif kind.endswith("association"):
        hub = direct.created(TRANSIT_TABLE, **every_type[TRANSIT_TABLE][0])
        it.apply(transit_gateway_route_table_id=hub.state["id"])
    else:
        it.apply(transit_gateway_attachment_id=None, blackhole=True)

    assert direct.sandbox.writes
    assert_stays_clean(direct, it)


@each_type
def test_each_is_imported_and_then_needs_no_write(direct, every_type, kind):
    arguments, import_id = every_type[kind]
    made = direct.created(kind, **arguments).state
    it = direct.resource(kind, **arguments)

    it.import_(import_id or made["id"])
    changes = it.plan()
    it.apply()

    assert direct.sandbox.writes == []
    # A table's inline entries may be other resources', so only an update can take them on.
    assert bool(changes) == (kind == "route_table")
    ours = ("records", "table_record", "adopted")
    assert it.state == made | {name: it.state[name] for name in ours if name in made}
    assert_stays_clean(direct, it)


def test_a_map_that_is_imported_by_its_table_adopts_only_what_it_declares(direct, table, nat):
    direct.created("routes", route_table_id=table, routes={A: nat, B: nat})
    it = direct.resource("routes", route_table_id=table, routes={A: nat})

    it.import_(table)
    it.apply()

    assert (direct.sandbox.writes, it.state["states"]) == ([], {A: "active"})


@pytest.mark.parametrize(
    ("kind", "import_id", "advice"),
    [
        ("routes", "vpc-1_::/0", "of the form rtb-1_10.9.0.0/16,::/0"),
        ("routes", "{}_10.9.0.0", "has no prefix length"),
        ("routes", "{}_::/0", "No read showed a static route ::/0 in rtb-\\w+ in us-east-1"),
        ("main_route_table_association", "rtbassoc-1", "of the form vpc-1/rtb-1"),
    ],
)
def test_a_wrong_import_id_is_explained(direct, table, kind, import_id, advice):
    with pytest.raises(RoutekeeperError, match=advice):
        direct.resource(kind).import_(import_id.format(table))


@pytest.mark.parametrize("kind", ["route", "route_table"])
def test_a_move_to_a_provider_in_another_region_says_where_it_looked(
    direct, network, table, nat, kind
):
    direct.settings, it = {"region": "eu-west-1"}, direct.resource(kind)
    route = {"route_table_id": table, "destination_cidr_block": A, "nat_gateway_id": nat}
    source = route if kind == "route" else {"id": table, "vpc_id": network.vpc_id, "tags": {}}
    it.state = RESOURCES[f"routekeeper_{kind}"].move(f"aws_{kind}", source)

    with pytest.raises(RoutekeeperError, match=f"{table} .*in eu-west-1"):
        it.refresh()


def test_a_region_that_is_no_longer_asked_for_stays(direct, table, nat):
    it = direct.created(
        "route", route_table_id=table, destination=A, target=nat, region="us-east-1"
    )
    direct.settings = {"region": "eu-west-1"}

    assert it.plan(region=None) == {}


def test_instance_id_is_the_target_or_else_the_targets_instance(direct, table, nat, appliances):
    (first, first_interface), (second, second_interface) = appliances
    it, account = direct.resource("route", route_table_id=table, destination=A), "123456789012"

    for target, instance in [
        ({"network_interface_id": first_interface}, first),
        ({"instance_id": first}, first),
        ({"instance_id": second}, second),
        ({"nat_gateway_id": nat}, ""),
        ({"target": first}, first),
        ({"target": second_interface}, second),
        ({"instance_id": first, "nat_gateway_id": ""}, first),
        ({"instance_id": "", "nat_gateway_id": nat}, ""),
    ]:
        it.config = {"route_table_id": table, "destination": A} | target
        it.apply()

        assert len(direct.sandbox.writes) == 1, target
        outputs = [it.state[name] for name in ("instance_id", "instance_owner_id", "origin")]
        assert outputs == [instance, instance and account, "CreateRoute"], target
        assert_stays_clean(direct, it)


def test_a_route_whose_change_from_an_instance_fails_keeps_that_target(
    direct, table, nat, appliances
):
    instance, _ = appliances[0]
    it = direct.created("route", route_table_id=table, destination=A, instance_id=instance)
    direct.sandbox.obstruct("ReplaceRoute", "UnauthorizedOperation")

    it.apply(fails=True, instance_id="", nat_gateway_id=nat)

    assert (it.state["instance_id"], it.state["nat_gateway_id"]) == (instance, None)


def test_a_failover_is_kept_under_ignore_changes(direct, table, appliances):
    (first, _), (second, interface) = appliances
    it = direct.created("route", route_table_id=table, destination=A, instance_id=first)
    by_hand(direct, "ReplaceRoute", table, A, NetworkInterfaceId=interface)
    direct.settle()
    it.refresh()

    # Terraform puts the last values of ignored arguments in the configuration.
    it.ignored = {"instance_id": first, "network_interface_id": None}
    assert it.plan(instance_id=second, network_interface_id=interface) == {}
    with pytest.raises(BadInput, match="exclude each other"):
        it.plan(instance_id=first)


def tag(direct, it, **tags):
    listed = [{"Key": key, "Value": value} for key, value in tags.items()]
    direct.sandbox.act("CreateTags", Resources=[it.state["id"]], Tags=listed)


def live_tags(direct, it):
    tags = direct.sandbox.truth.tags(it.state["id"])
    return {key: value for key, value in tags.items() if key != "routekeeper:owner"}


def test_default_tags_are_written_and_ignored_ones_are_left(direct, network):
    ignored = {"ignore_tags": {"keys": ["Seen"], "key_prefixes": ["kubernetes.io/"]}}
    theirs = {"Seen": "today", "kubernetes.io/role": "1"}
    direct.settings = ignored | {"default_tags": {"tags": {"Team": "net", "Name": "any"}}}
    it = direct.created("route_table", vpc_id=network.vpc_id, tags={"Name": "a"})
    tag(direct, it, **theirs)
    assert_stays_clean(direct, it)
    assert it.state["tags_all"] == {"Team": "net", "Name": "a"}

    direct.settings = ignored | {"default_tags": {"tags": {"Cost": "7"}}}
    assert it.refresh() == {}
    planned = it.plan()
    it.apply()

    assert (planned["tags_all"], "tags" in planned) == ({"Cost": "7", "Name": "a"}, False)
    assert live_tags(direct, it) == theirs | {"Cost": "7", "Name": "a"}
    assert_stays_clean(direct, it)


def test_tags_that_were_changed_by_hand_are_put_right(direct, network):
    direct.settings = {"default_tags": {"tags": {"Team": "net"}}}
    it = direct.created("route_table", vpc_id=network.vpc_id)
    direct.settle()
    tag(direct, it, Team="other", Stray="1")

    assert it.plan()["tags_all"] == {"Team": "net"}
    it.apply()

    assert live_tags(direct, it) == {"Team": "net", "Stray": "1"}
    assert_stays_clean(direct, it)


def test_unknown_default_tags_do_not_stop_a_read(direct, network):
    direct.settings = {"default_tags": {"tags": {"Team": "net"}}}
    it = direct.created("route_table", vpc_id=network.vpc_id)
    direct.settings = {"default_tags": {"tags": {"Team": UNKNOWN}}}

    assert it.refresh() == {}
    assert it.plan()["tags_all"] is UNKNOWN

    direct.settings = {"profile": UNKNOWN}
    with pytest.raises(RoutekeeperError, match="only known after apply"):
        it.refresh()


def test_a_main_table_that_another_state_chose_is_taken_only_if_asked(direct, network, table):
    vpc, main = network.vpc_id, "main_route_table_association"
    other = direct.sandbox.new_table(vpc)
    first = direct.created(main, vpc_id=vpc, route_table_id=table)
    second = direct.resource(main, vpc_id=vpc, route_table_id=other, timeouts=BRIEF)

    second.apply(fails=True)
    assert direct.sandbox.writes == []

    second.apply(on_conflict="replace")
    assert second.state["original_route_table_id"] == first.state["original_route_table_id"]


def test_a_main_table_that_only_a_stale_read_shows_is_written(direct, network, table):
    vpc, main = network.vpc_id, "main_route_table_association"
    it = direct.created(main, vpc_id=vpc, route_table_id=table)
    direct.settle()
    direct.sandbox.weather = Weather(replica_lag_seconds=(30,))
    direct.sandbox.act(
        "ReplaceRouteTableAssociation",
        AssociationId=it.state["association_id"],
        RouteTableId=it.state["original_route_table_id"],
    )

    direct.created(main, vpc_id=vpc, route_table_id=table)

    assert direct.sandbox.truth.main_table(vpc) == table


def test_a_main_table_that_its_association_had_to_leave_is_nobodys(direct, network, table):
    vpc, main = network.vpc_id, "main_route_table_association"
    it = direct.created(main, vpc_id=vpc, route_table_id=table)
    direct.sandbox.act("DeleteRouteTable", RouteTableId=it.state["original_route_table_id"])
    it.destroy()

    direct.created(main, vpc_id=vpc, route_table_id=(other := direct.sandbox.new_table(vpc)))

    assert direct.sandbox.truth.main_table(vpc) == other
