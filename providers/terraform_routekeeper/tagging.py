"""Holds what the provider block adds to a table's tags, and what it leaves to others."""

import os
from dataclasses import dataclass, field

from routekeeper.model.tags import IgnoredTags, Tags, default_tags


@dataclass(frozen=True)
class Tagging:
    """Holds `default_tags` and `ignore_tags`."""

    defaults: Tags = field(default_factory=dict)
    ignored: IgnoredTags = field(default_factory=IgnoredTags)
    is_known: bool = True  # false if a default tag is known only after apply

    def with_defaults(self, tags: Tags) -> dict[str, str]:
        """Add the default tags, from the provider block and from the environment."""
        return default_tags({**self.defaults, **tags}, os.environ)
