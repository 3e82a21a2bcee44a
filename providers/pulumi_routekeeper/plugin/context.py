"""Holds what all of one command's handlers share."""

from collections.abc import Callable

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.access import parse_access
from pulumi_routekeeper.plugin.aws_providers import AwsProviders, label_of, provider_urn
from pulumi_routekeeper.plugin.call import Call
from pulumi_routekeeper.plugin.config import StackConfig
from pulumi_routekeeper.plugin.program import Program, ProgramIntent
from pulumi_routekeeper.plugin.state import IN_LAYOUT, METADATA, PROVIDER_SETTINGS, Location, Props
from pulumi_routekeeper.plugin.swaps import Swaps
from pulumi_routekeeper.plugin.transfers import Transfers
from routekeeper.errors import RoutekeeperError
from routekeeper.model.tags import IgnoredTags
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Stored
from routekeeper.rules.result import Result
from routekeeper.run import Run
from routekeeper.timing.operation import Operation

_STORED_SETTINGS = (
    "These are the settings that {} had in the last `up` of this resource. If they have changed, "
    "add --run-program to a refresh or a destroy, or first run an `up` that keeps the resource."
)


class Context:
    """Gives a handler its connection, its deadline and its view of the program."""

    def __init__(self, config: StackConfig, run: Run, say: Callable[[str], None]) -> None:
        self.config, self.run, self.say = config, run, say
        self.program = Program(run.ledger)
        self.transfers = Transfers(self.program)
        self.swaps = Swaps(self.program)
        self.providers = AwsProviders()

    def driver(self, props: Props, location: Location | None) -> Driver:
        """Connect to `location`, or with none, to where the arguments in `props` point."""
        region, account_id = location or (None, None)
        region, access = (
            region or state.region_of(props),
            parse_access(state.access_of(props) or {}),
        )
        if not (versions := self.providers.of(props)):
            return self.config.connect(self.run, region, access, account_id)
        newest, stored = (each.config(self.config) for each in (versions[0], versions[-1]))
        try:
            driver = newest.connect(self.run, region, access)
            if not account_id or driver.account_id in ("", account_id):
                return driver
            # The provider has moved to another account, and has left this resource to be deleted.
            return stored.connect(self.run, region, access, account_id)
        except RoutekeeperError as error:
            label = label_of(versions[0].urn)
            advice = "" if self.providers.is_in_program(versions[0]) else _STORED_SETTINGS
            raise RoutekeeperError(
                f"With {label}: {error} {advice.format(label)}".strip()
            ) from None

    def ignored_tags(self, props: Props) -> IgnoredTags:
        """Return the tags that the resource's provider ignores, or else those of the stack."""
        if not provider_urn(props):
            return self.run.ignored_tags
        if sdk.is_unknown(props.get(PROVIDER_SETTINGS)):
            return IgnoredTags()
        return self.providers.of(props)[0].config(self.config).ignored_tags

    def stored_driver(self, outputs: Props) -> Driver:
        """Connect to where a resource in state lives."""
        return self.driver(outputs, state.stored_location(outputs))

    def operation(self, verb: str, props: Props) -> Operation:
        return self.run.operation(self.say, props[METADATA].get("timeouts", {}).get(verb))

    def intent(self, call: Call) -> ProgramIntent:
        return ProgramIntent(self.program, call.urn, state.flag(call.stored_inputs, IN_LAYOUT))

    def deletes_adopted(self, props: Props) -> bool:
        return state.deletes_adopted(props, self.run.settings)

    def delete(self, call: Call, outputs: Props, stored: Stored, op: Operation) -> Result:
        """Delete what a resource in state has in EC2."""
        driver, delete_adopted = self.stored_driver(outputs), self.deletes_adopted(outputs)
        return driver.delete(stored, self.intent(call), op, delete_adopted=delete_adopted)

    def warn(self, message: str) -> None:
        self.say(self.run.terms.warning + message)
