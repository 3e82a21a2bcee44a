"""Parses the command line, runs a subcommand, and chooses the exit status."""

import sys
import traceback
from argparse import (
    SUPPRESS,
    ArgumentParser,
    ArgumentTypeError,
    Namespace,
    RawDescriptionHelpFormatter,
    _SubParsersAction,
)
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TypeAlias, TypeVar

from routekeeper.cli import adopt, audit, check_aws, trace
from routekeeper.cli.console import TIMEOUT_SECONDS, Console
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.network.trace import SCOPE

T = TypeVar("T")
_Commands: TypeAlias = "_SubParsersAction[ArgumentParser]"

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
_EXIT_STATUS_HELP = (
    "exit status: 0 if all is well, 1 for findings or an address with no way, 2 for an error"
)


def main(argv: Sequence[str] | None = None, console: Callable[..., Console] = Console) -> int:
    """Run the command and return its exit status. A test may give its own `console`."""
    given = _parser().parse_args(argv)
    try:
        opened_console = console(given.region, given.profile, given.endpoint_url, given.timeout)
        return int(given.run(given, opened_console))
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
        # Python would exit with 1, which here means that there are findings.
        print(f"{traceback.format_exc()}This is a bug in Routekeeper.", file=sys.stderr)
    return ERROR


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "routekeeper",
        description="Look at AWS routing, and compare it with your code. Only check-aws writes.",
        epilog="\n".join(["examples:", *_EXAMPLES.values(), "", _EXIT_STATUS_HELP]),
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=version("routekeeper"))
    _add_aws_options(parser, is_top_level=True)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    _add_audit(commands)
    _add_adopt(commands)
    _add_trace(commands)
    _add_check_aws(commands)
    return parser


def _add_audit(commands: _Commands) -> None:
    summary = "compare Pulumi and Terraform states with EC2"
    parser = _add_command(commands, "audit", _with_exit_status(audit.run), summary)
    parser.add_argument(
        "states",
        nargs="+",
        metavar="STATE",
        help="the output of `pulumi stack export` or `terraform state pull`; - for a pipe",
    )
    parser.add_argument(
        "--accept",
        action="append",
        default=[],
        metavar="ID",
        help="a known finding, which then does not fail the audit; * matches anything",
    )
    parser.add_argument(
        "--accept-file",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="such IDs, one a line; # starts a comment",
    )
    parser.add_argument(
        "--wait",
        default=audit.WAIT_SECONDS,
        type=_argument_type(values.seconds),
        metavar="SECONDS",
        help="how long to reread a difference before reporting it (default: %(default)g)",
    )


def _add_adopt(commands: _Commands) -> None:
    summary = "write code that takes on a network's routing"
    parser = _add_command(commands, "adopt", _with_exit_status(adopt.run), summary)
    either = parser.add_mutually_exclusive_group(required=True)
    either.add_argument("--vpc", type=_argument_type(values.id_of("vpc")), metavar="ID")
    either.add_argument("--transit-gateway", type=_argument_type(values.id_of("tgw")), metavar="ID")
    parser.add_argument(
        "--format",
        choices=adopt.FORMATS,
        type=lambda given: given.strip().lower(),
        help="default: terraform if FILE ends in .tf, and else pulumi",
    )
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="a new file (default: print the code)"
    )


def _add_trace(commands: _Commands) -> None:
    summary = "follow a packet from table to table"
    parser = _add_command(commands, "trace", _with_exit_status(trace.run), summary, SCOPE)
    subnet_id = _argument_type(values.id_of("subnet"))
    parser.add_argument("--from", dest="source", required=True, type=subnet_id, metavar="SUBNET")
    parser.add_argument(
        "--to", required=True, type=_argument_type(values.address), metavar="ADDRESS"
    )


def _add_check_aws(commands: _Commands) -> None:
    summary = "try what Routekeeper assumes of EC2 on your own account"
    details = "It builds a small network there, after asking, and deletes it again."
    parser = _add_command(commands, "check-aws", check_aws.run, summary, details, check_aws.STATUS)
    parser.add_argument(
        "account",
        type=_argument_type(check_aws.account_id),
        metavar="ACCOUNT",
        help="the account's ID; credentials for any other are refused",
    )
    parser.add_argument(
        "--paid", action="store_true", help="also create the things that AWS charges for"
    )
    parser.add_argument("--yes", action="store_true", help="do not ask before creating anything")
    parser.add_argument(
        "--only",
        action="extend",
        default=[],
        type=_argument_type(check_aws.named),
        metavar="NAME",
        help="one assumption, such as route.taken, or one subject, such as route; may be repeated",
    )
    parser.add_argument(
        "--wait",
        default=check_aws.WAIT_SECONDS,
        type=_argument_type(values.seconds),
        metavar="SECONDS",
        help="how long to wait for EC2 to show or finish one thing (default: %(default)g)",
    )
    parser.add_argument(
        "--clean-up",
        type=_argument_type(check_aws.run_id),
        metavar="RUN",
        help="only delete what that run left, by its tag",
    )


def _add_command(
    commands: _Commands,
    name: str,
    run: Callable[[Namespace, Console], int],
    summary: str,
    details: str = "",
    exit_status_help: str = _EXIT_STATUS_HELP,
) -> ArgumentParser:
    """Add a subcommand with the options that all of them take, and return its parser."""
    parser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.\n{details}",
        epilog=f"examples:\n{_EXAMPLES[name]}\n\n{exit_status_help}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.set_defaults(run=run)
    parser.add_argument("--json", action="store_true", help="print JSON, for programs")
    _add_aws_options(parser, is_top_level=False)
    return parser


def _with_exit_status(
    run: Callable[[Namespace, Console], bool],
) -> Callable[[Namespace, Console], int]:
    """Wrap a subcommand that returns whether all is well, so that it returns an exit status."""
    return lambda given, console: CLEAN if run(given, console) else FINDINGS


def _add_aws_options(parser: ArgumentParser, *, is_top_level: bool) -> None:
    """Add the AWS options, which may come before the subcommand or after it, as in the AWS CLI."""
    # A subcommand's default would overwrite a value that was given before the subcommand.
    group = parser.add_argument_group(
        "AWS options",
        "Whatever is not given comes from the AWS CLI's variables and files.",
        argument_default=None if is_top_level else SUPPRESS,
    )
    group.add_argument("--region", type=_optional_type(values.region))
    group.add_argument("--profile", type=_optional_type(values.text))
    group.add_argument("--endpoint-url", type=_optional_type(values.text), metavar="URL")
    group.add_argument(
        "--timeout",
        type=_argument_type(values.seconds),
        metavar="SECONDS",
        help=f"how long to retry a call that fails (default: {TIMEOUT_SECONDS:g})",
    )


def _argument_type(parse: Callable[[str], T]) -> Callable[[str], T]:
    """Wrap `parse` so that argparse shows the message of a ValueError, which it would hide."""

    def parse_or_explain(given: str) -> T:
        try:
            return parse(given)
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None

    return parse_or_explain


def _optional_type(parse: values.Parser) -> Callable[[str], str | None]:
    """Wrap `parse` so that a blank value, as from an unset shell variable, counts as not given."""
    return _argument_type(lambda given: None if values.is_unset(given) else parse(given))
