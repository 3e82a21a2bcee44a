"""`routekeeper adopt`."""

import sys
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from routekeeper.cli.code import hcl, python
from routekeeper.cli.console import Console, counted, print_json
from routekeeper.cli.lookup import read_gateway, read_vpc
from routekeeper.errors import RoutekeeperError
from routekeeper.network.adoption import adoption

FORMATS = ("pulumi", "terraform")


def run(given: Namespace, console: Console) -> bool:
    out: Path | None = None if given.out in (None, Path("-")) else given.out
    if out and out.exists():
        raise RoutekeeperError(f"{out} exists. Give --out a new file, or delete that one.")
    if out and not out.parent.is_dir():
        raise RoutekeeperError(f"There is no folder {out.parent}. Make it, or give --out another.")
    parent_id = given.vpc or given.transit_gateway
    snapshot = read_vpc(console, parent_id) if given.vpc else read_gateway(console, parent_id)
    found = adoption(snapshot, parent_id, console.driver().region)
    chosen = given.format or ("terraform" if out and out.suffix == ".tf" else "pulumi")
    if chosen == "terraform":
        code = hcl.written(
            found, names_provider=not _names_providers(out.parent if out else Path())
        )
    else:
        code = python.written(found)
    if out:
        out.write_text(code, encoding="utf-8")
    maps = [item.arguments.get("routes") for item in found.items]
    warnings, counts = (
        found.warnings,
        {
            "table": len(snapshot.tables),
            "route": sum(len(each) for each in maps if isinstance(each, Mapping)),
            "association": sum(item.type.endswith("association") for item in found.items),
            "propagation": sum(item.type.endswith("propagation") for item in found.items),
        },
    )
    if given.json:
        totals = {f"{noun}s": number for noun, number in counts.items()}
        print_json(
            {"id": parent_id, "format": chosen, **totals, "warnings": warnings, "code": code}
        )
        return True
    if not out:
        sys.stdout.buffer.write(code.encode())
    for warning in warnings:
        console.say(f"warning: {warning}")
    summary = ", ".join(counted(number, noun) for noun, number in counts.items())
    console.say(f"Wrote {summary}{f' to {out}' if out else ''}. Nothing in AWS has changed.")
    return True


def _names_providers(folder: Path) -> bool:
    """A Terraform module may have only one such block."""
    return any(b"required_providers" in file.read_bytes() for file in folder.glob("*.tf"))
