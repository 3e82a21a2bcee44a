"""Offers the constructs of `cdk`, for HashiCorp's CDK for Terraform (`cdktf`)."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from terraform_routekeeper.cdk import *  # noqa: F403
else:
    # That module's code is run here, since importing it would build the classes on cdktn.
    _shared = find_spec("terraform_routekeeper.cdk")
    exec(_shared.loader.get_code(_shared.name))
