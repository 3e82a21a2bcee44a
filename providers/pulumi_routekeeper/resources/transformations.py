"""Supports the `transformations` option, which rewrites arguments inside the constructor."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import Any

import pulumi
from pulumi import ResourceOptions, ResourceTransformationArgs, ResourceTransformationResult

from pulumi_routekeeper import sdk
from pulumi_routekeeper.plugin.state import Props, camel

Finish = Callable[[Mapping[str, Any], ResourceOptions], tuple[Props, ResourceOptions]]


def offered(arguments: Props) -> Props:
    """Return the arguments for a transformation to see, in snake case and in camel case.

    As in pulumi-aws, an unset one reads as None.
    """
    return defaultdict(lambda: None, arguments | {camel(k): v for k, v in arguments.items()})


def taken_back(props: Mapping[str, Any], arguments: Props, names: Collection[str]) -> Props:
    """Return the arguments after the transformations, under whichever name each was changed."""

    def latest(name: str) -> object:
        value = props.get(name)
        return props.get(camel(name)) if value is arguments.get(name) else value

    return {name: latest(name) for name in names}


def ending_with(
    finish: Finish, resource: pulumi.Resource, opts: ResourceOptions
) -> ResourceOptions:
    """Return `opts` with `finish` set to run on `resource` after every transformation."""

    def queue(args: ResourceTransformationArgs) -> None:
        # The stack's own run last, so the only place after them is in the list being run.
        if args.resource is resource:
            sdk.append_transformation(resource, last)

    def last(args: ResourceTransformationArgs) -> ResourceTransformationResult | None:
        if args.resource is not resource:  # children inherit both
            return None
        return ResourceTransformationResult(*finish(args.props, args.opts))

    return ResourceOptions.merge(opts, ResourceOptions(transformations=[queue]))
