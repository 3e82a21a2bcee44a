"""Turns the segments of a transit gateway into tables."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches

from pulumi_routekeeper.layout.arguments import ArgumentReader
from pulumi_routekeeper.layout.builder import LayoutBuilder
from pulumi_routekeeper.layout.routes import lay_out_routes
from pulumi_routekeeper.layout.spec import Segment, Value
from pulumi_routekeeper.layout.tables import Layout, Path, TableLayout
from routekeeper.model import values
from routekeeper.model.arguments import at
from routekeeper.model.route_syntax import TRANSIT
from routekeeper.model.values import id_of

# EC2's default quotas are 20 tables, and 5,000 attachments and 10,000 routes for a gateway.
MOST_SEGMENTS, MOST_ATTACHMENTS, MOST_ENTRIES = 200, 5_000, 20_000


def lay_out_hub(
    reader: ArgumentReader, component_name: str, gateway_id: object, segments: object, tags: object
) -> Layout:
    """Return the layout of a hub. It is valid only if `reader` has noted no problems."""
    return _HubBuilder(reader, component_name, tags).build(gateway_id, segments)


class _HubBuilder(LayoutBuilder):
    """Builds the layout of one transit gateway."""

    def build(self, gateway_id: object, given_segments: object) -> Layout:
        parent_id = self._reader.required("transit_gateway_id", gateway_id, id_of("tgw"))
        segments = self._read_segments(given_segments)
        # By segment: all its attachments, and those whose routes other segments may learn.
        members: dict[str, dict[Path, Value]] = {}
        advertisers: dict[str, dict[Path, Value]] = {}
        for name, segment in segments.items():
            members[name], advertisers[name] = self._read_attachments(name, segment)
        tables = [
            self._table(name, segment, members[name], advertisers)
            for name, segment in segments.items()
        ]
        count = sum(len(table.routes) + len(table.sources) for table in tables)
        if count > MOST_ENTRIES:
            self._reader.complain(
                "segments",
                f"make {count} routes and propagations; the limit is {MOST_ENTRIES}. Use wider "
                "static routes",
            )
        return Layout(parent_id, tables, is_transit=True)

    def _read_segments(self, given: object) -> dict[str, Segment]:
        segments = self._read_groups("segments", given, MOST_SEGMENTS, "Segment")
        for name, segment in segments.items():
            if not isinstance(segment, Segment):
                self._reader.complain(at("segments", name), "expected Segment(attachments=...)")
                segments[name] = Segment()
        return segments

    def _read_attachments(
        self, name: str, segment: Segment
    ) -> tuple[dict[Path, Value], dict[Path, Value]]:
        """Return all the attachments of a segment, and those that are not `static_only`."""
        path = at("segments", name)
        by_key = self._read_unique_ids(
            f"{path}.attachments", segment.attachments, "tgw-attach", most=MOST_ATTACHMENTS
        )
        static = self._read_choices(
            f"{path}.static_only", segment.static_only, by_key, "attachment"
        )
        members: dict[Path, Value] = {(name, key): each for key, each in by_key.items()}
        return members, {(name, key): each for key, each in by_key.items() if key not in static}

    def _table(
        self,
        name: str,
        segment: Segment,
        members: Mapping[Path, Value],
        advertisers: Mapping[str, Mapping[Path, Value]],
    ) -> TableLayout:
        reader, path = self._reader, at("segments", name)
        reachable = self._read_choices(
            f"{path}.propagate_from", segment.propagate_from, advertisers, "segment"
        )
        adopt_id = reader.optional(f"{path}.adopt_id", segment.adopt_id, id_of("tgw-rtb"))
        if adopt_id is not None:
            self._require_unique(f"{path}.adopt_id", adopt_id)
        return TableLayout(
            path=(name,),
            serves=members,
            tags=self._table_tags((name,), self._read_tags(f"{path}.tags", segment.tags)),
            routes=lay_out_routes(reader, f"{path}.routes", segment.routes, TRANSIT),
            sources={key: each for other in reachable for key, each in advertisers[other].items()},
            adopt_id=adopt_id,
            previous_name=self._read_previous_name(
                f"{path}.previous_name", segment.previous_name, name
            ),
        )

    def _read_choices(
        self, path: str, given: object, names: Collection[str], noun: str
    ) -> list[str]:
        """Read one name or a list of names, each of which must be among `names`."""

        def parse(value: object) -> str:
            name = values.text(value).lower()
            if name in names:
                return name
            guess = get_close_matches(name, names, n=1)
            hint = f"Did you mean {guess[0]!r}?" if guess else f"Give one of {sorted(names)!s:.200}"
            raise ValueError(f"there is no {noun} {value!r}. {hint}")

        listed = given if isinstance(given, list | tuple | set) else [given]
        chosen = [self._reader.plain(path, e, parse) for e in listed if not values.is_unset(e)]
        return sorted({name for name in chosen if name})
