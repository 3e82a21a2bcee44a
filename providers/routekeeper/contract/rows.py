"""Interpret the rows that EC2's reads return."""

from routekeeper.contract.client import Json


def state_of(row: Json) -> str:
    """Return a resource's state in lower case, or "absent" for an empty row."""
    if "VpcPeeringConnectionId" in row:
        return str(row["Status"]["Code"])
    return str(row.get("State", "available")).lower() if row else "absent"


def is_deleted_or_deleting(row: Json) -> bool:
    return state_of(row) in ("deleting", "deleted", "delete-in-progress", "delete-complete")


def tags_of(row: Json) -> dict[str, str]:
    listed = row.get("Tags") or row.get("TagSet") or ()
    return {tag["Key"]: tag.get("Value", "") for tag in listed}


def if_matching(row: Json, **fields: object) -> Json:
    """Return the row if it has all these field values, and otherwise an empty one."""
    return row if fields.items() <= row.items() else {}
