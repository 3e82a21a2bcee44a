"""Drafts the resources that would adopt a network's routing as it is, in no particular language."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from unicodedata import is_normalized

from routekeeper.model.signatures import Signature
from routekeeper.model.snapshot import Attachment, Origin, Route, RouteTable, Snapshot, Subnet
from routekeeper.model.tables import TableSignature
from routekeeper.model.tags import OWNER_TAG, IgnoredTags, parse_tags
from routekeeper.model.values import BLACKHOLE, Parser, prefix_of
from routekeeper.network.prefixes import destination_order

_LONGEST_NAME = 60
_ANY_DESTINATION = "0.0.0.0/0"


@dataclass(frozen=True)
class DraftResource:
    """One resource of the code that `routekeeper adopt` writes."""

    signature: Signature | TableSignature
    name: str  # lowercase words joined by "_", and unique within the type
    arguments: "Mapping[str, Argument]"  # a DraftResource stands for its ID
    comments: Sequence[str] = ()
    depends_on: Sequence["DraftResource"] = ()
    # If set, this resource is a map of routes, and `signature` is that of each route.
    routes: Mapping[str, str] | None = None

    @property
    def is_table(self) -> bool:
        return isinstance(self.signature, TableSignature)

    @property
    def pulumi_type(self) -> str:
        return self._plural_if_map(self.signature.pulumi_type)

    @property
    def terraform_type(self) -> str:
        return self._plural_if_map(self.signature.terraform_type)

    @property
    def all_arguments(self) -> "Mapping[str, Argument]":
        """Return `arguments`, with the routes last if this resource is a map."""
        return self.arguments if self.routes is None else {**self.arguments, "routes": self.routes}

    def _plural_if_map(self, type_name: str) -> str:
        return type_name if self.routes is None else f"{type_name}s"


Argument = str | bool | Mapping[str, str] | DraftResource


@dataclass
class Adoption:
    """The resources that adopt one VPC or transit gateway."""

    parent_id: str
    region: str
    resources: list[DraftResource] = field(default_factory=list)
    # What the code leaves out, and what another tool may still manage.
    warnings: list[str] = field(default_factory=list)


def draft_adoption(
    snapshot: Snapshot,
    parent_id: str,
    region: str,
    table_signatures: Iterable[TableSignature],
    signatures: Iterable[Signature],
) -> Adoption:
    """Draft resources for all of `snapshot`. Each entry gets the signature that accepts its IDs."""
    [table_signature] = (s for s in table_signatures if s.parent_prefix == prefix_of(parent_id))
    on_both_engines = [each for each in signatures if each.terraform_type]
    drafter = _Drafter(snapshot, table_signature, on_both_engines)
    adoption = Adoption(parent_id, region)
    for table in sorted(snapshot.tables.values(), key=lambda t: (t.tags.get("Name", ""), t.id)):
        warnings = list(_warnings(table))
        adoption.resources += drafter.resources_for(table, warnings)
        adoption.warnings += warnings
    return adoption


def argument_accepting(parsers: Mapping[str, Parser], value: str) -> str:
    """Return the name of the first argument whose parser accepts `value`, or "" if none does."""
    for name, parse in parsers.items():
        try:
            parse(value)
        except ValueError:
            continue
        return name
    return ""


class _Drafter:
    """Drafts the resources of one network, and keeps their names apart."""

    def __init__(
        self, snapshot: Snapshot, table_signature: TableSignature, signatures: Sequence[Signature]
    ) -> None:
        self._snapshot = snapshot
        self._table_signature, self._signatures = table_signature, signatures
        self._names_by_kind: dict[str, set[str]] = defaultdict(set)

    def resources_for(self, table: RouteTable, warnings: Sequence[str]) -> Iterator[DraftResource]:
        """Yield the table, its routes, its sources and then its associations."""
        name = self._unique_name(self._table_signature.kind, _label_of(table), table.id)
        comments = [*self._comments_on(table), *warnings]
        # The other resources refer to the table's resource, or else to its plain ID.
        reference: Argument = table.id
        if not _problem_with_tags(table):
            reference = self._table(table, name, comments)
            yield reference
            comments = []

        signature = self._entry_signature(table.id, _ANY_DESTINATION)
        in_table = {argument_accepting(signature.places, table.id): reference}
        routes = DraftResource(signature, name, in_table, comments, routes=_routes_of(table))
        yield routes
        for source in sorted(table.sources):
            yield self._source(table, name, source, in_table)
        # A main table stays the main one without a resource that says so.
        for user in sorted(table.users - {table.parent_id}):
            if association := self._association(user, in_table, routes):
                yield association

    def _table(self, table: RouteTable, name: str, comments: Sequence[str]) -> DraftResource:
        arguments: dict[str, Argument] = {
            self._table_signature.parent: table.parent_id,
            "adopt_id": table.id,
        }
        if tags := _tags_to_declare(table):
            arguments["tags"] = tags
        return DraftResource(self._table_signature, name, arguments, comments)

    def _source(
        self, table: RouteTable, table_name: str, source: str, in_table: Mapping[str, Argument]
    ) -> DraftResource:
        """Draft a propagation, or the association of a gateway endpoint."""
        signature = self._entry_signature(table.id, source)
        label = f"{table_name} from {self._name_tag(source) or source}"
        return DraftResource(
            signature,
            self._unique_name(signature.kind, label, source),
            {**in_table, argument_accepting(signature.keys, source): source},
        )

    def _association(
        self, user: str, in_table: Mapping[str, Argument], routes: DraftResource
    ) -> DraftResource | None:
        """Draft the association of `user`. Return None if no kind of resource can associate it."""
        for signature in self._signatures:
            if argument := argument_accepting(signature.places, user):
                return DraftResource(
                    signature,
                    self._unique_name(signature.kind, self._name_tag(user), user),
                    {argument: user, **in_table},
                    comments=[self._describe(user)],
                    depends_on=[routes],
                )
        return None

    def _entry_signature(self, table_id: str, key: str) -> Signature:
        """Return the signature of the entry that `key` names in a table: a route or a source."""
        return next(
            each
            for each in self._signatures
            if argument_accepting(each.places, table_id) and argument_accepting(each.keys, key)
        )

    def _comments_on(self, table: RouteTable) -> Iterator[str]:
        snapshot = self._snapshot
        if table.is_main:
            yield "The main table. It stays so, and serves each subnet that has no association."
            for subnet_id in sorted(snapshot.subnets.keys() - snapshot.associations.keys()):
                yield f"Used so by {subnet_id}: {self._describe(subnet_id)}"
        if table.is_default:
            yield "A default table. It stays so, and new attachments may arrive in it."
        for route in table.routes:
            if route.origin is Origin.SERVICE and route.target not in table.sources:
                yield f"A service manages this: {route.destination} -> {route.target}"

    def _find(self, identifier: str) -> Subnet | Attachment | None:
        return self._snapshot.subnets.get(identifier) or self._snapshot.attachments.get(identifier)

    def _name_tag(self, identifier: str) -> str:
        found = self._find(identifier)
        return found.name if found else ""

    def _describe(self, user: str) -> str:
        match self._find(user):
            case Subnet(name=name, blocks=blocks, zone=zone):
                return ", ".join(filter(None, [name, *blocks, zone]))
            case Attachment(name=name, type=type_, resource_id=resource_id):
                return ", ".join(filter(None, [name, type_, resource_id]))
        return "Inbound traffic" if prefix_of(user) in ("igw", "vgw") else ""

    def _unique_name(self, kind: str, label: str, identifier: str) -> str:
        """Turn `label` into a variable's name, with the ID added if that is empty or taken."""
        name = "_".join(re.findall("[a-z0-9]+", label.lower()))[:_LONGEST_NAME].strip("_")
        id_as_name = identifier.replace("-", "_")
        if name[:1].isdigit():
            id_prefix = id_as_name.rpartition("_")[0]
            name = f"{id_prefix}_{name}"
        taken = self._names_by_kind[kind]
        while not name or name in taken:
            name = f"{name}_{id_as_name}".lstrip("_")
        taken.add(name)
        return name


