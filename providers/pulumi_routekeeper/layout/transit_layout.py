"""From segments to a transit gateway's tables."""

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
    reader: ArgumentReader, component: str, gateway_id: object, segments: object, tags: object
) -> Layout:
    """It means nothing until `reader` has raised its problems."""
    return _Planner(reader, component, tags).layout(gateway_id, segments)


class _Planner(LayoutBuilder):
    def layout(self, gateway_id: object, given: object) -> Layout:
        reader, segments = self._reader, dict[str, Segment]()
        parent_id = reader.required("transit_gateway_id", gateway_id, id_of("tgw"))
        for name, segment in self._groups("segments", given, MOST_SEGMENTS, "Segment").items():
            if not isinstance(segment, Segment):
                reader.complain(at("segments", name), "expected Segment(attachments=...)")
            segments[name] = segment if isinstance(segment, Segment) else Segment()
        members: dict[str, dict[Path, Value]] = {}
        advertisers: dict[str, dict[Path, Value]] = {}
        for name, segment in segments.items():
            path = at("segments", name)
            by_key = self._claim(
                f"{path}.attachments", segment.attachments, "tgw-attach", most=MOST_ATTACHMENTS
            )
            silent = self._choices(f"{path}.static_only", segment.static_only, by_key, "attachment")
            members[name] = {(name, key): each for key, each in by_key.items()}
            advertisers[name] = {(name, k): v for k, v in by_key.items() if k not in silent}
        tables = [self._table(n, each, members[n], advertisers) for n, each in segments.items()]
        if (count := sum(len(t.routes) + len(t.sources) for t in tables)) > MOST_ENTRIES:
            reader.complain(
                "segments",
                f"make {count} routes and propagations; the limit is {MOST_ENTRIES}. Use wider "
                "static routes",
            )
        return Layout(parent_id, tables, is_transit=True)

    def _table(
        self,
        name: str,
        segment: Segment,
        members: Mapping[Path, Value],
        advertisers: Mapping[str, Mapping[Path, Value]],
    ) -> TableLayout:
        reader, path = self._reader, at("segments", name)
        heard = self._choices(
            f"{path}.propagate_from", segment.propagate_from, advertisers, "segment"
        )
        adopt_id = reader.optional(f"{path}.adopt_id", segment.adopt_id, id_of("tgw-rtb"))
        return TableLayout(
            (name,),
            members,
            self._tags_of((name,), self._read_tags(f"{path}.tags", segment.tags)),
            lay_out_routes(reader, f"{path}.routes", segment.routes, TRANSIT),
            {key: each for other in heard for key, each in advertisers[other].items()},
            None if adopt_id is None else self._once(f"{path}.adopt_id", adopt_id),
            previous_name=self._previous_name(f"{path}.previous_name", segment.previous_name, name),
        )

    def _choices(self, path: str, given: object, names: Collection[str], noun: str) -> list[str]:
        def choice(value: object) -> str:
            if (chosen := values.text(value).lower()) in names:
                return chosen
            guess = get_close_matches(chosen, names, n=1)
            hint = f"Did you mean {guess[0]!r}?" if guess else f"Give one of {sorted(names)!s:.200}"
            raise ValueError(f"there is no {noun} {value!r}. {hint}")

        listed = given if isinstance(given, list | tuple | set) else [given]
        chosen = (self._reader.plain(path, e, choice) for e in listed if not values.is_unset(e))
        return sorted(set(filter(None, chosen)))
