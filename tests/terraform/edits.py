"""Everyday edits to a VPC's routing, and the gap that each gives a subnet.

`test_edits.py` makes each edit with Routekeeper, and `aws_edits.py` with the AWS provider. Both
apply a saved plan in a second checkout. A route to a deleted NAT gateway counts as a gap.
"""

import json
import shutil
import sys
from dataclasses import dataclass, field, replace
from enum import IntEnum
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

from tests.terraform.workspace import resource

ANYWHERE, OFFICE = "0.0.0.0/0", "192.168.0.0/16"


class Gap(IntEnum):
    NONE = 0
    BRIEF = 1  # from one routing call to another
    LONG = 2  # for as long as it takes to delete a NAT gateway
    LASTING = 3  # the apply has ended, and the subnet has no way out


@dataclass(frozen=True)
class Layout:
    """Describes a module with numbered NAT gateways and tables, and two subnets."""

    nats: tuple = (0, 1)  # the gateways that exist, by their number in the test
    tables: int = 2
    defaults: tuple = ((0, 0), (1, 1))  # for each set of routes: its table and its gateway
    subnets: tuple = (0, 1)  # each subnet's table
    has_office: bool = False
    name: str = "private"
    lookup: int = 0  # if set, the table IDs come from a lookup that is repeated when this changes


@dataclass(frozen=True)
class Edit:
    after: Layout
    with_aws: tuple  # each subnet's gap with the AWS provider, which aws_edits.py checks
    before: Layout = field(default_factory=Layout)
    replaced: str = ""  # the type of the second instance that -replace names
    with_ours: tuple = (Gap.NONE, Gap.NONE)
    uses_maps: bool = False
    races: bool = False  # the AWS provider's calls race, and `with_aws` is its best case


_TWO = Layout()
_ONE = Layout(nats=(0,), tables=1, defaults=((0, 0),), subnets=(0, 0))
_SPARE_TABLE = replace(_TWO, tables=3)
_FOLLOWED = replace(_SPARE_TABLE, defaults=((0, 0), (2, 1)), subnets=(0, 2))
_NEITHER, _SECOND, _BOTH = (Gap.NONE,) * 2, (Gap.NONE, Gap.BRIEF), (Gap.BRIEF,) * 2
EDITS = {
    "add a route": Edit(replace(_TWO, has_office=True), _NEITHER),
    "remove a route": Edit(_TWO, _NEITHER, before=replace(_TWO, has_office=True)),
    "retarget a route": Edit(replace(_TWO, defaults=((0, 0), (1, 0))), _NEITHER),
    "retag the tables": Edit(replace(_TWO, name="apps"), _NEITHER),
    "move a subnet": Edit(replace(_TWO, subnets=(0, 0)), _NEITHER),
    "go to one NAT gateway": Edit(_ONE, _SECOND),
    "go to one NAT gateway, with maps": Edit(_ONE, _SECOND, uses_maps=True),
    "go to two NAT gateways": Edit(_TWO, _NEITHER, before=_ONE, races=True),
    "replace a NAT gateway": Edit(
        replace(_TWO, nats=(0, 2)), (Gap.NONE, Gap.LONG), with_ours=(Gap.NONE, Gap.LONG)
    ),
    "replace a route": Edit(_TWO, _SECOND, replaced="route.default"),
    "replace a table": Edit(_TWO, _SECOND, replaced="route_table.it"),
    "move a route and its subnet": Edit(_FOLLOWED, _SECOND, before=_SPARE_TABLE),
    "move a map and its subnet": Edit(_FOLLOWED, _SECOND, before=_SPARE_TABLE, uses_maps=True),
    "look the tables up again": Edit(
        replace(_TWO, lookup=2), _BOTH, before=replace(_TWO, lookup=1)
    ),
}


