"""Write the plan and the results that `routekeeper check-aws` prints."""

from textwrap import fill

from routekeeper.cli.console import counted
from routekeeper.contract.created import RUN_TAG
from routekeeper.contract.resource_types import RESOURCE_TYPES
from routekeeper.contract.runner import Result, Verdict

_INDENT = " " * 11


def plan_text(run_id: str, clean_up_command: str, *, may_pay: bool) -> str:
    """Say what a run creates, what that costs, and how to clean up if it is killed."""
    free_types = [each for each in reversed(RESOURCE_TYPES) if not each.price]
    paid_types = [each for each in RESOURCE_TYPES if each.price]
    free = ", ".join(counted(each.max_count, each.name) for each in free_types)
    paid = " and ".join(
        f"{counted(each.max_count, each.name)} ({each.price})" for each in paid_types
    )
    paid += ", for each hour begun, at us-east-1's list prices."
    role = "AWS may also add its service-linked role for transit gateways, which stays."
    paragraphs = (
        f"This creates, and then deletes, up to {free}. AWS does not charge for these, but "
        "they count against the account's quotas meanwhile.",
        f"It also creates what COSTS MONEY: {paid} {role}"
        if may_pay
        else f"Without --paid, it leaves out what costs money: {paid}",
        f"Each gets the tag {RUN_TAG}={run_id}, and nothing else is changed. If "
        "this run is killed, remove them with:",
    )
    wrapped = (fill(each, 100, break_on_hyphens=False) for each in paragraphs)
    return "\n".join([*wrapped, f"  {clean_up_command}"])


def result_text(result: Result) -> str:
    """Lay out one assumption's verdict, its claim and what its check saw."""
    verdict = result.verdict.upper() if result.verdict is Verdict.NOT_HELD else result.verdict
    lag = [] if result.lag_seconds is None else [f"read lag: {result.lag_seconds:.1f} s"]
    details = {"Saw": "; ".join([*result.saw, *lag]), "Because": result.reason}
    lines = [result.claim, *(f"{label} {text}." for label, text in details.items() if text)]
    indented = (
        fill(line, 100, initial_indent=_INDENT, subsequent_indent=_INDENT) for line in lines
    )
    return "\n".join([f"{verdict:<11}{result.name}", *indented])
