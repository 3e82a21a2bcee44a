"""Lets a component tell its children what they cannot see in their arguments."""

from collections.abc import Awaitable, Collection
from typing import NamedTuple
from weakref import WeakKeyDictionary

import pulumi


class ParentFacts(NamedTuple):
    """Holds what one component's children need to know of it."""

    has_reported: Awaitable[object]  # done once the provider knows which records pass to them
    layout_children: Collection[str]  # the names of those whose table the component declares too


FACTS: WeakKeyDictionary[pulumi.Resource, ParentFacts] = WeakKeyDictionary()
