"""What all components share: checking first, and passing options and aliases down."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, ClassVar, TypeAlias

import pulumi
from pulumi import Alias, Output, ResourceOptions

from pulumi_routekeeper.resources import paths
from pulumi_routekeeper.resources.arguments import SlotOptions, gather
from pulumi_routekeeper.resources.options import is_urn
from routekeeper.model import values
from routekeeper.network.reader import Reader, at

# A URN, the name of a resource that had no parent, or an Alias.
Former: TypeAlias = str | Alias

# More than any component has children.
_MOST_ALIASES = 20_000
# Each guess compares a name with every child's.
_MOST_GUESSES = 5


class ComponentOptions(SlotOptions, total=False):
    child_aliases: Mapping[str, Former | Sequence[Former]] | None


@dataclass(frozen=True)
class Setup:
    """The options that decide where a component's children are, and what they used to be."""

    placement: Mapping[str, Any]  # region, access and on_conflict
    aliases: Sequence[Any]
    child_aliases: Mapping[str, Sequence[Former]]


class Component(pulumi.ComponentResource):
    """Every child is a direct one, since `depends_on` a component reaches no deeper."""

    _target_arguments: ClassVar[Sequence[str]] = ("target",)

    def __init__(
        self,
        type_: str,
        name: str,
        opts: ResourceOptions | None,
        options: ComponentOptions,
        reader: Reader,
        children: Collection[str],
    ) -> None:
        """Raises the problems in `reader`, and in `options`, before anything is registered."""
        if opts and not isinstance(opts, ResourceOptions):
            reader.complain("opts", f"expected ResourceOptions(...), not a {type(opts).__name__}")
            opts = None
        names = ComponentOptions.__annotations__
        given, opts = gather(f"{type(self).__name__} {name!r}", None, opts, options, names)
        self._placement: dict[str, Any] = {
            "region": reader.optional("region", given.get("region"), values.region),
            "access": given.get("access"),
        }
        on_conflict = reader.optional("on_conflict", given.get("on_conflict"), values.on_conflict)
        self._slot_options = self._placement | {"on_conflict": on_conflict}
        self._child_aliases = _read_aliases(reader, given.get("child_aliases"), children)
        self._ignores_targets = bool(opts.ignore_changes)
        if any(paths.steps(path) != ["target"] for path in opts.ignore_changes or ()):
            reader.complain("ignore_changes", 'takes only ["target"], which covers every route')
        reader.raise_problems()

        self._setup = Setup(self._slot_options, opts.aliases or (), self._child_aliases)
        self._inherited = ResourceOptions(
            custom_timeouts=opts.custom_timeouts, retain_on_delete=opts.retain_on_delete
        )
        opts.custom_timeouts = None  # the engine warns of it on a component
        super().__init__(type_, name, None, opts)

    def _child(
        self, name: str, after: Sequence[pulumi.Resource] | Output[Any] = ()
    ) -> ResourceOptions:
        depends_on = after if isinstance(after, Output) else list(after)
        own = ResourceOptions(
            parent=self, aliases=self._child_aliases.get(name), depends_on=depends_on
        )
        return self._inherited.merge(own)

    def _route(self, name: str, depends_on: Sequence[pulumi.Resource]) -> ResourceOptions:
        ignored = list(self._target_arguments) if self._ignores_targets else None
        return self._child(name, depends_on).merge(ResourceOptions(ignore_changes=ignored))


def _read_aliases(
    reader: Reader, given: object, children: Collection[str]
) -> dict[str, list[Former]]:
    entries = reader.mapping("child_aliases", given, _MOST_ALIASES)
    # An alias that applies to nothing would let the old resource be deleted.
    for count, stranger in enumerate(key for key in entries if key not in children):
        candidates = children if count < _MOST_GUESSES else ()
        guess = get_close_matches(str(stranger)[:256], candidates, n=1)
        hint = f"Did you mean {guess[0]!r}?" if guess else "See the names in pulumi preview"
        reader.complain(at("child_aliases", stranger), f"there is no such child. {hint}")
    aliases = {}
    for child, formers in entries.items():
        path = at("child_aliases", child)
        listed = formers if isinstance(formers, list | tuple) else [formers]
        aliases[child] = [a for each in listed if (a := reader.plain(path, each, _alias))]
    return aliases


def _alias(former: object) -> Former:
    if isinstance(former, Alias):
        return former
    text = values.text(former) if isinstance(former, str) else ""
    if is_urn(text):
        return text
    if not text or text.lower().startswith("urn:"):
        raise ValueError("expected a whole URN, a name or an Alias. See pulumi stack --show-urns")
    return Alias(name=text, parent=pulumi.ROOT_STACK_RESOURCE)
