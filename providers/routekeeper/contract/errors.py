"""Define the ways in which a check can end without its assumption holding."""


class NotHeld(Exception):
    """EC2 gave an answer that Routekeeper does not handle."""


class NotTried(Exception):
    """Something kept a call from being sent, or its answer from arriving."""


class UnansweredWrite(NotTried):
    """A write got no usable answer, so EC2 may or may not have applied it."""


class RunStopped(BaseException):
    """The whole run must stop. Like KeyboardInterrupt, this passes `except Exception`."""


def reason_for(failure: BaseException) -> str:
    """Explain a failure in words that can follow "because"."""
    if isinstance(failure, NotHeld | NotTried | RunStopped):
        return str(failure)
    return f"the check met something that it did not expect ({failure!r})"
