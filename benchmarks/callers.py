"""Bare HTTP callers, light enough that a round trip's time is the sandbox's."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

Form = dict[str, str]

_SIGNED = {"Authorization": "AWS4-HMAC-SHA256 Credential=sandbox/1/us-east-1/ec2/"}


def round_trips(url: str, forms: list[Form], callers: int) -> list[float]:
    """The seconds that each call took."""

    def call_in_turn(first: int) -> list[float]:
        with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
            return [_timed(connection, form) for form in forms[first::callers]]

    with ThreadPoolExecutor(callers) as threads:
        return [trip for trips in threads.map(call_in_turn, range(callers)) for trip in trips]


def _timed(connection: HTTPConnection, form: Form) -> float:
    began = time.perf_counter()
    connection.request("POST", "/", urlencode(form).encode(), _SIGNED)
    reply = connection.getresponse()
    body = reply.read()
    if reply.status != 200:
        raise RuntimeError(f"The sandbox refused a call: {body.decode()}")
    return time.perf_counter() - began