def _label_of(table: RouteTable) -> str:
    if "Name" in table.tags:
        return table.tags["Name"]
    if table.is_main:
        return "main"
    return "default" if table.is_default else ""


def _routes_of(table: RouteTable) -> dict[str, str]:
    """Return the static routes that can be declared, by destination."""
    # To declare a blackhole would make it last, and EC2 does not say which ones are meant.
    targets = {
        route.destination: route.target
        for route in table.routes
        if route.is_chosen and not route.is_blackhole
    }
    return {key: targets[key] for key in sorted(targets, key=destination_order)}


def _tags_to_declare(table: RouteTable) -> dict[str, str]:
    return dict(sorted(IgnoredTags().removed_from(table.tags).items()))


def _problem_with_tags(table: RouteTable) -> str:
    """Say why a resource cannot declare the table's tags, or return "" if it can."""
    try:
        tags = parse_tags(_tags_to_declare(table))
    except ValueError as error:
        return str(error)
    if all(is_normalized("NFC", text) for pair in tags.items() for text in pair):
        return ""
    return "one has a decomposed accent, which editors and Terraform respell"


def _warnings(table: RouteTable) -> Iterator[str]:
    if problem := _problem_with_tags(table):
        yield f"{table.id} is used by its ID, and its tags are not managed: {problem}."
    if OWNER_TAG in table.tags:
        yield f"{table.id} has Routekeeper's tag. Make sure that no other state still holds it."
    if "aws:cloudformation:stack-id" in table.tags:
        yield f"{table.id} is CloudFormation's. Remove it from that stack first, retaining it."
    if table.is_partial:
        yield f"EC2 did not list all the routes of {table.id}. The rest stay, undeclared."
    for route in table.routes:
        if route.is_chosen and route.is_blackhole:
            yield _blackhole_warning(route, table)


def _blackhole_warning(route: Route, table: RouteTable) -> str:
    if route.target == BLACKHOLE:
        return (
            f"{route.destination} in {table.id} is a blackhole, and is not declared. Its "
            "attachment may be gone or down. If it is meant to drop traffic, add it as a blackhole."
        )
    return (
        f"{route.destination} -> {route.target} in {table.id} is a blackhole, and is not "
        "declared. Delete it, or repair it and add it."
    )
