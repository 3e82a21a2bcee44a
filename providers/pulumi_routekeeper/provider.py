"""Connects Pulumi's host to the plugin.

State holds a pickle of `Provider`, so this path and that class's name are permanent.
"""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from threading import Lock, Semaphore
from typing import TypeVar
from weakref import WeakKeyDictionary

from pulumi import dynamic

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin.call import Call, Failed
from pulumi_routekeeper.plugin.config import read_config
from pulumi_routekeeper.plugin.dispatch import Plugin
from pulumi_routekeeper.plugin.markers import MARKER
from pulumi_routekeeper.plugin.pack_state import PACK_KINDS
from pulumi_routekeeper.plugin.state import METADATA, Props
from pulumi_routekeeper.plugin.terms import TERMS
from routekeeper.errors import RoutekeeperError
from routekeeper.run import Run
from routekeeper.timing.clock import InterruptibleClock

T = TypeVar("T")

# Below this, the engine's --parallel decides how many resources are written or read at once.
_CALLS_AT_ONCE = 64
# This is within one pack. Throttled writes queue for their turn, and with more than a few packs at
# once that queue would outlast the timeout.
_WRITES_AT_ONCE, _PACKS_AT_ONCE = 32, 4
_pack_turns = Semaphore(_PACKS_AT_ONCE)

# There is one plugin for each host, and not for each Provider. Pickles made by two versions of
# Python become two Providers, and with a second ledger a rename would delete its route.
_plugins: WeakKeyDictionary[object, Plugin] = WeakKeyDictionary()
_plugins_lock = Lock()


class Provider(dynamic.ResourceProvider):
    """Serves every Routekeeper resource. It has no fields, as each resource stores its pickle."""

    serialize_as_secret_always = False

    def configure(self, req: dynamic.ConfigureRequest) -> None:
        self._lookup = req.config.get

    def check(self, _olds: Props, news: Props) -> dynamic.CheckResult:
        try:
            host = sdk.HostCall()
            return dynamic.CheckResult(self._plugin(host).check(Call(host.urn), _olds, news), [])
        except RoutekeeperError as error:
            # With no property named, the engine prints the reason and not a value.
            failures = [dynamic.CheckFailure("", line) for line in str(error).splitlines()]
            return dynamic.CheckResult(news, failures)

    def diff(self, _id: str, _olds: Props, _news: Props) -> dynamic.DiffResult:
        return self._serve(
            _news, lambda plugin, host: plugin.diff(Call(host.urn, _id), _olds, _news)
        )

    def create(self, props: Props) -> dynamic.CreateResult:
        with _turn_to_write(props):
            return self._serve(props, lambda plugin, host: plugin.create(Call(host.urn), props))

    def read(self, id_: str, props: Props) -> dynamic.ReadResult:
        return self._serve(
            props, lambda plugin, host: plugin.read(Call(host.urn, id_, host.stored_inputs), props)
        )

    def update(self, _id: str, _olds: Props, _news: Props) -> dynamic.UpdateResult:
        with _turn_to_write(_news):
            return self._serve(
                _news, lambda plugin, host: plugin.update(Call(host.urn, _id), _olds, _news)
            )

    def delete(self, _id: str, _props: Props) -> None:
        with _turn_to_write(_props):
            self._serve(
                _props,
                lambda plugin, host: plugin.delete(Call(host.urn, _id, host.stored_inputs), _props),
            )

    def _serve(self, props: Props, act: Callable[[Plugin, sdk.HostCall], T]) -> T:
        """Run one call. An error of ours shows only its message, and a bug its traceback."""
        host = sdk.HostCall()
        try:
            return act(self._plugin(host), host)
        except Failed as failure:
            if failure.outputs is None:
                host.fail(str(failure))
            outputs = failure.outputs | {sdk.PROVIDER_KEY: props[sdk.PROVIDER_KEY]}
            host.fail_with_state(failure.reasons, failure.id, outputs)
        except RoutekeeperError as error:
            host.fail(str(error))

    def _plugin(self, host: sdk.HostCall) -> Plugin:
        with _plugins_lock:
            if host.host not in _plugins:
                config, clock = read_config(self._lookup), InterruptibleClock(_say)
                host.on_cancel(clock.interrupt)
                host.serve_at_once(_CALLS_AT_ONCE)
                settings, tags = config.settings, config.ignored_tags
                run = Run(settings, tags, TERMS, clock, writes_at_once=_WRITES_AT_ONCE)
                _plugins[host.host] = Plugin(config, run, _say)
            return _plugins[host.host]


def _turn_to_write(props: Props) -> AbstractContextManager[object]:
    # A marker's delete removes the routes that its pack has dropped.
    writes_many = props[METADATA]["kind"] in (*PACK_KINDS, MARKER)
    return _pack_turns if writes_many else nullcontext()


def _say(message: str) -> None:
    # The engine shows a provider's output to the user. One write keeps threads' lines apart.
    sys.stdout.write(f"{message}\n")
