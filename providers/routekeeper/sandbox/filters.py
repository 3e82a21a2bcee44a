"""A read's filters and pages, worked out on the rows of its reply."""

from collections.abc import Callable, Mapping
from typing import Any

from routekeeper.sandbox.request import Json, Request, refusal

# Gives the values that a row has for one filter.
Filter = Callable[[Json], set[str]]

_PAGE_SIZE = 1000


def field(*path: str) -> Filter:
    def values(row: Json) -> set[str]:
        found: list[Any] = [row]
        for name in path:
            members = [each[name] for each in found if name in each]
            found = [one for each in members for one in (each if type(each) is list else [each])]
        return {str(each).lower() if isinstance(each, bool) else each for each in found}

    return values


ATTACHMENT_FILTERS = {
    "transit-gateway-attachment-id": field("TransitGatewayAttachmentId"),
    "resource-id": field("ResourceId"),
    "resource-type": field("ResourceType"),
}
# A read that has these also takes `tag:KEY`.
TAG_FILTERS = {"tag-key": field("Tags", "Key")}


def matching(
    rows: list[Json], filters: dict[str, list[str]], known: Mapping[str, Filter]
) -> list[Json]:
    for name, wanted in filters.items():
        values = _filter(name, known)
        rows = [row for row in rows if not values(row).isdisjoint(wanted)]
    return rows


def listing(request: Request, name: str, rows: list[Json], known: Mapping[str, Filter]) -> Json:
    """One page of the rows that match, under `name`."""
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
