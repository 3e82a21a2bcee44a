"""Defines the `terraform-provider-routekeeper` command."""

import os
import sys
from argparse import ArgumentParser
from importlib.util import find_spec
from pathlib import Path

from routekeeper.errors import RoutekeeperError
from terraform_routekeeper import mirror


def main() -> None:
    parser = ArgumentParser(prog=mirror.EXECUTABLE)
    commands = parser.add_subparsers(dest="command", required=True)
    install = commands.add_parser("install", help="put the plugin where `init` finds it")
    install.add_argument("--dir", default="", help=f"default: {mirror.USER_PLUGINS}")
    commands.add_parser("serve", help="what Terraform and OpenTofu run")
    arguments = parser.parse_args()
    try:
        if not find_spec("tf"):
            raise RoutekeeperError("The plugin needs routekeeper's `terraform` extra. Install it.")
        if arguments.command == "install":
            print(mirror.install(Path(arguments.dir.strip() or mirror.USER_PLUGINS)))
        else:
            _serve()
    except RoutekeeperError as error:
        if arguments.command == "serve":
            print(error)  # Terraform shows a plugin's stdout, and only logs its stderr
        sys.exit(str(error))


def _serve() -> None:
    # This is imported late, because it needs the `terraform` extra.
    from terraform_routekeeper.plugin.server import serve

    if not (client_certificate := os.environ.get("PLUGIN_CLIENT_CERT")):
        raise RoutekeeperError(
            "The plugin serves only a Terraform or OpenTofu that starts it with a client "
            "certificate. Run one of those, without TF_DISABLE_PLUGIN_TLS."
        )
    serve(client_certificate)
