"""Says whose credentials one resource uses, when they are not the stack's."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pulumi import Input, Output

from routekeeper.model import values


@dataclass(frozen=True, kw_only=True)
class Access:
    """Names a profile to use in place of the stack's credentials, a role to assume, or both."""

    profile: Input[str] | None = None
    role_arn: Input[str] | None = None
    external_id: Input[str] | None = None


def access_props(access: Access) -> dict[str, Any]:
    # A refresh or destroy has only state to go by, so the external ID is kept there, encrypted.
    external_id = None if values.is_unset(access.external_id) else Output.secret(access.external_id)
    return {"profile": access.profile, "roleArn": access.role_arn, "externalId": external_id}


def parse_access(given: Mapping[str, Any]) -> dict[str, Any]:
    access = {
        name: value if value is values.UNKNOWN else values.text(value)
        for name, value in given.items()
        if not values.is_unset(value)
    }
    arn = access.get("roleArn")
    if isinstance(arn, str):
        values.role_arn(arn)
    if "externalId" in access and arn is None:
        raise ValueError("external_id is for assuming a role. Set role_arn too")
    return access
