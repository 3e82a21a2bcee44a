"""Apply a read's filters and paging to the rows of its reply."""

from collections.abc import Callable, Mapping
from typing import Any

from routekeeper.sandbox.errors import refusal
from routekeeper.sandbox.formats import Json
from routekeeper.sandbox.request import Request

# A filter returns the values by which a row can be matched.
Filter = Callable[[Json], set[str]]

_PAGE_SIZE = 1000


def field(*path: str) -> Filter:
    """Return a filter on the value at `path` in a row, looking into any list on the way."""

    def values(row: Json) -> set[str]:
        found: list[Any] = [row]
        for name in path:
            members = [each[name] for each in found if name in each]
            found = []
            for member in members:
                found.extend(member if isinstance(member, list) else [member])
        return {str(each).lower() if isinstance(each, bool) else each for each in found}

    return values


ATTACHMENT_FILTERS = {
    "transit-gateway-attachment-id": field("TransitGatewayAttachmentId"),
    "resource-id": field("ResourceId"),
    "resource-type": field("ResourceType"),
}
# A read that takes these filters also takes `tag:KEY`.
TAG_FILTERS = {"tag-key": field("Tags", "Key")}


def matching(
    rows: list[Json], filters: dict[str, list[str]], known: Mapping[str, Filter]
) -> list[Json]:
    """Return the rows that match every filter, and refuse a filter that is not `known`."""
    for name, wanted in filters.items():
        values = _filter(name, known)
        rows = [row for row in rows if not values(row).isdisjoint(wanted)]
    return rows


def filtered_page(
    request: Request, name: str, rows: list[Json], known: Mapping[str, Filter]
) -> Json:
    """Return a reply that lists one page of the matching rows under the key `name`."""
    page, more = request.page(matching(rows, request.filters, known), _PAGE_SIZE)
    for row in page:
        request.count_state(row["State"])
    return {name: page} | more


def _filter(name: str, known: Mapping[str, Filter]) -> Filter:
    if name.startswith("tag:") and "tag-key" in known:
        key = name.removeprefix("tag:")
        return lambda row: {tag["Value"] for tag in row["Tags"] if tag["Key"] == key}
    if name not in known:
        raise refusal("InvalidParameterValue", f"The sandbox has no filter '{name}'")
    return known[name]
