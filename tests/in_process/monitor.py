"""The two gRPC services that a program calls: the resource monitor and the engine."""

import re
from functools import wraps

import grpc
from google.protobuf.empty_pb2 import Empty
from pulumi.runtime.proto import engine_pb2, provider_pb2, resource_pb2
from semver import VersionInfo

from tests.in_process.errors import CallFailed, NotModelled
from tests.in_process.state import PROVIDER_TYPE, Resource
from tests.in_process.values import from_struct, to_struct

# The features that are not modelled are offered too, so that a program's use of one is noticed.
_FEATURES = [
    resource_pb2.ResourceMonitorFeature.Value(f"RESOURCE_MONITOR_FEATURE_{name}")
    for name in (
        *("SECRETS", "ALIAS_SPECS", "REPLACEMENT_TRIGGER", "DELETED_WITH"),
        *("REPLACE_WITH", "TRANSFORMS", "INVOKE_TRANSFORMS", "RESOURCE_HOOKS"),
    )
]
_UNMODELLED_OPTIONS = (
    *("importId", "remote", "replaceOnChanges", "replace_with", "transforms", "aliasURNs"),
    *("packageRef", "envVarMappings", "state_migrations"),
)
_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
_SEVERITIES = {engine_pb2.INFO: "", engine_pb2.WARNING: "warning: "}


def _served(method):
    """Keep an error of the stand-in itself for the test, since the program may swallow it."""

    @wraps(method)
    def serve(self, request, **_):
        try:
            return method(self, request)
        except CallFailed:
            raise
        except Exception as error:
            self.crash = self.crash or error
            self._deployment.is_cancelled = True
            raise

    return serve


class Monitor:
    """Serves one run of a program."""

    def __init__(self, deployment, *, cli_version, state_read_error):
        self.crash = None
        self._deployment = deployment
        self._cli_version, self._state_read_error = cli_version, state_read_error
        self._inheritable = {}  # by the parent's URN

    def __getattr__(self, name):
        if not name[0].isupper():
            raise AttributeError(name)
        self.crash = NotModelled(f"the call {name}")
        raise self.crash

    def GetDeploymentInfo(self, _):
        return resource_pb2.DeploymentInfo(supportedFeatures=_FEATURES)

    def SignalAndWaitForShutdown(self, _):
        return Empty()

    def Log(self, request):
        if request.severity == engine_pb2.ERROR:
            self._deployment.executor.report(request.message)
        elif request.severity in _SEVERITIES:
            print(_SEVERITIES[request.severity] + request.message)

    @_served
    def RequirePulumiVersion(self, request):
        wanted = request.pulumi_version_range
        if not VersionInfo.parse(self._cli_version).match(wanted):
            raise CallFailed(
                f"Pulumi CLI version {self._cli_version} does not satisfy the version range "
                f'"{wanted}"'
            )

    @_served
    def RegisterResource(self, request):
        for option in _UNMODELLED_OPTIONS:
            if getattr(request, option):
                raise NotModelled(f"the resource option {option}")
        if request.hooks.ListFields():
            raise NotModelled("hooks")
        delete_first = request.deleteBeforeReplace if request.deleteBeforeReplaceDefined else None
        new, outcome = self._deployment.register(
            self._declared(request), request.aliases, delete_first
        )
        return resource_pb2.RegisterResourceResponse(
            urn=new.urn,
            id=new.id,
            object=to_struct(new.outputs if new.custom else {}),
            result=resource_pb2.FAIL if outcome == "failed" else resource_pb2.SUCCESS,
            unknown=outcome == "skipped",
        )

    @_served
    def RegisterResourceOutputs(self, request):
        resource = self._deployment.executor.news.get(request.urn)
        # A failed engine takes no more events from the program.
        if resource and not self._deployment.is_cancelled:
            resource.outputs = from_struct(request.outputs)
        return Empty()

    @_served
    def ExistsResource(self, request):
        if VersionInfo.parse(self._cli_version) < "3.269.0":
            raise CallFailed("unknown method ExistsResource", grpc.StatusCode.UNIMPLEMENTED)
        asked = Resource(
            self._deployment.names.urn(request.type, "exists", request.parent),
            request.type,
            id=request.id,
            inputs=from_struct(request.properties),
            provider=self._provider_for(request),
        )
        try:
            reply = self._deployment.executor.provider_of(asked).read(asked)
        except CallFailed as failure:
            raise CallFailed(f"reading resource '{request.id}': {failure}") from None
        return resource_pb2.ExistsResourceResponse(exists=bool(reply.id))

    @_served
    def Invoke(self, request):
        functions = {
            "pulumi:pulumi:getResource": self._get_resource,
            "pulumi:pulumi:readStackResourceOutputs": self._read_state,
        }
        if request.tok not in functions:
            raise NotModelled(f"the function {request.tok}")
        try:
            result = functions[request.tok](from_struct(request.args))
        except CallFailed as failure:
            raise CallFailed(f"invocation of {request.tok} returned an error: {failure}") from None
        return provider_pb2.InvokeResponse(**{"return": to_struct(result)})

    def _get_resource(self, arguments):
        urn = arguments["urn"]
        if urn in self._deployment.left_out:
            return {"urn": urn, "id": "", "provider": "", "state": {}}
        if not (found := self._deployment.executor.news.get(urn)):
            raise CallFailed(f"unknown resource {urn}")
        return {"urn": urn, "id": found.id, "provider": found.provider, "state": found.outputs}

    def _read_state(self, arguments):
        if self._state_read_error:
            raise CallFailed(self._state_read_error)
        outputs = {
            each.urn: {"type": each.type, "outputs": each.outputs}
            for each in self._deployment.saved_state
            if not each.delete
        }
        return {"name": arguments["stackName"], "outputs": outputs}

    def _declared(self, request):
        """Return the resource that `request` describes, with the options that it inherits."""
        urn = self._deployment.names.urn(request.type, request.name, request.parent)
        options = dict(self._inheritable.get(request.parent, {}))
        for option, field in (("protect", "protect"), ("retain_on_delete", "retainOnDelete")):
            if request.HasField(field):
                options[option] = getattr(request, field)
        if request.deletedWith:
            options["deleted_with"] = request.deletedWith
        self._inheritable[urn] = options
        is_managed = request.custom and not request.type.startswith(PROVIDER_TYPE)
        by_property = {key: list(each.urns) for key, each in request.propertyDependencies.items()}
        has_trigger = request.replacement_trigger.WhichOneof("kind")
        return Resource(
            urn,
            request.type,
            custom=request.custom,
            inputs=from_struct(request.object),
            parent=request.parent,
            provider=self._provider_for(request) if is_managed else "",
            dependencies=list(request.dependencies),
            property_dependencies=by_property,
            ignore_changes=list(request.ignoreChanges),
            additional_secret_outputs=list(request.additionalSecretOutputs),
            custom_timeouts={
                field.name: _seconds(text) for field, text in request.customTimeouts.ListFields()
            },
            replacement_trigger=from_struct(request.replacement_trigger) if has_trigger else None,
            **options,
        )

    def _provider_for(self, request):
        if not request.type.startswith("pulumi-python:"):
            raise NotModelled(f"the plugin for {request.type}")
        return request.provider or self._deployment.default_provider()


def _seconds(duration):
    parts = re.findall(r"([\d.]+)(ms|h|m|s)", duration)
    if "".join(number + unit for number, unit in parts) != duration:
        raise NotModelled(f"the duration {duration!r}")
    return sum(float(number) * _SECONDS[unit] for number, unit in parts)
