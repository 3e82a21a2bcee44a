"""Hands each call of the plugin protocol to the provider or to a resource.

These replace tf's methods, which plan no creates, overrule a plan's spelling, and carry no
private data.
"""

import json
from collections.abc import Callable
from typing import Any

from tf.gen import tfplugin_pb2 as pb
from tf.provider import ProviderServicer

from terraform_routekeeper import descriptions
from terraform_routekeeper.config import SCHEMA, read_config
from terraform_routekeeper.mocks import without_ids
from terraform_routekeeper.plugin.wire import decode, encode, reporting
from terraform_routekeeper.provider import Provider
from terraform_routekeeper.resources import RESOURCES
from terraform_routekeeper.schema import to_pb
from terraform_routekeeper.state import State

_CAPABILITIES = pb.ServerCapabilities(
    plan_destroy=True, move_resource_state=True, get_provider_schema_optional=True
)


class Servicer(ProviderServicer):  # type: ignore[misc]  # tf is untyped
    """Decodes each call, and reports its errors and warnings as diagnostics."""

    def __init__(
        self, new_provider: Callable[[State], Provider], interrupt: Callable[[], None]
    ) -> None:
        super().__init__(None)
        self._new_provider, self._interrupt = new_provider, interrupt
        # Terraform may open state before it configures the provider.
        self._provider = new_provider({})

    def close(self) -> None:
        self._provider.close()

    def GetProviderSchema(self, request: Any, context: Any) -> Any:
        return pb.GetProviderSchema.Response(
            provider=to_pb(SCHEMA, descriptions.PROVIDER, descriptions.SETTINGS),
            resource_schemas={
                name: to_pb(each.schema, descriptions.RESOURCES[name], descriptions.ATTRIBUTES)
                for name, each in RESOURCES.items()
            },
            server_capabilities=_CAPABILITIES,
        )

    def GetFunctions(self, request: Any, context: Any) -> Any:
        return pb.GetFunctions.Response()

    def ValidateProviderConfig(self, request: Any, context: Any) -> Any:
        response = pb.ValidateProviderConfig.Response()
        with reporting(response, "validate the provider"):
            read_config(decode(request.config))
        return response

    def ConfigureProvider(self, request: Any, context: Any) -> Any:
        response = pb.ConfigureProvider.Response()
        with reporting(response, "configure the provider"):
            self._provider = self._new_provider(decode(request.config))
        return response

    def StopProvider(self, request: Any, context: Any) -> Any:
        self._interrupt()
        return pb.StopProvider.Response()

    def ValidateResourceConfig(self, request: Any, context: Any) -> Any:
        response = pb.ValidateResourceConfig.Response()
        with reporting(response, f"validate {request.type_name}"):
            config = decode(request.config)
            RESOURCES[request.type_name].declared(without_ids(config))
            self._provider.note_config(config)
        return response

    def UpgradeResourceState(self, request: Any, context: Any) -> Any:
        response = pb.UpgradeResourceState.Response()
        with reporting(response, f"open the state of {request.type_name}"):
            stored = json.loads(request.raw_state.json)
            state = self._provider.upgrade(request.type_name, stored)
            response.upgraded_state.CopyFrom(encode(state))
        return response

    def ReadResource(self, request: Any, context: Any) -> Any:
        response = pb.ReadResource.Response(
            new_state=request.current_state, private=self._provider.mark or request.private
        )
        with reporting(response, f"read {request.type_name}") as say:
            fresh = self._provider.read(request.type_name, decode(request.current_state), say)
            response.new_state.CopyFrom(encode(fresh))
        return response

    def PlanResourceChange(self, request: Any, context: Any) -> Any:
        response = pb.PlanResourceChange.Response()
        values = request.prior_state, request.proposed_new_state, request.config
        with reporting(response, f"plan {request.type_name}") as say:
            prior, proposed, config = map(decode, values)
            plan = self._provider.plan(
                request.type_name, prior, proposed, config, request.prior_private
            )
            for warning in plan.warnings:
                say(warning)
            response.planned_private = plan.private
            response.planned_state.CopyFrom(encode(plan.state))
            for name in plan.replaced_by:
                response.requires_replace.add().steps.add(attribute_name=name)
        return response

    def ApplyResourceChange(self, request: Any, context: Any) -> Any:
        # If the call fails before it writes, state keeps what it had.
        response = pb.ApplyResourceChange.Response(new_state=request.prior_state)
        type_name, private = request.type_name, request.planned_private
        prior, planned = decode(request.prior_state), decode(request.planned_state)
        verb = "delete" if planned is None else "update" if prior else "create"
        with reporting(response, f"{verb} {type_name}") as say:
            if planned:
                applied = self._provider.write(type_name, prior, planned, private, say)
            else:
                applied = self._provider.delete(type_name, prior, private, say)
            errors = list(applied.errors)
            try:
                response.new_state.CopyFrom(encode(applied.state))
            except Exception as error:
                response.new_state.CopyFrom(encode(applied.plain_state))
                errors.append(error)
            if errors:
                raise ExceptionGroup(verb, errors)
        return response

    def ImportResourceState(self, request: Any, context: Any) -> Any:
        response = pb.ImportResourceState.Response()
        with reporting(response, f"import {request.type_name}") as say:
            state = encode(self._provider.find(request.type_name, request.id, say))
            response.imported_resources.add(type_name=request.type_name, state=state)
        return response

    def MoveResourceState(self, request: Any, context: Any) -> Any:
        response = pb.MoveResourceState.Response()
        with reporting(response, f"move {request.source_type_name}"):
            source = json.loads(request.source_state.json)
            state = RESOURCES[request.target_type_name].move(request.source_type_name, source)
            response.target_state.CopyFrom(encode(state))
        return response
