"""Check who reaches whom, from every zone to every zone. Run `pytest` before `pulumi up`.

A trace judges routes only, not security groups, network ACLs or firewall rules.
"""

import pytest

WORKLOADS = ["production", "development", "shared", "flat"]
ON_THE_INTERNET = "203.0.113.10"


@pytest.mark.parametrize(
    ("source", "target"), [("development", "production"), ("production", "development")]
)
def test_development_and_production_are_apart(network, source, target):
    for trace in network.traces(network.subnets(source), network.hosts(target)):
        # `not trace.is_routed` would let a packet arrive, so long as its reply is lost.
        assert trace.end == "blackhole", str(trace)


@pytest.mark.parametrize("source", ["production", "development"])
def test_shared_services_answer(network, source):
    for trace in network.traces(network.subnets(source), network.hosts("shared")):
        assert trace.end == "local", str(trace)
        assert [reply.end for reply in trace.back] == ["local"], str(trace)


@pytest.mark.parametrize("segment", WORKLOADS)
def test_a_segment_reaches_itself_and_the_flat_spokes(network, segment):
    for trace in network.traces(network.subnets(segment), network.hosts(segment, "flat")):
        assert trace.end == "local", str(trace)


def test_the_internet_answers_if_there_is_egress(network):
    for trace in network.traces(network.subnets(*WORKLOADS), [ON_THE_INTERNET]):
        if network.settings.names_in("egress"):
            assert trace.end == "internet", str(trace)
            assert [reply.end for reply in trace.back] == ["local"], str(trace)
        else:
            assert trace.end == "no route", str(trace)


def test_nat_gateways_and_firewalls_serve_their_own_zone(network):
    if not network.settings.names_in("egress"):
        pytest.skip("this stack has no egress")
    for trace in network.traces(network.subnets(*WORKLOADS), [ON_THE_INTERNET]):
        targets = [*trace.targets, *(each for reply in trace.back for each in reply.targets)]
        subnets = filter(None, map(network.gateway_subnets.get, targets))
        assert set(map(network.zone, subnets)) == {network.zone(trace.hops[0].source)}, str(trace)


def test_the_firewall_sees_both_directions(network):
    if not network.settings.names_in("inspection"):
        pytest.skip("this stack has no inspection")
    addresses = network.hosts("shared")
    if network.settings.names_in("egress"):
        addresses.append(ON_THE_INTERNET)
    for trace in network.traces(network.subnets("production", "development", "flat"), addresses):
        (reply,) = trace.back
        for direction in (trace, reply):
            assert len(network.aws.endpoints.keys() & direction.targets) == 1, str(trace)
    # A trace keeps to its sender's zone. Between zones, appliance mode picks one for both ways.
    modes = network.aws.arguments("VpcAttachment", "applianceModeSupport")
    assert modes["vpcattachment:inspection"] == "enable"
