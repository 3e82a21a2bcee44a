"""Run `routekeeper check-aws`, the only command that writes to AWS."""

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

from routekeeper.cli.check_aws_text import plan_text, result_text
from routekeeper.cli.console import Console, print_json
from routekeeper.contract.assumption import Assumption
from routekeeper.contract.assumptions import ASSUMPTIONS, NEVER_TRIED
from routekeeper.contract.checker import Checker
from routekeeper.contract.cleanup import Cleanup, Leftover
from routekeeper.contract.client import Client
from routekeeper.contract.created import RUN_TAG, CreatedResources
from routekeeper.contract.runner import Result, Verdict, try_each
from routekeeper.contract.scratch_network import ScratchNetwork
from routekeeper.ec2.connection import AwsConfig, Connection
from routekeeper.errors import NoRegion, RoutekeeperError
from routekeeper.model import values
from routekeeper.model.settings import Settings

# By default, Routekeeper does not handle a lag that is longer than this.
WAIT_SECONDS = Settings().settle_seconds
HELD, NOT_HELD, INCOMPLETE, LEFT_BEHIND, SIGNALLED = 0, 1, 2, 3, 128
STATUS = """\
exit status: 0 if all held, 1 if one did not, 2 for an error or one that could not be tried,
3 if something may be left in the account, 130 or 143 if interrupted and cleaned up"""

_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_SIGPIPE = 13  # Python turns this signal into an OSError


def account_id(given: str) -> str:
    """Parse an account ID, which may have dashes or spaces."""
    digits = re.sub("[- ]", "", values.text(given))
    if not re.fullmatch("[0-9]{12}", digits):
        # Not quoted, as it may be a key that was pasted by mistake.
        raise ValueError("expected the 12 digits of an AWS account's ID")
    return digits


def run_id(given: str) -> str:
    """Parse the ID of an earlier run."""
    if not re.fullmatch("[0-9a-f]{12}", typed := values.text(given).lower()):
        raise ValueError(f"expected the value of a {RUN_TAG} tag, like 3f9c0a71b2de")
    return typed


def named(given: str) -> list[Assumption]:
    """Return the assumption with this name, or all those of this subject."""
    name = values.text(given).lower()
    if found := [each for each in ASSUMPTIONS if name in (each.name, _subject(each))]:
        return found
    subjects = ", ".join(dict.fromkeys(map(_subject, ASSUMPTIONS)))
    raise ValueError(f"expected a name like {ASSUMPTIONS[0].name}, or one of {subjects}")


def run(given: Namespace, console: Console) -> int:
    """Run the command, and return its exit status."""
    if given.clean_up and (given.only or given.paid):
        raise RoutekeeperError("--clean-up removes all of a run. Leave out --only and --paid.")
    chosen = [each for each in ASSUMPTIONS if not given.only or each in given.only]
    if not given.paid and all(each.is_paid for each in chosen):
        raise RoutekeeperError("All that --only names costs money. Add --paid to try it.")
    return _Command(given, console, _connect(given, console)).run(chosen)


