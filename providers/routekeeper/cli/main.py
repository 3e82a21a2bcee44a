"""The command line, and what its exit status means."""

import sys
import traceback
from argparse import (
    SUPPRESS,
    ArgumentParser,
    ArgumentTypeError,
    Namespace,
    RawDescriptionHelpFormatter,
)
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from routekeeper.cli import adopt, audit, check_aws, trace
from routekeeper.cli.console import TIMEOUT_SECONDS, Console
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.network.trace import SCOPE

T = TypeVar("T")

CLEAN, FINDINGS, ERROR, INTERRUPTED = 0, 1, 2, 130

_EXAMPLES = {
    "audit": """\
  pulumi stack export | routekeeper audit -
  terraform state pull > hub.json; routekeeper audit hub.json spokes.json
  routekeeper audit hub.json --accept 'stray,rtb-0123abcd,10.9.0.0/16,*' --json""",
    "adopt": """\
  routekeeper adopt --vpc vpc-0123abcd --out __main__.py
  routekeeper adopt --transit-gateway tgw-0123abcd --format terraform --out hub.tf""",
    "trace": "  routekeeper trace --from subnet-0123abcd --to 192.168.4.7 --profile prod",
    "check-aws": """\
  routekeeper check-aws 111122223333 --region eu-west-1 --profile test
  routekeeper check-aws 111122223333 --paid --yes --json > contract.json""",
}
_STATUS = "exit status: 0 if all is well, 1 for findings or an address with no way, 2 for an error"


def main(argv: Sequence[str] | None = None, console: Callable[..., Console] = Console) -> int:
    given = _parser().parse_args(argv)
    try:
        opened = console(given.region, given.profile, given.endpoint_url, given.timeout)
        return int(given.run(given, opened))
    except RoutekeeperError as error:
        print(f"routekeeper: {error}", file=sys.stderr)
    except OSError as error:
        print(
            f"routekeeper: Cannot use {error.filename or 'the output'}: {error.strerror}.",
            file=sys.stderr,
        )
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception:
        # Left to Python, this would exit with 1, and pass for a finding.
        print(f"{traceback.format_exc()}This is a bug in Routekeeper.", file=sys.stderr)
    return ERROR


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "routekeeper",
        description="Look at AWS routing, and compare it with your code. Only check-aws writes.",
        epilog="\n".join(["examples:", *_EXAMPLES.values(), "", _STATUS]),
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=version("routekeeper"))
    _add_aws_options(parser, is_default=True)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(
        name: str, run: object, about: str, more: str = "", status: str = _STATUS
    ) -> ArgumentParser:
        own = commands.add_parser(
            name,
            help=about,
            description=f"{about[0].upper()}{about[1:]}.\n{more}",
            epilog=f"examples:\n{_EXAMPLES[name]}\n\n{status}",
            formatter_class=RawDescriptionHelpFormatter,
        )
        own.set_defaults(run=run)
        own.add_argument("--json", action="store_true", help="print JSON, for programs")
        _add_aws_options(own, is_default=False)
        return own

    option = command(
        "audit", _judged(audit.run), "compare Pulumi and Terraform states with EC2"
    ).add_argument
    option(
        "states",
        nargs="+",
        metavar="STATE",
        help="the output of `pulumi stack export` or `terraform state pull`; - for a pipe",
    )
    option(
        "--accept",
        action="append",
        default=[],
        metavar="ID",
        help="a known finding, which then does not fail the audit; * matches anything",
    )
    option(
        "--accept-file",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="such IDs, one a line; # starts a comment",
    )
    option(
        "--wait",
        default=audit.WAIT_SECONDS,
        type=_typed(values.seconds),
        metavar="SECONDS",
        help="how long to reread a difference before reporting it (default: %(default)g)",
    )

    adopting = command("adopt", _judged(adopt.run), "write code that takes on a network's routing")
    option, either = adopting.add_argument, adopting.add_mutually_exclusive_group(required=True)
    either.add_argument("--vpc", type=_typed(values.id_of("vpc")), metavar="ID")
    either.add_argument("--transit-gateway", type=_typed(values.id_of("tgw")), metavar="ID")
    option(
        "--format",
        choices=adopt.FORMATS,
        type=lambda given: given.strip().lower(),
        help="default: terraform if FILE ends in .tf, and else pulumi",
    )
    option("--out", type=Path, metavar="FILE", help="a new file (default: print the code)")

    about = "follow a packet from table to table"
    option = command("trace", _judged(trace.run), about, SCOPE).add_argument
    subnet_id = _typed(values.id_of("subnet"))
    option("--from", dest="source", required=True, type=subnet_id, metavar="SUBNET")
    option("--to", required=True, type=_typed(values.address), metavar="ADDRESS")

    about = "try what Routekeeper assumes of EC2 on your own account"
    more = "It builds a small network there, after asking, and deletes it again."
    option = command("check-aws", check_aws.run, about, more, check_aws.STATUS).add_argument
    option(
        "account",
        type=_typed(check_aws.account_id),
        metavar="ACCOUNT",
        help="the account's ID; credentials for any other are refused",
    )
    option("--paid", action="store_true", help="also create the things that AWS charges for")
    option("--yes", action="store_true", help="do not ask before creating anything")
    option(
        "--only",
        action="extend",
        default=[],
        type=_typed(check_aws.named),
        metavar="NAME",
        help="one assumption, such as route.taken, or one subject, such as route; may be repeated",
    )
    option(
        "--wait",
        default=check_aws.WAIT_SECONDS,
        type=_typed(values.seconds),
        metavar="SECONDS",
        help="how long to wait for EC2 to show or finish one thing (default: %(default)g)",
    )
    option(
        "--clean-up",
        type=_typed(check_aws.run_id),
        metavar="RUN",
        help="only delete what that run left, by its tag",
    )
    return parser


def _judged(is_well: Callable[[Namespace, Console], bool]) -> Callable[[Namespace, Console], int]:
    return lambda given, console: CLEAN if is_well(given, console) else FINDINGS


def _add_aws_options(parser: ArgumentParser, *, is_default: bool) -> None:
    """As in the AWS CLI, they may come before the command or after it."""
    group = parser.add_argument_group(
        "AWS options",
        "Whatever is not given comes from the AWS CLI's variables and files.",
        argument_default=None if is_default else SUPPRESS,
    )
    group.add_argument("--region", type=_optional(values.region))
    group.add_argument("--profile", type=_optional(values.text))
    group.add_argument("--endpoint-url", type=_optional(values.text), metavar="URL")
    group.add_argument(
        "--timeout",
        type=_typed(values.seconds),
        metavar="SECONDS",
        help=f"how long to retry a call that fails (default: {TIMEOUT_SECONDS:g})",
    )


def _typed(parse: Callable[[str], T]) -> Callable[[str], T]:
    """argparse would hide a ValueError's message."""

    def parse_or_explain(given: str) -> T:
        try:
            return parse(given)
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None

    return parse_or_explain


def _optional(parse: values.Parser) -> Callable[[str], str | None]:
    return _typed(lambda given: None if values.is_unset(given) else parse(given))
