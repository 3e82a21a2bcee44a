"""Carries the settings of an explicit `aws.Provider` from the program to each call that needs them.

A resource's metadata has its provider's URN. The settings are one secret input, which is never an
output and is never compared. The engine stores new inputs in every `up`, so rotated credentials
reach state without an update, and a refresh or a destroy finds them there.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin.config import StackConfig
from pulumi_routekeeper.plugin.state import METADATA, PROVIDER, PROVIDER_SETTINGS, Props, camel
from routekeeper.ec2.aws_settings import AwsSettings
from routekeeper.errors import RoutekeeperError
from routekeeper.model import secrets


@dataclass(frozen=True, repr=False)
class AwsProvider:
    """Holds those settings of one `aws.Provider` that decide who calls EC2, and where."""

    urn: str
    settings: Mapping[str, Any]
    secret_names: Sequence[str]

    @classmethod
    def from_outputs(cls, urn: str, marked_outputs: Props) -> Self:
        """Pick the settings from the provider's outputs, whose secrets are still marked."""
        plain = sdk.without_secret_marks(marked_outputs)
        keys = AwsSettings(plain.get, spell=camel)
        # Reading them collects the ones that are set. `config` reports what is wrong with them.
        keys.aws()
        keys.ignored_tags()
        secret_names = [name for name in keys.given if plain[name] != marked_outputs[name]]
        return cls(urn, keys.given, secret_names)

    @classmethod
    def from_text(cls, text: str) -> Self:
        return cls(**json.loads(text))

    def to_text(self) -> str:
        return json.dumps(vars(self), sort_keys=True)

    @property
    def is_known(self) -> bool:
        return not sdk.has_unknown(self.settings)

    def config(self, stack: StackConfig) -> StackConfig:
        """Return `stack` with these settings in place of all its `aws:*` keys."""
        keys, hidden = AwsSettings(self.settings.get, spell=camel), self._secret_texts()
        keys.label = label_of(self.urn)
        with secrets.hiding(hidden):
            config = replace(stack, aws=keys.aws(), ignored_tags=keys.ignored_tags(), hidden=hidden)
        keys.raise_problems()
        return config

    def _secret_texts(self) -> tuple[str, ...]:
        found = [self.settings[name] for name in self.secret_names]
        for text in list(secrets.texts_in(found)):
            # A list or an object comes as JSON text, and a message may quote one of its fields.
            with suppress(ValueError):
                found.append(json.loads(text))
        return tuple(secrets.texts_in(found))


class AwsProviders:
    """Remembers the providers' settings that one command has been shown, each by its URN."""

    def __init__(self) -> None:
        self._in_program: dict[str, AwsProvider] = {}
        self._in_state: dict[str, AwsProvider] = {}

    def note_in_program(self, provider: AwsProvider) -> None:
        self._in_program[provider.urn] = provider

    def note_in_state(self, provider: AwsProvider) -> None:
        self._in_state[provider.urn] = provider

    def is_in_program(self, provider: AwsProvider) -> bool:
        return provider.urn in self._in_program

    def of(self, props: Props) -> list[AwsProvider]:
        """Return the versions of a resource's provider, newest first, or none if it has none."""
        if not (urn := provider_urn(props)):
            return []
        # A marker's delete and a gate go by other resources' outputs, which have no settings.
        stored = settings_in(props) or self._in_state.get(urn)
        if versions := [each for each in (self._in_program.get(urn), stored) if each]:
            return versions
        raise RoutekeeperError(
            f"The settings of {label_of(urn)} are not known, as an earlier step or run failed. Run "
            "an up that includes it, or add --run-program to a refresh or a destroy."
        )


def provider_urn(props: Props) -> str | None:
    urn: str | None = props.get(METADATA, {}).get(PROVIDER)
    return urn


def settings_in(inputs: Props) -> AwsProvider | None:
    """Return the provider in a resource's inputs, unless it has none or that is not known."""
    text = inputs.get(PROVIDER_SETTINGS)
    return AwsProvider.from_text(text) if text and isinstance(text, str) else None


def label_of(urn: str) -> str:
    return f"aws.Provider {urn.split('::', 3)[3]!r}"
