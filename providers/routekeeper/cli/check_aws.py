"""`routekeeper check-aws`, the one command that writes to AWS."""

import re
import shlex
import signal
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from secrets import token_hex
from textwrap import fill

from routekeeper.cli.console import Console, counted, print_json
from routekeeper.contract.assumption import Assumption, Result, Verdict, try_each
from routekeeper.contract.assumptions import ASSUMPTIONS, NEVER_TRIED
from routekeeper.contract.belongings import RUN_TAG, Belongings
from routekeeper.contract.calls import Calls
from routekeeper.contract.cleanup import Cleanup, Leftover
from routekeeper.contract.lab import Lab
from routekeeper.contract.probe import Probe
from routekeeper.contract.sorts import SORTS
from routekeeper.ec2.connection import AwsConfig, Connection
from routekeeper.ec2.session import NoRegion
from routekeeper.errors import RoutekeeperError
from routekeeper.model import values
from routekeeper.model.settings import Settings

# A longer lag than this is one that Routekeeper, by default, does not handle.
WAIT_SECONDS = Settings().settle_seconds
HELD, NOT_HELD, INCOMPLETE, LEFT_BEHIND, SIGNALLED = 0, 1, 2, 3, 128
STATUS = """\
exit status: 0 if all held, 1 if one did not, 2 for an error or one that could not be tried,
3 if something may be left in the account, 130 or 143 if interrupted and cleaned up"""

_STOPS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_SIGPIPE = 13  # which Python turns into an OSError
_INDENT = " " * 11


def account_id(given: str) -> str:
    digits = re.sub("[- ]", "", values.text(given))
    if not re.fullmatch("[0-9]{12}", digits):
        # Not quoted, as it may be a key that was pasted by mistake.
        raise ValueError("expected the 12 digits of an AWS account's ID")
    return digits


def run_id(given: str) -> str:
    if not re.fullmatch("[0-9a-f]{12}", typed := values.text(given).lower()):
        raise ValueError(f"expected the value of a {RUN_TAG} tag, like 3f9c0a71b2de")
    return typed


def named(given: str) -> list[Assumption]:
    name = values.text(given).lower()
    if found := [each for each in ASSUMPTIONS if name in (each.name, _subject(each))]:
        return found
    subjects = ", ".join(dict.fromkeys(map(_subject, ASSUMPTIONS)))
    raise ValueError(f"expected a name like {ASSUMPTIONS[0].name}, or one of {subjects}")


def run(given: Namespace, console: Console) -> int:
    if given.clean_up and (given.only or given.paid):
        raise RoutekeeperError("--clean-up removes all of a run. Leave out --only and --paid.")
    chosen = [each for each in ASSUMPTIONS if not given.only or each in given.only]
    if not given.paid and all(each.is_paid for each in chosen):
        raise RoutekeeperError("All that --only names costs money. Add --paid to try it.")
    return _Check(given, console, _connect(given, console)).run(chosen)


