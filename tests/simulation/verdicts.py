"""What an audit can find."""

from enum import StrEnum


class Promise(StrEnum):
    NEVER_LOST = "Never lost"
    NEVER_AN_OUTAGE = "Never an outage"
    NEVER_SOMEONE_ELSES = "Never someone else's"
    CONVERGES = "Converges"
    NEVER_WAITS = "Never waits"
    TRAFFIC = "Traffic"
    PUTS_BACK = "Puts back"
    REVERTS = "Reverts"
    # Of packs.
    FAILS_ALOUD = "Fails aloud"
    REMOVES_LAST = "Removes last"
    LEAVES_THE_REST = "Leaves the rest"
    TAKES_BACK = "Takes back"


class Broken(BaseException):
    """Not an Exception, which the product would collect as one more error."""

    def __init__(self, promise, how):
        super().__init__(f"{promise}: {how}")
        self.promise = promise
