"""Run the root stack on the real engine, against a sandbox in bad weather, for `make demo`."""

import json
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent

from pulumi.automation import CommandError, EngineEvent

from pulumi_routekeeper.plugin import pack_state
from pulumi_routekeeper.plugin.state import Props
from pulumi_routekeeper.testing import LocalStack
from routekeeper.sandbox import Sandbox, Weather

PROJECT = Path(__file__).parent.parent
WEATHER = Weather(
    replica_lag_seconds=(180,),
    latency_seconds=0.05,
    throttle_chance=0.1,
    new_table_seconds=1,
)
# An earlier tool made this route and lost track of it. The first `up` adopts it.
LEAKED = "10.20.0.0/16"


class Demo:
    """The demo runs Pulumi's commands one by one, and prints what each did to EC2 and state."""

    def __init__(self, sandbox: Sandbox, directory: Path) -> None:
        self.sandbox, self.network = sandbox, sandbox.network()
        network = self.network
        self.transit_table, attachment = network.new_transit_table(), network.new_attachment()
        self.transit_routes = {
            LEAKED: attachment,
            "10.21.0.0/16": attachment,
            "10.0.0.0/8": "blackhole",
        }
        self.stack = LocalStack(sandbox, directory, PROJECT)
        self.subnets = {
            tier: {zone: network.new_subnet() for zone in "abc"}
            for tier in ("public", "private", "data")
        }
        # A subnet with nothing in it has no traffic to lose.
        network.new_interface(self.subnets["private"]["a"])
        config = {
            "onLoss": "fail",
            "vpcId": network.vpc_id,
            "internetGatewayId": network.internet_gateway_id,
            "natGatewayIds": {zone: network.new_nat_gateway() for zone in "abc"},
            "subnetIds": self.subnets,
            "privateRoutes": {
                "172.20.0.0/16": network.peering_id,
                "10.16.0.0/12": network.transit_gateway_id,
            },
            "transitRouteTableId": self.transit_table,
            "transitRoutes": self.transit_routes,
        }
        self.stack.configure({f"network:{key}": value for key, value in config.items()})

    def play(self) -> None:
        sandbox, stack = self.sandbox, self.stack
        sandbox.act(
            "CreateTransitGatewayRoute",
            TransitGatewayRouteTableId=self.transit_table,
            DestinationCidrBlock=LEAKED,
            TransitGatewayAttachmentId=self.transit_routes[LEAKED],
        )
        sandbox.catch_up()
        sandbox.weather = WEATHER
        print(
            f"A simulated EC2: reads {WEATHER.replica_lag_seconds[0]} s behind, "
            f"{WEATHER.throttle_chance:.0%} of calls throttled, new tables unseen for "
            f"{WEATHER.new_table_seconds} s.\nLeaked there by an earlier tool: {self.count_ec2()}."
        )
        self.step("up: three tiers in three zones, and a transit gateway table", stack.up)
        self.step("refresh, while no read shows any of those writes", stack.refresh)
        sandbox.catch_up()
        self.step("refresh, once reads have caught up", stack.refresh)
        self.preview_a_mistake()
        self.audit_a_stray()
        stack.configure({"network:transitRoutesName": "renamed"})
        self.step("up: the transit routes are renamed, with no alias", stack.up)
        self.step("destroy, which leaves the route that was there before", stack.destroy)

    def preview_a_mistake(self) -> None:
        print("\npreview: a private and a data subnet are mixed up in the config")
        self.sandbox.after_call = lambda _: None
        private, data = self.subnets["private"], self.subnets["data"]
        mixed = {"private": private | {"a": data["a"]}, "data": data | {"a": private["a"]}}
        self.stack.configure({"network:subnetIds": self.subnets | mixed})
        events: list[EngineEvent] = []
        with suppress(CommandError):
            self.stack.preview(on_event=events.append)
        messages = (each.diagnostic_event.message for each in events if each.diagnostic_event)
        # The engine may repeat the message, as an unhandled error.
        reason = min((each for each in messages if "on_loss" in each), key=len, default="")
        print(indent(reason.strip(), "  "))
        self.stack.configure({"network:subnetIds": self.subnets})

    def audit_a_stray(self) -> None:
        print("\nroutekeeper audit: someone has opened a data subnet to the internet")
        sandbox = self.sandbox
        table = sandbox.truth.associations(self.network.vpc_id)[self.subnets["data"]["a"]]
        gateway = self.network.internet_gateway_id
        sandbox.act(
            "CreateRoute", RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", GatewayId=gateway
        )
        sandbox.catch_up()
        audit = subprocess.run(
            [sys.executable, "-m", "routekeeper", "audit", "-"],
            input=json.dumps(vars(self.stack.automation.export_stack())),
            env=sandbox.environment,
            capture_output=True,
            text=True,
        )
        lines = [*audit.stdout.splitlines(), f"exit status {audit.returncode}"]
        print(indent("\n".join(filter(None, lines)), "  "))
        sandbox.act("DeleteRoute", RouteTableId=table, DestinationCidrBlock="0.0.0.0/0")

    def step(self, title: str, command: Callable[[], object]) -> None:
        """Run a command, and then print its writes and what state and EC2 hold."""
        print(f"\n{title} ", end="", flush=True)
        calls = self.sandbox.calls
        calls.clear()
        self.sandbox.after_call = lambda _: _print_progress(len(calls))
        began = time.monotonic()
        command()
        refused = Counter(call.error for call in calls if call.error)
        stored = dict(self.stored_resources())
        states = Counter(outputs["state"] for outputs in stored.values() if "state" in outputs)
        adopted = [name for name, outputs in stored.items() if outputs.get("adopted")]
        print(f" {time.monotonic() - began:.0f} s")
        print(f"  writes   {_format_counts(Counter(self.sandbox.writes))}")
        if refused:
            print(f"  refused  {_format_counts(refused)}")
        print(
            f"  state    {_format_counts(states)}"
            + (f"; adopted {', '.join(adopted)}" if adopted else "")
        )
        print(f"  EC2      {self.count_ec2()}")

    def stored_resources(self) -> Iterator[tuple[str, Props]]:
        """Yield each resource's name and outputs. For a pack, yield each of its routes instead."""
        for name, resource in self.stack.resources.items():
            if pack_state.is_pack(outputs := resource["outputs"]):
                for record in pack_state.records_of(outputs):
                    yield f"{record.slot.key} in {name}", pack_state.as_single(outputs, record)
            else:
                yield name, outputs

    def count_ec2(self) -> str:
        truth, vpc = self.sandbox.truth, self.network.vpc_id
        tables = set(truth.tables(vpc)) - {truth.main_table(vpc)}
        found = {
            "tables": len(tables),
            "routes": sum(len(truth.routes(table)) for table in tables),
            "associations": len(truth.associations(vpc)),
            "transit routes": len(truth.routes(self.transit_table)),
        }
        return _format_counts(Counter({name: count for name, count in found.items() if count}))


def _print_progress(calls: int) -> None:
    if calls % 10 == 0:
        sys.stdout.write(".")
        sys.stdout.flush()


def _format_counts(counts: "Counter[str]") -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.items()) or "nothing"


if __name__ == "__main__":
    with Sandbox() as started, TemporaryDirectory() as scratch:
        Demo(started, Path(scratch)).play()
