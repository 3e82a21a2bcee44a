"""How the engine names a resource, and which earlier names it looks for in state."""

from tests.in_process.state import STACK_TYPE, name_of, qualified_type_of


class Names:
    """The URNs of one run. `previous` gives the old URN of each resource found by an alias."""

    def __init__(self, project, stack):
        self._project, self._stack = project, stack
        self.previous = {}

    def urn(self, type_, name, parent="", project="", stack=""):
        if parent and qualified_type_of(parent) != STACK_TYPE:
            type_ = f"{qualified_type_of(parent)}${type_}"
        return f"urn:pulumi:{stack or self._stack}::{project or self._project}::{type_}::{name}"

    def aliases(self, resource, declared):
        """List the aliases that `resource` declares, and those that it inherits from its parent."""
        own = [self._spelled_out(resource, alias) for alias in declared]
        if resource.parent not in self.previous:
            return own
        return own + [self._inherited(urn, resource.parent) for urn in (resource.urn, *own)]

    def _spelled_out(self, resource, alias):
        if alias.urn:
            return alias.urn
        spec = alias.spec
        parent = self.previous.get(spec.parentUrn, spec.parentUrn) or resource.parent
        return self.urn(
            spec.type or resource.type,
            spec.name or resource.name,
            "" if spec.noParent else parent,
            spec.project,
            spec.stack,
        )

    def _inherited(self, urn, parent):
        name, old_parent = name_of(urn), self.previous[parent]
        if name.startswith(name_of(parent)):
            name = name_of(old_parent) + name.removeprefix(name_of(parent))
        return self.urn(qualified_type_of(urn).rpartition("$")[2], name, old_parent)
