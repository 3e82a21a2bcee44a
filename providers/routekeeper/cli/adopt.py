"""Runs `routekeeper adopt`, which writes code for a network's routing as it is."""

import sys
from argparse import Namespace
from pathlib import Path

from routekeeper.cli.code import hcl, python
from routekeeper.cli.console import Console, counted, print_json
from routekeeper.cli.lookup import require_gateway, require_vpc
from routekeeper.ec2.kinds import RESOURCE_SIGNATURES
from routekeeper.ec2.tables import TABLE_SIGNATURES
from routekeeper.errors import RoutekeeperError
from routekeeper.model.snapshot import Snapshot
from routekeeper.network.adoption import Adoption, draft_adoption

FORMATS = ("pulumi", "terraform")


def run(given: Namespace, console: Console) -> bool:
    """Write the code to --out or to standard output. There are never findings, so return True."""
    out = _output_file(given.out)
    parent_id = given.vpc or given.transit_gateway
    snapshot = require_vpc(console, parent_id) if given.vpc else require_gateway(console, parent_id)
    adoption = draft_adoption(
        snapshot, parent_id, console.driver().region, TABLE_SIGNATURES.values(), RESOURCE_SIGNATURES
    )
    format_ = given.format or ("terraform" if out and out.suffix == ".tf" else "pulumi")
    if format_ == "terraform":
        folder = out.parent if out else Path()
        code = hcl.render(adoption, with_required_providers=not _has_required_providers(folder))
    else:
        code = python.render(adoption)
    if out:
        out.write_text(code, encoding="utf-8")

    counts, warnings = _counts(snapshot, adoption), adoption.warnings
    if given.json:
        totals = {f"{noun}s": number for noun, number in counts.items()}
        print_json(
            {"id": parent_id, "format": format_, **totals, "warnings": warnings, "code": code}
        )
        return True
    if not out:
        sys.stdout.buffer.write(code.encode())
    for warning in warnings:
        console.say(f"warning: {warning}")
    summary = ", ".join(counted(number, noun) for noun, number in counts.items())
    where = f" to {out}" if out else ""
    console.say(f"Wrote {summary}{where}. Nothing in AWS has changed.")
    return True


def _output_file(out: Path | None) -> Path | None:
    """Check that --out names a new file. Return None for standard output."""
    if out is None or out == Path("-"):
        return None
    if out.exists():
        raise RoutekeeperError(f"{out} exists. Give --out a new file, or delete that one.")
    if not out.parent.is_dir():
        raise RoutekeeperError(f"There is no folder {out.parent}. Make it, or give --out another.")
    return out


def _counts(snapshot: Snapshot, adoption: Adoption) -> dict[str, int]:
    kinds = [resource.signature.kind for resource in adoption.resources]
    return {
        "table": len(snapshot.tables),
        "route": sum(len(resource.routes or {}) for resource in adoption.resources),
        "association": sum(kind.endswith("association") for kind in kinds),
        "propagation": sum(kind.endswith("propagation") for kind in kinds),
    }


def _has_required_providers(folder: Path) -> bool:
    """Tell whether the module in `folder` has a required_providers block. It may have only one."""
    return any(b"required_providers" in file.read_bytes() for file in folder.glob("*.tf"))