class _Command:
    """A _Command is one run of check-aws, from asking for consent to the final report."""

    def __init__(self, given: Namespace, console: Console, aws: Connection) -> None:
        self._given, self._console, self._aws = given, console, aws
        self._created = CreatedResources(given.clean_up or token_hex(6))
        timeout_seconds = console.run.settings.timeout_seconds
        self._client = Client(
            aws.send, aws.endpoint, console.run.clock, timeout_seconds, given.wait
        )

    def run(self, chosen: Sequence[Assumption]) -> int:
        aws = self._aws
        self._console.say(f"Account {aws.account_id}, in {aws.region}, at {aws.endpoint}.")
        if self._given.clean_up:
            return self._clear_a_killed_run()
        command = self._clean_up_command()
        self._console.say(plan_text(self._created.run_id, command, may_pay=self._given.paid))
        if not self._given.yes:
            self._ask_for_consent()
        with _deferred_signals() as signals:
            try:
                results = self._try_assumptions(chosen, signals)
            finally:
                left = self._clean_up()
        # A pipe or a terminal that has closed must not hide that something is left.
        try:
            self._report(results, left)
        except OSError:
            if not left:
                raise
        verdicts = {result.verdict for result in results}
        if left:
            return LEFT_BEHIND
        if signals:
            return SIGNALLED + signals[0]
        if Verdict.NOT_HELD in verdicts:
            return NOT_HELD
        return INCOMPLETE if Verdict.NOT_TRIED in verdicts else HELD

    def _ask_for_consent(self) -> None:
        self._console.say("Type yes to go ahead:")
        if sys.stdin.readline().strip().lower() != "yes":
            raise RoutekeeperError("Nothing was created. To go ahead, type yes or add --yes.")

    def _try_assumptions(self, chosen: Sequence[Assumption], signals: list[int]) -> list[Result]:
        client = replace(self._client, is_interrupted=lambda: bool(signals))
        network, results = ScratchNetwork(Checker(client, self._created), self._aws.region), []
        for result in try_each(chosen, network, may_pay=self._given.paid):
            results.append(result)
            if self._given.json:
                self._say(f"{result.verdict}: {result.name}")
                continue
            try:
                print(result_text(result), flush=True)
            except OSError:
                signals.append(_SIGPIPE)
        return results

    def _clear_a_killed_run(self) -> int:
        with _deferred_signals():
            left = self._clean_up(has_record=False)
        removed = sorted(self._created.deleted)
        if self._given.json:
            print_json(self._json_summary(left) | {"removed": removed})
        else:
            print(f"Removed {', '.join(removed) or 'nothing'}.")
        self._say(
            "Reads can lag. If the run was killed in the last few minutes, repeat this later."
        )
        return LEFT_BEHIND if left else HELD

    def _clean_up(self, *, has_record: bool = True) -> list[Leftover]:
        self._say("Cleaning up. Ctrl-C does not stop this.")
        left = Cleanup(self._client, self._created, self._say).run(has_record=has_record)
        if left:
            listed = "".join(f"\n  {each}" for each in left)
            self._say(f"NOT REMOVED:{listed}\nTry again with:\n  {self._clean_up_command()}")
        elif has_record:
            self._say("All that this run made is deleted.")
        return left

    def _report(self, results: list[Result], left: list[Leftover]) -> None:
        if self._given.json:
            listed = {"assumptions": list(map(asdict, results)), "never_tried": NEVER_TRIED}
            print_json(self._json_summary(left) | listed)
            return
        counts = Counter(result.verdict for result in results)
        lags = [result.lag_seconds for result in results if result.lag_seconds is not None]
        print(f"\n{fill(f'Never tried: {NEVER_TRIED}.', 100)}")
        if lags:
            print(f"The longest read lag was {max(lags):.1f} s.")
        tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict)
        print(f"At {self._aws.endpoint}: {tally}.{' Not all was removed.' if left else ''}")

    def _json_summary(self, left: list[Leftover]) -> dict[str, object]:
        aws = self._aws
        place = {"account": aws.account_id, "region": aws.region, "endpoint": aws.endpoint}
        leftovers = [
            {"sort": each.type_name, "id": each.id, "reason": each.reason} for each in left
        ]
        return {**place, "run": self._created.run_id, "left": leftovers}

    def _clean_up_command(self) -> str:
        given = self._given
        words = ["routekeeper", "check-aws", given.account, "--region", self._aws.region]
        if given.profile:
            words += ["--profile", given.profile]
        if given.endpoint_url:
            words += ["--endpoint-url", re.sub("(?<=://).*@", "", given.endpoint_url)]
        return shlex.join([*words, "--clean-up", self._created.run_id])

    def _say(self, message: str) -> None:
        """Print a message, and ignore a closed terminal so that the cleanup goes on."""
        with suppress(OSError):
            self._console.say(message)


def _connect(given: Namespace, console: Console) -> Connection:
    """Connect to AWS, and refuse credentials for any account but the one that the user gave."""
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
def _deferred_signals() -> Iterator[list[int]]:
    """Collect stop signals in a list, so that neither a call nor the cleanup is cut short."""
    signals: list[int] = []
    former = {
        each: signal.signal(each, lambda number, _: signals.append(number))
        for each in _STOP_SIGNALS
        if signal.getsignal(each) is not signal.SIG_IGN  # nohup ignores SIGHUP
    }
    try:
        yield signals
    finally:
        for each, handler in former.items():
            signal.signal(each, handler)


def _subject(assumption: Assumption) -> str:
    return assumption.name.partition(".")[0]