class Deployment:
    """Deploys layouts in one VPC, and watches its subnets.

    `provider` is "aws" or "routekeeper". In a half-moved stack, `associations` is the other.
    """

    def __init__(self, tofu, sandbox, network, provider, associations=None):
        self.tofu, self._sandbox, self._network = tofu, sandbox, network
        self._provider, self._associations = provider, associations or provider
        self._subnets = [network.new_subnet(), network.new_subnet()]
        self._nats = [network.new_nat_gateway() for _ in range(3)]
        self._office, self._ec2 = network.peering_id, sandbox.ec2
        self._all_routed = Event()
        self.gaps = [Gap.NONE] * 2

    def __enter__(self):
        delete_nat = self._delete_nat

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                delete_nat(self.path[1:])
                self.send_response(200)
                self.end_headers()

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        Thread(target=self._server.serve_forever, args=[0.01]).start()
        self.tofu.init(with_aws=self._uses_aws)
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def make(self, edit):
        """Deploy what the edit starts from, make the edit, and return each subnet's gap."""
        self.tofu.apply(*self.blocks(edit.before, edit.uses_maps))
        options = [f"-replace={self._provider}_{edit.replaced}[1]"] if edit.replaced else []
        self.apply_in_second_checkout(self.blocks(edit.after, edit.uses_maps), options)
        return tuple(self.gaps)

    def apply_in_second_checkout(self, blocks, options=(), status=0):
        first = self.tofu
        first.write(*blocks)
        first.run("plan", "-out=saved", *options)
        (folder := first.folder / "second").mkdir()
        self.tofu = type(first)(folder, first.mirror, self._sandbox, first.engine)
        for name in ("main.tf", "terraform.tfstate", "saved", ".terraform.lock.hcl"):
            shutil.copy(first.folder / name, folder)
        self.tofu.init(with_aws=self._uses_aws)
        if first.notes_folder.exists():
            shutil.copytree(first.notes_folder, self.tofu.notes_folder)
        self._sandbox.after_call = lambda call: call.applied and self._look(Gap.BRIEF)
        said = self.tofu.run("apply", "saved", status=status)
        self._look(Gap.LASTING)
        return said

    def blocks(self, layout, uses_maps=False):
        """Write theirs as the public VPC module does, and ours as the manual does."""
        provider, is_ours = self._provider, self._provider == "routekeeper"
        tables = f"{provider}_route_table.it[*].id"
        yield resource(
            f"{provider}_route_table",
            count=layout.tables,
            vpc_id=self._network.vpc_id,
            tags={"Name": layout.name},
        )
        if layout.lookup:
            yield resource(
                "terraform_data", "ids", f"input = {tables}", triggers_replace=layout.lookup
            )
            tables = "terraform_data.ids.output"
        yield self._nat_gateways(layout)
        table = f"${{element({tables}, {_pick(each[0] for each in layout.defaults)})}}"
        gateway = _pick(each[1] for each in layout.defaults)
        nat = f"${{element(terraform_data.nat[*].output, {gateway})}}"
        each = {"count": len(layout.defaults), "route_table_id": table}
        kind = "routes" if is_ours and uses_maps else "route"
        entry = {"destination_cidr_block": ANYWHERE, "nat_gateway_id": nat}
        entry = {"routes": {ANYWHERE: nat}} if kind == "routes" else entry
        yield resource(f"{provider}_{kind}", "default", **each, **entry)
        if layout.has_office:
            office = {"destination_cidr_block": OFFICE, "vpc_peering_connection_id": self._office}
            yield resource(f"{provider}_route", "office", **each, **office)
        waits = f"depends_on = [{provider}_{kind}.default]" * (self._associations == "routekeeper")
        yield resource(
            f"{self._associations}_route_table_association",
            body=f"subnet_id = {_pick(self._subnets)}\n{waits}",
            count=2,
            route_table_id=f"${{element({tables}, {_pick(layout.subnets)})}}",
        )

    @property
    def _uses_aws(self):
        return "aws" in (self._provider, self._associations)

    def _nat_gateways(self, layout):
        """Stand in for aws_nat_gateway, so that our half needs no AWS provider."""
        url = f"http://127.0.0.1:{self._server.server_port}/${{self.input}}"
        fetch = f"import urllib.request as it; it.build_opener(it.ProxyHandler({{}})).open('{url}')"
        body = f"""input = {_pick(self._nats[n] for n in layout.nats)}
            triggers_replace = {_pick(layout.nats)}
            provisioner "local-exec" {{
                when = destroy
                interpreter = {json.dumps([sys.executable, "-Sc"])}
                command = "{fetch}"
            }}"""
        return resource("terraform_data", "nat", body, count=len(layout.nats))

    def _delete_nat(self, nat_id):
        self._ec2.delete_nat_gateway(NatGatewayId=nat_id)
        self._look(Gap.BRIEF)
        # A real deletion takes a minute. This one ends once no subnet is cut off, and otherwise
        # gives the AWS provider ample time to move one. Routekeeper gets no time at all.
        self._all_routed.wait(20 if self._provider == "aws" else 0)
        self._look(Gap.LONG)

    def _look(self, gap):
        """Give `gap` to each subnet that has no way out now."""
        targets = [self._sandbox.truth.subnet_routes(each).get(ANYWHERE) for each in self._subnets]
        for number, target in enumerate(targets):
            if target not in self._nats:
                self.gaps[number] = max(self.gaps[number], gap)
        (self._all_routed.set if set(targets) <= set(self._nats) else self._all_routed.clear)()


def _pick(values):
    """Return HCL for the one of these values that belongs to an instance."""
    return f"{json.dumps(list(values))}[count.index]"
