"""The layout and its diagram, with no engine."""

import re
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pulumi import ResourceOptions

from pulumi_routekeeper import Routes, Tier, TransitGatewayRoutes, Via, VpcRouting
from pulumi_routekeeper.components import names
from pulumi_routekeeper.layout.arguments import ArgumentReader
from pulumi_routekeeper.layout.diagram import mermaid
from pulumi_routekeeper.layout.spec import Vpc
from pulumi_routekeeper.layout.tables import VPN
from pulumi_routekeeper.layout.vpc_layout import lay_out_vpc
from routekeeper.errors import BadInput

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


class Later:
    """Stands for an Output."""

    def apply(self, func):
        return Later()

    async def is_known(self):
        return False


def laid_out(vpc):
    reader = ArgumentReader("net")
    layout = lay_out_vpc(reader, "net", vpc)
    reader.raise_problems()
    return layout


def tables(vpc):
    return {table.path: table for table in laid_out(vpc).tables}


def routes(table):
    return {route.destination: route.target for route in table.routes}


def id_for(prefix, *path):
    return f"{prefix}-{'/'.join(path).encode().hex()}"


def vpc_of(egress_by_tier, zones, ipv6=False):
    extra = {"10.9.0.0/16": "pcx-1", "10.8.0.0/16": {z: id_for("vpce", z) for z in zones}}
    return Vpc(
        vpc_id="vpc-1",
        internet_gateway_id="igw-1",
        nat_gateway_ids={zone: id_for("nat", zone) for zone in zones},
        egress_only_gateway_id="eigw-1" if ipv6 else None,
        ipv6=ipv6,
        tiers={
            tier: Tier(
                subnets={z: id_for("subnet", tier, z) for z in zones}, egress=egress, routes=extra
            )
            for tier, egress in egress_by_tier.items()
        },
    )


def one_tier(**changes):
    fields = {"subnets": {"a": "subnet-1", "b": "subnet-2"}, "egress": "none"} | changes
    return {"app": Tier(**fields)}


# A small alphabet, so that names that could run together do turn up.
a_name = st.from_regex(r"[ab][ab.-]{0,3}", fullmatch=True)
some_zones = st.lists(a_name, min_size=1, max_size=4, unique=True)
some_tiers = st.dictionaries(
    a_name, st.sampled_from(["internet", "nat", "none"]), min_size=1, max_size=4
)


@seeded
@given(some_tiers, some_zones, st.booleans())
def test_each_subnet_has_its_own_table_with_only_its_tiers_way_out(egress_by_tier, zones, ipv6):
    laid = tables(vpc_of(egress_by_tier, zones, ipv6))

    assert set(laid) == {(tier, zone) for tier in egress_by_tier for zone in zones}
    for (tier, zone), table in laid.items():
        four, six = {
            "internet": ("igw-1", "igw-1"),
            "nat": (id_for("nat", zone), "eigw-1"),
            "none": (None, None),
        }[egress_by_tier[tier]]
        assert table.serves == {(tier, zone): id_for("subnet", tier, zone)}
        assert routes(table).get("0.0.0.0/0") == four
        assert routes(table).get("::/0") == (six if ipv6 else None)
        assert routes(table)["10.8.0.0/16"] == id_for("vpce", zone)


@seeded
@given(some_tiers, some_zones, st.data())
def test_order_changes_nothing(egress_by_tier, zones, data):
    shuffled_tiers = dict(data.draw(st.permutations(list(egress_by_tier.items()))))
    shuffled = vpc_of(shuffled_tiers, data.draw(st.permutations(zones)))

    assert laid_out(shuffled) == laid_out(vpc_of(egress_by_tier, zones))


@seeded
@given(some_tiers, some_zones)
def test_a_new_first_zone_or_tier_changes_no_other_table(egress_by_tier, zones):
    before = tables(vpc_of(egress_by_tier, zones))
    after = tables(vpc_of({"0": "nat"} | egress_by_tier, ["0", *zones]))

    assert {path: after[path] for path in before} == before


@seeded
@given(st.sets(st.tuples(a_name, a_name, a_name, a_name), min_size=2, max_size=30))
def test_names_never_meet(paths):
    paths |= {("a", "a-b", "a", "a"), ("a", "a", "b-a", "a"), ("a-a", "b", "a", "a")}

    assert len({names.part(*path) for path in paths}) == len(paths)


