"""What the provider block adds to a table's tags, and what it leaves to others."""

import os
from dataclasses import dataclass, field

from routekeeper.model.tags import IgnoredTags, Tags, default_tags


@dataclass(frozen=True)
class Tagging:
    defaults: Tags = field(default_factory=dict)
    ignored: IgnoredTags = field(default_factory=IgnoredTags)
    is_known: bool = True  # unless a default awaits the apply

    def with_defaults(self, tags: Tags) -> dict[str, str]:
        return default_tags({**self.defaults, **tags}, os.environ)
