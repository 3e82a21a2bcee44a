"""What a hub's diagram says."""

from pulumi_routekeeper.layout.arguments import ArgumentReader
from pulumi_routekeeper.layout.diagram import mermaid
from pulumi_routekeeper.layout.spec import Segment
from pulumi_routekeeper.layout.transit_layout import lay_out_hub


def test_each_segment_is_a_tree_of_what_it_reaches():
    routes = {"0.0.0.0/0": "tgw-attach-3", "pl-1": "tgw-attach-3", "10.0.0.0/8": "blackhole"}
    segments = {
        "dev": Segment(attachments={"ci": "tgw-attach-1"}, propagate_from="shared", routes=routes),
        "shared": Segment(
            attachments={"dns": "tgw-attach-2", "vpn": "tgw-attach-3"}, static_only="vpn"
        ),
    }

    diagram = mermaid(lay_out_hub(ArgumentReader("hub"), "hub", "tgw-1", segments, None), {})

    assert diagram.split("\n  ") == [
        "flowchart LR",
        's0(["ci: tgw-attach-1"]) --> t0["dev"]',
        't0 -->|"0.0.0.0/0<br>pl-1"| g0{{"shared: vpn"}}',
        't0 -->|"10.0.0.0/8"| g1{{"blackhole"}}',
        't0 -.->|"propagated"| g2{{"shared: dns"}}',
        's1(["dns: tgw-attach-2<br>vpn: tgw-attach-3"]) --> t1["shared"]',
        't1 -.- n1("no routes")',
    ]