def test_child_names_are_permanent():
    named = {"hub": Via("tgw-1", destination=Later()), " 2001:0DB8::/32": "tgw-1"}
    table = tables(Vpc(vpc_id="vpc-1", tiers=one_tier(routes=named)))["app", "a"]
    name = names.part("net", *table.path)

    assert [names.route(name, route) for route in table.routes] == [
        "net[app][a]-2001_db8__/32",
        "net[app][a][hub]",
    ]
    assert names.association("net", table.path) == "net[app][a]-association"
    assert names.source(name, VPN) == "net[app][a]-propagation"


def test_case_spaces_and_empty_strings_are_clean_input():
    clean = Vpc(
        vpc_id="vpc-1",
        nat_gateway_ids={"a": "nat-a"},
        tiers=one_tier(egress="nat", routes={"2001:db8::/32": "pcx-a"}),
    )
    messy = Vpc(
        vpc_id=" VPC-1",
        nat_gateway_ids="NAT-A ",
        internet_gateway_id="",
        ipv6=" False",
        tags="",
        tiers=one_tier(egress=" NAT", ipv6="", routes={"2001:0DB8::/32 ": Via("PCX-A")}),
    )

    assert laid_out(messy) == laid_out(clean)


def test_a_tier_can_opt_out_of_ipv6_and_its_tags_win():
    tiers = one_tier(egress="nat", ipv6=False, tags={"team": "app", "cost": 7})
    vpc = Vpc(vpc_id="vpc-1", nat_gateway_ids="nat-1", ipv6=True, tiers=tiers)
    table = tables(replace(vpc, tags={"team": "net", "env": "prod"}))["app", "b"]

    assert routes(table) == {"0.0.0.0/0": "nat-1"}
    assert table.tags == {"Name": "net-app-b", "team": "app", "env": "prod", "cost": "7"}


def test_none_leaves_a_zone_without_the_route():
    tiers = one_tier(routes={"10.0.1.0/24": {"a": "vpce-1", "b": None}})
    laid = tables(Vpc(vpc_id="vpc-1", tiers=tiers))

    assert (routes(laid["app", "a"]), routes(laid["app", "b"])) == ({"10.0.1.0/24": "vpce-1"}, {})


def test_a_lone_dependency_a_blank_adopt_id_and_an_unused_gateway_are_clean_input():
    attachment = SimpleNamespace(urn=Later())
    tiers = one_tier(
        routes={"::/0": Via("tgw-1", depends_on=attachment)}, adopt_ids={"a": "rtb-1", "b": ""}
    )
    a, b = tables(Vpc(vpc_id="vpc-1", egress_only_gateway_id="eigw-1", tiers=tiers)).values()

    assert a.routes[0].depends_on == [attachment]
    assert (a.adopt_id, b.adopt_id) == ("rtb-1", None)


def test_a_nat_gateway_is_known_by_its_id_or_by_being_listed():
    nat = Later()
    layout = laid_out(Vpc(vpc_id="vpc-1", nat_gateway_ids=nat, tiers=one_tier()))

    assert list(filter(layout.is_nat, [nat, Later(), "nat-2", "tgw-1"])) == [nat, "nat-2"]


@pytest.mark.parametrize(
    ("egress", "ipv4", "ipv6"),
    [
        (" TGW-1", "tgw-1", "tgw-1"),
        (Via("vpce-1"), "vpce-1", "vpce-1"),
        ("nat-1", "nat-1", "eigw-1"),
        ({"a": "eni-1", "b": None}, "eni-1", "eni-1"),
    ],
)
def test_egress_takes_any_target(egress, ipv4, ipv6):
    gateways = {"egress_only_gateway_id": "eigw-1", "ipv6": True}
    table = tables(Vpc(vpc_id="vpc-1", tiers=one_tier(egress=egress), **gateways))["app", "a"]

    assert routes(table) == {"0.0.0.0/0": ipv4, "::/0": ipv6}


def test_a_shared_table_serves_every_zone_under_the_associations_usual_names():
    tiers = one_tier(egress="igw-1", shared_table=True, adopt_ids={"a": "rtb-1", "b": "RTB-1"})
    [table] = tables(Vpc(vpc_id="vpc-1", tiers=tiers)).values()

    assert (table.adopt_id, table.is_public) == ("rtb-1", True)
    assert list(names.of_table("net", table, packed=False)) == [
        "net[app][shared]",
        "net[app][a]-association",
        "net[app][b]-association",
        "net[app][shared]-0.0.0.0/0",
    ]