class _Check:
    def __init__(self, given: Namespace, console: Console, aws: Connection) -> None:
        self._given, self._console, self._aws = given, console, aws
        self._made = Belongings(given.clean_up or token_hex(6))
        timeout_seconds = console.run.settings.timeout_seconds
        self._calls = Calls(aws.send, aws.endpoint, console.run.clock, timeout_seconds, given.wait)

    def run(self, chosen: Sequence[Assumption]) -> int:
        aws = self._aws
        self._console.say(f"Account {aws.account_id}, in {aws.region}, at {aws.endpoint}.")
        if self._given.clean_up:
            return self._clear_a_killed_run()
        self._console.say(self._plan())
        if not self._given.yes:
            self._ask_for_consent()
        with _held_signals() as signals:
            try:
                results = self._try(chosen, signals)
            finally:
                left = self._clean_up()
        # A pipe or a terminal that has closed must not hide that something is left.
        with suppress(*[OSError] if left else []):
            self._report(results, left)
        verdicts = {result.verdict for result in results}
        if left or signals:
            return LEFT_BEHIND if left else SIGNALLED + signals[0]
        if Verdict.NOT_HELD in verdicts:
            return NOT_HELD
        return INCOMPLETE if Verdict.NOT_TRIED in verdicts else HELD

    def _plan(self) -> str:
        free = ", ".join(counted(s.most, s.name) for s in reversed(SORTS) if not s.price)
        paid = " and ".join(f"{counted(s.most, s.name)} ({s.price})" for s in SORTS if s.price)
        paid += ", for each hour begun, at us-east-1's list prices."
        role = "AWS may also add its service-linked role for transit gateways, which stays."
        paragraphs = (
            f"This creates, and then deletes, up to {free}. AWS does not charge for these, but "
            "they count against the account's quotas meanwhile.",
            f"It also creates what COSTS MONEY: {paid} {role}"
            if self._given.paid
            else f"Without --paid, it leaves out what costs money: {paid}",
            f"Each gets the tag {RUN_TAG}={self._made.run_id}, and nothing else is changed. If "
            "this run is killed, remove them with:",
        )
        wrapped = (fill(each, 100, break_on_hyphens=False) for each in paragraphs)
        return "\n".join([*wrapped, f"  {self._clean_up_command()}"])

    def _ask_for_consent(self) -> None:
        self._console.say("Type yes to go ahead:")
        if sys.stdin.readline().strip().lower() != "yes":
            raise RoutekeeperError("Nothing was created. To go ahead, type yes or add --yes.")

    def _try(self, chosen: Sequence[Assumption], signals: list[int]) -> list[Result]:
        calls = replace(self._calls, is_interrupted=lambda: bool(signals))
        lab, results = Lab(Probe(calls, self._made), self._aws.region), []
        for result in try_each(chosen, lab, may_pay=self._given.paid):
            results.append(result)
            if self._given.json:
                self._say(f"{result.verdict}: {result.name}")
                continue
            try:
                print(_as_text(result), flush=True)
            except OSError:
                signals.append(_SIGPIPE)
        return results

    def _clear_a_killed_run(self) -> int:
        with _held_signals():
            left = self._clean_up(has_record=False)
        removed = sorted(self._made.gone)
        if self._given.json:
            print_json(self._about(left) | {"removed": removed})
        else:
            print(f"Removed {', '.join(removed) or 'nothing'}.")
        self._say(
            "Reads can lag. If the run was killed in the last few minutes, repeat this later."
        )
        return LEFT_BEHIND if left else HELD

    def _clean_up(self, *, has_record: bool = True) -> list[Leftover]:
        self._say("Cleaning up. Ctrl-C does not stop this.")
        left = Cleanup(self._calls, self._made, self._say).run(has_record=has_record)
        if left:
            listed = "".join(f"\n  {each}" for each in left)
            self._say(f"NOT REMOVED:{listed}\nTry again with:\n  {self._clean_up_command()}")
        elif has_record:
            self._say("All that this run made is deleted.")
        return left

    def _report(self, results: list[Result], left: list[Leftover]) -> None:
        if self._given.json:
            listed = {"assumptions": list(map(asdict, results)), "never_tried": NEVER_TRIED}
            print_json(self._about(left) | listed)
            return
        counts = Counter(result.verdict for result in results)
        lags = [result.lag_seconds for result in results if result.lag_seconds is not None]
        print(f"\n{fill(f'Never tried: {NEVER_TRIED}.', 100)}")
        if lags:
            print(f"The longest read lag was {max(lags):.1f} s.")
        tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict)
        print(f"At {self._aws.endpoint}: {tally}.{' Not all was removed.' if left else ''}")

    def _about(self, left: list[Leftover]) -> dict[str, object]:
        aws = self._aws
        place = {"account": aws.account_id, "region": aws.region, "endpoint": aws.endpoint}
        return {**place, "run": self._made.run_id, "left": [each._asdict() for each in left]}

    def _clean_up_command(self) -> str:
        given = self._given
        words = ["routekeeper", "check-aws", given.account, "--region", self._aws.region]
        if given.profile:
            words += ["--profile", given.profile]
        if given.endpoint_url:
            words += ["--endpoint-url", re.sub("(?<=://).*@", "", given.endpoint_url)]
        return shlex.join([*words, "--clean-up", self._made.run_id])

    def _say(self, message: str) -> None:
        """The cleanup goes on when nobody is left to hear of it."""
        with suppress(OSError):
            self._console.say(message)


def _connect(given: Namespace, console: Console) -> Connection:
    url = given.endpoint_url
    config = AwsConfig(given.region, given.profile, ec2_endpoint=url, sts_endpoint=url)
    try:
        aws = console.run.connect(config, console.run.settings.timeout_seconds)
    except NoRegion:
        raise RoutekeeperError("No AWS region is set. Set --region, or AWS_REGION.") from None
    if aws.account_id != given.account:
        raise RoutekeeperError(
            f"The credentials are for account {aws.account_id}, not {given.account}. Nothing was "
            f"changed. Use credentials for {given.account}."
        )
    return aws


@contextmanager
def _held_signals() -> Iterator[list[int]]:
    """They are only noted, so that a call in flight gets its reply, and the cleanup its end."""
    signals: list[int] = []
    former = {
        each: signal.signal(each, lambda number, _: signals.append(number))
        for each in _STOPS
        if signal.getsignal(each) is not signal.SIG_IGN  # as under nohup
    }
    try:
        yield signals
    finally:
        for each, handler in former.items():
            signal.signal(each, handler)


def _subject(assumption: Assumption) -> str:
    return assumption.name.partition(".")[0]


def _as_text(result: Result) -> str:
    verdict = result.verdict.upper() if result.verdict is Verdict.NOT_HELD else result.verdict
    lag = [] if result.lag_seconds is None else [f"read lag: {result.lag_seconds:.1f} s"]
    details = {"Saw": "; ".join([*result.saw, *lag]), "Because": result.reason}
    lines = [result.claim, *(f"{label} {text}." for label, text in details.items() if text)]
    indented = (
        fill(line, 100, initial_indent=_INDENT, subsequent_indent=_INDENT) for line in lines
    )
    return "\n".join([f"{verdict:<11}{result.name}", *indented])
