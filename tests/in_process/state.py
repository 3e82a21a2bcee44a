"""A stack's resources, their dependencies, and the JSON in which Pulumi stores them."""

import json
from base64 import b64encode
from dataclasses import dataclass, field, fields, replace

from tests.in_process import values
from tests.in_process.errors import NotModelled

STACK_TYPE = "pulumi:pulumi:Stack"
PROVIDER_TYPE = "pulumi:providers:"
# The engine stores these for display, and acts on none of them.
_ANNOTATIONS = {"created", "modified", "sourcePosition", "stackTrace", "hideDiff", "aliases"}


@dataclass(eq=False)
class Resource:
    """One entry of state. The fields are those of an export, in snake case."""

    urn: str
    type: str
    custom: bool = False
    id: str = ""
    inputs: dict = field(default_factory=dict)
    outputs: dict = field(default_factory=dict)
    parent: str = ""
    provider: str = ""
    dependencies: list = field(default_factory=list)
    property_dependencies: dict = field(default_factory=dict)
    protect: bool = False
    retain_on_delete: bool = False
    deleted_with: str = ""
    ignore_changes: list = field(default_factory=list)
    additional_secret_outputs: list = field(default_factory=list)
    custom_timeouts: dict = field(default_factory=dict)
    replacement_trigger: object = None
    init_errors: list = field(default_factory=list)
    delete: bool = False  # It was replaced, and awaits its delete.
    pending_replacement: bool = False  # It was deleted, and awaits its replacement.

    @property
    def name(self):
        return name_of(self.urn)

    @property
    def is_provider(self):
        return self.type.startswith(PROVIDER_TYPE)

    @property
    def is_managed(self):
        """Whether a provider creates and deletes this resource."""
        return self.custom and not self.is_provider

    @property
    def provider_urn(self):
        return self.provider.rpartition("::")[0]

    @property
    def needs(self):
        """The URNs of everything that this resource depends on, except its parent."""
        by_property = (urn for urns in self.property_dependencies.values() for urn in urns)
        return {*self.dependencies, *by_property, self.deleted_with, self.provider_urn} - {""}

    def with_references(self, convert):
        """Return a copy that refers to `convert(urn)` for each URN, or to nothing for ""."""

        def convert_all(urns):
            return [convert(urn) for urn in urns if convert(urn)]

        return replace(
            self,
            parent=convert(self.parent),
            deleted_with=convert(self.deleted_with),
            dependencies=convert_all(self.dependencies),
            property_dependencies={
                key: convert_all(urns) for key, urns in self.property_dependencies.items()
            },
        )


def name_of(urn):
    return urn.split("::", 3)[3]


def qualified_type_of(urn):
    """Return the resource's type, preceded by the types of its ancestors."""
    return urn.split("::", 3)[2]


def dependencies_of(resource, resources):
    """Return what must outlive `resource`. To need a component is to need its descendants too."""
    needs, found, components = resource.needs, set(), set()
    for earlier in resources[: resources.index(resource)]:
        if earlier.parent in components or (earlier.urn in needs and not earlier.custom):
            components.add(earlier.urn)
        if earlier.urn in needs | components or earlier.urn == resource.parent:
            found.add(earlier)
    return found


def with_dependencies(some, resources):
    """Return `some`, and all that they depend on directly or indirectly."""
    found = set(some)
    for resource in reversed(resources):
        if resource in found:
            found |= dependencies_of(resource, resources)
    return found


def delete_waves(condemned, resources):
    """Group `condemned` so that each goes in the last wave before all that it depends on."""
    depth = {}
    for resource in (each for each in resources if each in condemned):
        below = dependencies_of(resource, resources) & depth.keys()
        depth[resource] = 1 + max((depth[each] for each in below), default=0)
    levels = sorted(set(depth.values()), reverse=True)
    return [[each for each in depth if depth[each] == level] for level in levels]


def to_json(resource, *, show_secrets):
    def encode(secret):
        text = json.dumps(values.revealed(secret))
        hidden = {"ciphertext": b64encode(text.encode()).decode()}
        shown = {"plaintext": text} if show_secrets else hidden
        return {values.SIGNATURE: secret[values.SIGNATURE]} | shown

    stored = {_camel(name): value for name, value in vars(resource).items() if value}
    return values.map_secrets({"custom": False} | stored, encode)


def from_json(stored):
    names = {_camel(each.name): each.name for each in fields(Resource)}
    if others := stored.keys() - names.keys() - _ANNOTATIONS:
        raise NotModelled(f"state with {sorted(others)}")
    given = {names[key]: value for key, value in stored.items() if key in names and value}
    return Resource(**values.map_secrets(given, _decode))


def _decode(secret):
    if "plaintext" not in secret:
        raise NotModelled("the import of encrypted secrets")
    return values.secret(json.loads(secret["plaintext"]))


def _camel(name):
    first, *others = name.split("_")
    return first + "".join(word.title() for word in others)