def ingress(entries):
    return {"internet_gateway_id": "igw-1", "ingress_routes": entries}


LATER = Later()
MANY = {f"10.{i // 256}.{i % 256}.0/24": "pcx-1" for i in range(1001)}
TWICE = {"x": Via("pcx-1", destination=LATER), "y": Via("pcx-1", destination=LATER)}


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ({"tiers": {}}, "tiers: is empty"),
        ({"tiers": {"app": {"subnets": {}}}}, "expected Tier("),
        ({"tiers": {"My App": one_tier()["app"]}}, "Write 'my-app'"),
        ({"tiers": one_tier(subnets={})}, "subnets: is empty"),
        ({"tiers": one_tier(subnets=["subnet-1"])}, "expected a dict, not a list"),
        ({"tiers": one_tier(subnets=LATER)}, "must be a plain dict"),
        ({"tiers": one_tier(subnets={1: "subnet-1"})}, "a name must be text"),
        ({"tiers": one_tier(subnets={"a" * 64: "subnet-1"})}, "at most 63 characters"),
        ({"tiers": one_tier(subnets={"a": " "})}, "['a']: is empty"),
        ({"tiers": one_tier(subnets={"a": "subnet-1", "b": "SUBNET-1"})}, "Use each ID once"),
        ({"tiers": one_tier(subnets={"a": LATER, "b": LATER})}, "Use each ID once"),
        ({"on_loss": "stop"}, 'expected "warn" or "fail"'),
        ({"accepted_losses": ["10.0.0.0"]}, "has no prefix length"),
        ({"accepted_losses": ["app"]}, 'Write {"app": "all"}'),
        ({"accepted_losses": LATER}, "must be a plain value"),
        ({"accepted_losses": {"ap": "all"}}, "there is no such tier. Give one of ['app']"),
        ({"accepted_losses": {"app": ["office"]}}, "is not a CIDR block"),
        ({"tiers": one_tier(egress="tgw-attach-1")}, "is an attachment"),
        ({"tiers": one_tier(egress="cagw-1"), "ipv6": True}, "takes IPv4 only"),
        ({"tiers": one_tier(egress={"a": "tgw-1"})}, "has no target for zone b"),
        ({"tiers": one_tier(egress=Via("tgw-1", destination="::/0"))}, "is the default route"),
        (
            {"tiers": one_tier(egress={"a": "i-1", "b": "i-2"}, shared_table=True)},
            "differs by zone",
        ),
        ({"tiers": one_tier(adopt_ids={"a": "rtb-1", "b": "rtb-1"})}, "or shared_table=True"),
        ({"tiers": one_tier(adopt_ids={"a": "rtb-1", "b": "rtb-2"}, shared_table=True)}, "one ID"),
        (
            {
                "tiers": one_tier(previous_name="db")
                | {"db": Tier(subnets={"a": LATER}, egress="none")}
            },
            "reuse its name in a later run",
        ),
        ({"tiers": one_tier(egress="")}, 'expected "internet", "nat", "none" or a target'),
        ({"tiers": one_tier(egress="internet")}, "Set internet_gateway_id"),
        ({"tiers": one_tier(nat64=True)}, "needs a NAT gateway for zone a, b"),
        ({"tiers": one_tier(propagate_vpn=True)}, "Set vpn_gateway_id"),
        ({"tiers": one_tier(adopt_ids={"c": "rtb-1"})}, "has no subnet"),
        ({"tiers": one_tier(routes={"10.9.3.7/16": "pcx-1"})}, "Did you mean 10.9.0.0/16?"),
        ({"tiers": one_tier(routes={"10.9.0.0/16": {"a": "vpce-1"}})}, "no target for zone b"),
        ({"tiers": one_tier(routes={"10.9.0.0/16": "eigw-1"})}, "takes IPv6 only"),
        ({"tiers": one_tier(routes={"10.9.0.0/16": object()})}, "For a resource, use its id"),
        ({"tiers": one_tier(routes={"::/0": Via("tgw-1", depends_on="x")})}, "list of resources"),
        ({"tiers": one_tier(routes={LATER: "pcx-1"})}, "a key cannot be an Output"),
        ({"tiers": one_tier(routes=TWICE)}, "routes['x'] routes this destination too"),
        ({"tiers": one_tier(routes=MANY)}, "the limit is 1000"),
        (
            {"tiers": one_tier(egress="nat"), "nat_gateway_ids": {"a": "nat-1", "c": "nat-2"}},
            "needs a NAT gateway for zone b",
        ),
        (
            {"tiers": one_tier(egress="nat", ipv6=True), "nat_gateway_ids": "nat-1"},
            "Set egress_only_gateway_id",
        ),
        (
            {
                "tiers": one_tier(egress="nat", routes={"0.0.0.0/0": "tgw-1"}),
                "nat_gateway_ids": "nat-1",
            },
            "routes['0.0.0.0/0']: tiers['app'].egress routes 0.0.0.0/0 too",
        ),
        ({"tiers": one_tier(routes={"::/0": Via("tgw-1", depends_on=["x"])})}, "not their IDs"),
        ({"tiers": one_tier(routes={"::/0": {"a": "vpce-1", "b": ""}})}, "['b']: is empty"),
        (ingress({"10.0.1.0/24": "nat-1"}), "cannot lead to nat-1"),
        (ingress({"web": Via("tgw-1", destination=LATER)}), "cannot lead to tgw-1"),
        (ingress({"pl-1": "eni-1"}), "takes no prefix list"),
        ({"opts": {"protect": True}}, "expected ResourceOptions(...), not a dict"),
        ({"opts": ResourceOptions(ignore_changes=["tiers"])}, 'takes only ["target"]'),
        ({"ingress_routes": {"10.0.1.0/24": "vpce-1"}}, "Set internet_gateway_id"),
        ({"ipv6": LATER}, "must be a plain value"),
        ({"tags": {"aws:x": "y"}}, "reserved prefix"),
        ({"tags": dict.fromkeys(map(str, range(48)), "")}, "with Name, app has 49"),
        ({"ready_timeout_seconds": -1}, "expected a number of seconds"),
        ({"on_conflict": "steal"}, 'expected "adopt" or "replace"'),
        ({"region": "mars"}, "expected a region"),
        ({"child_aliases": {"net-app-a": "old"}}, "Did you mean 'net[app][a]'?"),
        ({"child_aliases": {"net[app][a]": "urn:pulumi:dev"}}, "expected a whole URN"),
    ],
)
def test_one_mistake_gives_one_problem(arguments, problem):
    with pytest.raises(BadInput) as refused:
        VpcRouting("net", **{"vpc_id": "vpc-1", "tiers": one_tier()} | arguments)

    (only,) = str(refused.value).splitlines()
    assert problem in only


