"""The promises, and the only excuses for breaking one. docs/simulation.md explains each."""

from enum import StrEnum


class Promise(StrEnum):
    NEVER_LOST = "never lost"
    NEVER_AN_OUTAGE = "never an outage"
    NEVER_SOMEONE_ELSES = "never someone else's"
    CONVERGES = "converges"
    NEVER_WAITS = "never waits"


class Limit(StrEnum):
    INTERRUPTED = "interrupted write"
    UNANSWERED = "unanswered write"
    OUTDATED_RECORD = "outdated record"
    HIDDEN_TABLE = "hidden table"
    HIDDEN_ASSOCIATION = "hidden association"
    NO_ORIGINAL = "original table gone"
    UNCHECKED = "unchecked declaration"
    STALE_ADOPTION = "stale adoption"
    YOUNG_TAKEOVER = "young takeover"
    HIDDEN_TAKEOVER = "hidden takeover"


class Broken(AssertionError):
    def __init__(self, promise, how):
        super().__init__(f'Broke "{promise}": {how}')
        self.promise = promise


class Crash(BaseException):
    """The process dies between a call's effect and its reply."""
