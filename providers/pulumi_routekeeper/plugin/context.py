"""Holds what all of one command's handlers share."""

from collections.abc import Callable

from pulumi_routekeeper.plugin import state
from pulumi_routekeeper.plugin.call import Call
from pulumi_routekeeper.plugin.config import StackConfig
from pulumi_routekeeper.plugin.program import Program, ProgramIntent
from pulumi_routekeeper.plugin.state import IN_LAYOUT, METADATA, Location, Props
from pulumi_routekeeper.plugin.transfers import Transfers
from routekeeper.rules.driver import Driver
from routekeeper.rules.plan import Stored
from routekeeper.rules.result import Result
from routekeeper.run import Run
from routekeeper.timing.operation import Operation


class Context:
    """Gives a handler its connection, its deadline and its view of the program."""

    def __init__(self, config: StackConfig, run: Run, say: Callable[[str], None]) -> None:
        self.config, self.run, self.say = config, run, say
        self.program = Program(run.ledger)
        self.transfers = Transfers(self.program)

    def driver(self, props: Props, location: Location | None) -> Driver:
        """Connect to `location`, or with none, to where the arguments in `props` point."""
        region, account_id = location or (None, None)
        aws = self.config.aws_for(region or state.region_of(props), props.get("access"))
        return self.run.driver(aws, account_id)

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
