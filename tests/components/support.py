"""What the engine tests of the components share."""

from pathlib import Path

from pulumi import dynamic

from pulumi_routekeeper import Tier, VpcRouting

ROOT = Path(__file__).parents[2]
EGRESS = {"public": "internet", "private": "nat", "data": "none", "batch": "nat"}


class Site:
    """A VPC whose subnets and NAT gateways are made when a program first needs them."""

    def __init__(self, network):
        self.network, self.subnets, self.nats = network, {}, {}

    def subnet(self, tier, zone):
        if (tier, zone) not in self.subnets:
            self.subnets[tier, zone] = self.network.new_subnet()
        return self.subnets[tier, zone]

    def nat(self, zone):
        if zone not in self.nats:
            self.nats[zone] = self.network.new_nat_gateway()
        return self.nats[zone]

    def program(self, zones, tiers=("public", "private"), nat_zones=None, name="net", **more):
        arguments = {
            "vpc_id": self.network.vpc_id,
            "internet_gateway_id": self.network.internet_gateway_id,
            "nat_gateway_ids": {zone: self.nat(zone) for zone in nat_zones or zones},
            "tiers": {
                tier: Tier(subnets={z: self.subnet(tier, z) for z in zones}, egress=EGRESS[tier])
                for tier in tiers
            },
        }
        return lambda: VpcRouting(name, **arguments | more)


def subnet_in_use(network):
    subnet = network.new_subnet()
    network.new_interface(subnet)
    return subnet


def routes_of(sandbox, network, subnet_id):
    return sandbox.truth.routes(sandbox.truth.associations(network.vpc_id)[subnet_id])


def made_later(name, value):
    """`value` as another resource's output, which a first preview does not know."""
    return StandIn(name, value).id.apply(lambda _: value)


class _Provider(dynamic.ResourceProvider):
    serialize_as_secret_always = False

    def create(self, props):
        return dynamic.CreateResult("stand-in", props)

    def diff(self, _id, olds, news):
        changed = ["value"] if olds["value"] != news.get("value") else []
        return dynamic.DiffResult(bool(changed), changed, delete_before_replace=True)


class StandIn(dynamic.Resource):
    """Any other provider's resource. A new value replaces it, deleting first."""

    def __init__(self, name, value):
        super().__init__(_Provider(), name, {"value": value})


def steps_of(run, *arguments):
    """Each step of an `up` or a `preview` that is not a no-op, as (operation, name), in order."""
    events = []
    run(*arguments, on_event=events.append)
    steps = [each.resource_pre_event.metadata for each in events if each.resource_pre_event]
    return [(s.op.value, s.urn.split("::", 3)[3]) for s in steps if s.op.value != "same"]
