"""The plugin protocol's calls, each handed to the provider or to a resource.

tf's own versions plan no creates, overrule a plan's spelling and carry no private data.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, Self
from uuid import uuid4

from tf.gen import tfplugin_pb2 as pb
from tf.provider import ProviderServicer

from terraform_routekeeper.plugin.wire import decode, encode, reporting
from terraform_routekeeper.provider import SCHEMA, Provider, Task, read_config
from terraform_routekeeper.resources import RESOURCES
from terraform_routekeeper.resources.base import PartlyDone, region_of, timeout_of
from terraform_routekeeper.schema import to_tf
from terraform_routekeeper.state import State

_CAPABILITIES = pb.ServerCapabilities(move_resource_state=True, get_provider_schema_optional=True)


@dataclass(frozen=True)
class _Note:
    """The private data of a plan, which never reaches state.

    Terraform hands it to a replacement's second plan and to its delete. That is the only sign
    that those calls are about one resource.
    """

    declarer: str = field(default_factory=lambda: uuid4().hex)
    slot_ids: list[str] = field(default_factory=list)

    @classmethod
    def decode(cls, private: bytes) -> Self:
        return cls(**json.loads(private or "{}"))

    def encode(self) -> bytes:
        return json.dumps(asdict(self)).encode()


class Servicer(ProviderServicer):  # type: ignore[misc]  # tf is untyped
    def __init__(self, provider: Provider) -> None:
        super().__init__(provider)
        self._provider = provider

    def GetProviderSchema(self, request: Any, context: Any) -> Any:
        return pb.GetProviderSchema.Response(
            provider=to_tf(SCHEMA).to_pb(),
            resource_schemas={name: to_tf(each.schema).to_pb() for name, each in RESOURCES.items()},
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
            self._provider.configure(decode(request.config))
        return response

    def StopProvider(self, request: Any, context: Any) -> Any:
        self._provider.clock.interrupt()
        return pb.StopProvider.Response()

    def ValidateResourceConfig(self, request: Any, context: Any) -> Any:
        response = pb.ValidateResourceConfig.Response()
        with reporting(response, f"validate {request.type_name}"):
            RESOURCES[request.type_name].declarations(decode(request.config))
        return response

    def UpgradeResourceState(self, request: Any, context: Any) -> Any:
        state = RESOURCES[request.type_name].complete(json.loads(request.raw_state.json))
        return pb.UpgradeResourceState.Response(upgraded_state=encode(state))

    def ReadResource(self, request: Any, context: Any) -> Any:
        response = pb.ReadResource.Response(new_state=request.current_state)
        with reporting(response, f"read {request.type_name}") as say:
            state = decode(request.current_state)
            fresh = RESOURCES[request.type_name].read(state, self._task(state, "read", say))
            response.new_state.CopyFrom(encode(fresh))
        return response

    def PlanResourceChange(self, request: Any, context: Any) -> Any:
        response = pb.PlanResourceChange.Response()
        resource, proposed = RESOURCES[request.type_name], decode(request.proposed_new_state)
        with reporting(response, f"plan {request.type_name}"):
            declarer = _Note.decode(request.prior_private).declarer
            plan = resource.plan(decode(request.prior_state), proposed, self._provider)
            self._provider.declare(resource.claims(plan.state), declarer)
            slot_ids = [slot.id for slot in resource.takes_over(plan.state)]
            response.planned_private = _Note(declarer, slot_ids).encode()
            response.planned_state.CopyFrom(encode(plan.state))
            for name in plan.replaced_by:
                response.requires_replace.add().steps.add(attribute_name=name)
        return response

    def ApplyResourceChange(self, request: Any, context: Any) -> Any:
        response = pb.ApplyResourceChange.Response()
        resource = RESOURCES[request.type_name]
        state, planned = decode(request.prior_state), decode(request.planned_state)
        verb = "delete" if planned is None else "update" if state else "create"
        with reporting(response, f"{verb} {request.type_name}") as say:
            task = self._task(planned or state, verb, say)
            try:
                if planned:
                    state = resource.write(state, planned, task)
                else:
                    resource.delete(state, _Note.decode(request.planned_private).slot_ids, task)
                    state = None
            except PartlyDone as failure:
                state = failure.state
                raise ExceptionGroup(verb, failure.errors) from None
        response.new_state.CopyFrom(encode(state))
        return response

    def ImportResourceState(self, request: Any, context: Any) -> Any:
        response = pb.ImportResourceState.Response()
        resource = RESOURCES[request.type_name]
        with reporting(response, f"import {request.type_name}") as say:
            identifier, _, region = request.id.partition("@")
            task = self._task({"region": region}, "read", say)
            found = resource.find(identifier, task) | {"actual_region": task.scope.region}
            state = encode(resource.complete(found))
            response.imported_resources.add(type_name=request.type_name, state=state)
        return response

    def MoveResourceState(self, request: Any, context: Any) -> Any:
        response = pb.MoveResourceState.Response()
        with reporting(response, f"move {request.source_type_name}"):
            source = json.loads(request.source_state.json)
            state = RESOURCES[request.target_type_name].move(request.source_type_name, source)
            response.target_state.CopyFrom(encode(state))
        return response

    def _task(self, state: State, verb: str, say: Callable[[str], None]) -> Task:
        account_id = state.get("account_id")
        scope = self._provider.scope(
            region_of(state), account_id if isinstance(account_id, str) else None
        )
        return self._provider.task(scope, say, timeout_of(state, verb))
