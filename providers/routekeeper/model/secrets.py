"""Keeps secret values out of messages.

A front end says which values are secret, with `hiding`. Code that builds a message passes each of
the user's values through `shown`. No finished message is searched, so a secret tag "a" does not
blank out every other "a".
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from ipaddress import ip_network

SECRET = "[secret]"

_secrets: ContextVar[frozenset[str]] = ContextVar("secrets", default=frozenset())
_all_is_secret: ContextVar[bool] = ContextVar("all_is_secret", default=False)


@contextmanager
def hiding(secrets: Iterable[str]) -> Iterator[None]:
    """Treat these values as secret too, in any spelling, until the block ends."""
    token = _secrets.set(_secrets.get().union(map(_canonical, secrets)) - {""})
    try:
        yield
    finally:
        _secrets.reset(token)


@contextmanager
def hiding_everything() -> Iterator[None]:
    """Treat every value as secret until the block ends, for code that takes a secret apart."""
    token = _all_is_secret.set(True)
    try:
        yield
    finally:
        _all_is_secret.reset(token)


def is_secret(value: object) -> bool:
    """Tell whether `value` is a secret, or is a list or a mapping that holds one."""
    if _all_is_secret.get():
        return True
    secrets = _secrets.get()
    return bool(secrets) and any(_canonical(text) in secrets for text in texts_in(value))


def shown(value: str) -> str:
    """Return `value` as a message may show it."""
    return SECRET if is_secret(value) else value


def quoted(value: object) -> str:
    """Return `repr(value)` as a message may show it."""
    return SECRET if is_secret(value) or is_secret(str(value)) else repr(value)


def texts_in(value: object) -> Iterator[str]:
    """Yield each text in `value`, however deep it lies in lists and in mappings' values."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(each)


@lru_cache(maxsize=4096)
def _canonical(text: str) -> str:
    if "/" in text:
        with suppress(ValueError):
            return str(ip_network(text.strip(), strict=False))
    return text.strip().lower()