def test_too_many_routes_in_all_are_refused():
    subnets = {f"z{i}": f"subnet-{i}" for i in range(11)}
    tiers = one_tier(subnets=subnets, routes=dict(list(MANY.items())[:1000]))

    with pytest.raises(BadInput, match="make 11000 routes; the limit is 10000"):
        laid_out(Vpc(vpc_id="vpc-1", tiers=tiers))


def test_route_sets_name_every_problem():
    with pytest.raises(BadInput) as vpc:
        Routes("x", route_table_id="", routes={"::/0": {"a": "igw-1"}, "hub": "tgw-attach-1"})
    with pytest.raises(BadInput) as transit:
        TransitGatewayRoutes("x", transit_gateway_route_table_id="rtb-1", routes={"pl-1": "tgw-1"})

    assert len(vpc.value.problems) == 4
    assert "only a Tier takes targets by zone" in str(vpc.value)
    assert len(transit.value.problems) == 2


@seeded
@given(st.text())
def test_any_text_stays_inside_its_label(text):
    layout = laid_out(Vpc(vpc_id="vpc-1", tiers=one_tier(routes={"10.9.0.0/16": LATER})))

    (label,) = re.findall(r'g0\{\{"([^"<>`%&\n]*)"\}\}\n', mermaid(layout, {LATER: text}))

    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == text


def test_unknown_targets_stay_apart_and_equal_ones_merge():
    first, second, same = Later(), Later(), Later()
    targets = dict(zip(list(MANY)[:4], [first, second, same, "pcx-1"], strict=True))
    layout = laid_out(Vpc(vpc_id="vpc-1", tiers=one_tier(routes=targets)))

    diagram = mermaid(layout, {same: "pcx-1"})

    assert diagram.count("known after up") == 2 * len(layout.tables)
    assert diagram.count("pcx-1") == len(layout.tables)
