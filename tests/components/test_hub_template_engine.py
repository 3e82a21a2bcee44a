"""Deploy the hub template's transit routing to the sandbox.

pulumi-aws's plugin is not available offline, so the sandbox makes the gateway and attachments.
"""

from importlib import import_module
from ipaddress import IPv4Network
from types import SimpleNamespace

import pulumi

from tests.cli.support import Hub
from tests.components.support import ROOT

SPOKE = "network:index:Spoke"
SUPERNET = "10.0.0.0/8"


def test_each_segment_reaches_what_the_readme_says(stack, sandbox, network, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "templates" / "transit-hub")
    settings, segments = map(import_module, ["settings", "segments"])
    segment_of = {"apps": "production", "tests": "development", "lab": "flat"}
    hub = Hub(sandbox, network, *segment_of)

    def program():
        plans, spokes = {}, {}
        for name, segment in segment_of.items():
            spokes[name] = spoke = pulumi.ComponentResource(SPOKE, name)
            plans[name] = settings.VpcPlan(IPv4Network(hub.vpcs[name].cidr), segment)
            spoke.name, spoke.plan = name, plans[name]
            spoke.attachment = SimpleNamespace(id=hub.attachments[name])
        config = settings.Settings(IPv4Network(SUPERNET), plans, ["a"])
        segments.route_hub(SimpleNamespace(id=hub.id), spokes, {}, config)

    stack.up(program)

    reached = {"apps": ["apps", "lab"], "tests": ["tests", "lab"], "lab": list(segment_of)}
    for source, names in reached.items():
        routes = {hub.vpcs[name].cidr: hub.attachments[name] for name in names}
        found = sandbox.truth.attachment_routes(hub.attachments[source])
        assert found == routes | {SUPERNET: "blackhole"}
