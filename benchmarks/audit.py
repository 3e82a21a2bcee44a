"""`routekeeper audit` on 10,000 routes in 200 tables, from each engine's state."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.declared import block
from benchmarks.measure import RUNS
from benchmarks.results import AuditCost
from benchmarks.workloads import CLEAR
from pulumi_routekeeper import Routes, RouteTable
from pulumi_routekeeper.testing import LocalStack
from routekeeper.model.slots import Record, Slot
from routekeeper.model.tables import TableRecord
from routekeeper.rules.records import to_text
from routekeeper.sandbox import Network, Sandbox
from routekeeper.sandbox.sandbox import ACCOUNT_ID

NAME = "Audit"
TABLES, ROUTES_EACH = 200, 50
# A child's peak would include this process's own, so a small one in between measures it.
_METER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:]); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)"
)


def measure(sandbox: Sandbox, folder: Path) -> Iterator[tuple[str, list[AuditCost]]]:
    network = sandbox.network()
    sample = _deployed_sample(sandbox, folder / "stack")
    tables = [sandbox.new_table(network.vpc_id) for _ in range(TABLES)]
    for table in tables:
        for number in range(ROUTES_EACH):
            _add_route(sandbox, table, block(number), network)
    states = {
        "Pulumi": _pulumi_export(sample, tables, network),
        "Terraform": _terraform_state(tables, network),
    }
    for name, state in states.items():
        (folder / name).write_text(json.dumps(state, indent=4))
    sandbox.weather = CLEAR
    for strays in (0, 10):
        for table in tables[:strays]:
            _add_route(sandbox, table, "192.168.0.0/16", network)
        for name in states:
            runs = [_audited(sandbox, folder / name, strays) for _ in range(RUNS)]
            yield f"{name}, {strays} findings", runs


def _audited(sandbox: Sandbox, state: Path, strays: int) -> AuditCost:
    command = [sys.executable, "-m", "routekeeper", "audit", "--json", str(state)]
    sandbox.calls.clear()
    began = time.perf_counter()
    printed = subprocess.check_output(
        [sys.executable, "-c", _METER, *command], env=sandbox.environment, text=True
    )
    seconds = time.perf_counter() - began
    text, _, peak = printed.strip().rpartition("\n")
    report = json.loads(text)
    if (len(report["findings"]), report["checked"]["routes"]) != (strays, TABLES * ROUTES_EACH):
        raise RuntimeError("The audit was wrong, so its cost means nothing.")
    return AuditCost(
        seconds=seconds,
        calls=len(sandbox.calls),
        state_mb=state.stat().st_size >> 20,
        peak_mb=int(peak),
    )


def _add_route(sandbox: Sandbox, table: str, destination: str, network: Network) -> None:
    sandbox.act(
        "CreateRoute",
        RouteTableId=table,
        DestinationCidrBlock=destination,
        VpcPeeringConnectionId=network.peering_id,
    )


def _deployed_sample(sandbox: Sandbox, folder: Path) -> tuple[str, dict[str, str]]:
    """A table and a route as the real engine stores them, and the IDs in that."""
    network = sandbox.network()

    def program() -> None:
        table = RouteTable("sample", vpc_id=network.vpc_id)
        Routes("sample", route_table_id=table.id, routes={block(0): network.peering_id})

    stack = LocalStack(sandbox, folder)
    stack.up(program)
    table, route = stack.resources["sample"], stack.resources[f"sample-{block(0)}"]
    ids = {"table": table["id"], "vpc": network.vpc_id, "peering": network.peering_id}
    return json.dumps([table, route]), ids


def _pulumi_export(sample: tuple[str, dict[str, str]], tables: list[str], network: Network) -> Any:
    """Copies of the sample, since the engine would take hours to deploy them."""
    text, ids = sample
    text = text.replace(ids["vpc"], network.vpc_id).replace(ids["peering"], network.peering_id)
    resources = []
    for table_id in tables:
        table, route = json.loads(text.replace(ids["table"], table_id).replace("sample", table_id))
        copies = (json.dumps(route).replace(block(0), block(n)) for n in range(ROUTES_EACH))
        resources += [table, *map(json.loads, copies)]
    return {"version": 3, "deployment": {"resources": resources}}


def _terraform_state(tables: list[str], network: Network) -> Any:
    def instance(table: str) -> dict[str, Any]:
        slots = (Slot("route", table, block(number)) for number in range(ROUTES_EACH))
        target = network.peering_id
        attributes = {
            "records": {slot.id: to_text(Record(slot, target, target, 0)) for slot in slots},
            "table_record": to_text(TableRecord(table, network.vpc_id, {}, table, 0, ACCOUNT_ID)),
        }
        return {"index_key": table, "attributes": attributes}

    resource = {"mode": "managed", "type": "routekeeper_route_table", "name": "each"}
    return {"version": 4, "resources": [resource | {"instances": list(map(instance, tables))}]}
