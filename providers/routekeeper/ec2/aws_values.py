"""Parses the values of the AWS providers' settings. A parser raises ValueError for a bad value.

Pulumi's `refresh` and `destroy` replay the config of the last `up`, where the user cannot correct
it, so a slip whose meaning is plain is understood.
"""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from routekeeper.ec2.aws_config import Role, WebIdentity
from routekeeper.model import values
from routekeeper.model.secrets import SECRET, is_secret, shown
from routekeeper.model.tags import IgnoredTags, as_text, parse_tags

# Turns a setting's name, as Terraform spells it, into the engine's own spelling.
Spelling = Callable[[str], str]


def token(value: object) -> str:
    """Parse a token, which unlike other text has no limit on its length."""
    return str(value).strip()


def only_file(value: object) -> str | None:
    """Parse a list of files that may hold at most one."""
    files = _list(value)
    if len(files) > 1:
        raise ValueError("botocore reads one such file, not several. Merge them")
    return values.text(files[0]) if files else None


def endpoints(value: object) -> dict[str, str]:
    """Parse the endpoints into a URL for each service."""
    return {_normalized(name): values.text(url) for name, url in _fields(value) if url}


def accounts(value: object) -> tuple[str, ...]:
    """Parse a list of account IDs. An entry may hold several, with commas between them."""
    return tuple(_account(part) for entry in _texts(value) for part in entry.split(","))


def forbidden_accounts(value: object) -> tuple[str, ...]:
    # An entry that matches no account would let in the one that it was meant to keep out.
    listed = accounts(value)
    if wrong := [account for account in listed if not re.fullmatch("[0-9]{12}", account)]:
        example = SECRET if is_secret(value) else repr(wrong[0])
        raise ValueError(f"an account ID has 12 digits, unlike {example}. Correct it")
    return listed


def _account(entry: str) -> str:
    typed = entry.strip()
    if re.fullmatch(r"\d{4}([- ]\d{4}){2}", typed):  # as the AWS console shows it
        return re.sub("[- ]", "", typed)
    # YAML reads an unquoted account ID as a number, which drops its leading zeros.
    return typed.zfill(12) if re.fullmatch(r"\d*", typed) else typed


def default_tags(value: object) -> dict[str, str]:
    """Parse {"tags": {...}}, or the bare tags."""
    given = dict(_fields(value))
    if [_normalized(name) for name in given] == ["tags"]:
        return parse_tags(_decoded(given.popitem()[1] or {}))
    return parse_tags(given)


def ignored_tags(value: object) -> IgnoredTags:
    lists: dict[str, list[str]] = {"keys": [], "keyprefixes": []}
    for name, entries in _fields(value):
        if _normalized(name) not in lists:
            raise ValueError(f"has no setting {shown(name)}. Use keys or keyPrefixes")
        lists[_normalized(name)] += _texts(entries or [])
    return IgnoredTags(tuple(lists["keys"]), tuple(lists["keyprefixes"]))


def roles(value: object, spell: Spelling) -> list[Role]:
    """Parse one role or a list of them, in the order in which they are assumed."""
    listed = [_role(each, _ROLE_SETTINGS, spell) for each in _objects(value) if each]
    if not all(role.arn for role in listed):
        raise ValueError(f"a role needs a {spell('role_arn')}")
    return listed


def web_identity(value: object, spell: Spelling) -> WebIdentity | None:
    blocks = [dict(each) for each in _objects(value) if each]
    if not blocks:
        return None
    if len(blocks) > 1:
        raise ValueError("expected one object, not several. Assume further roles on top of it")
    given = _respelled(blocks[0], spell)
    sources = [spell("web_identity_token"), spell("web_identity_token_file")]
    inline, file = (token(given.pop(name, None) or "") for name in sources)
    if inline and file:
        raise ValueError(f"set {' or '.join(sources)}, not both")
    return WebIdentity(_role(given, _WEB_IDENTITY_SETTINGS, spell), inline, file)


def _role(given: Mapping[str, Any], known: "_Settings", spell: Spelling) -> Role:
    given = _respelled(given, spell)
    settings = {spell(name): setting for name, setting in known.items()}
    if unknown := [shown(name) for name in given if name not in settings]:
        raise ValueError(f"a role has no setting {', '.join(unknown)}. Use {', '.join(settings)}")
    parameters = {}
    for name, (parameter, parse) in settings.items():
        try:
            parameters[parameter] = parse(given[name]) if given.get(name) else ""
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    return Role.of(parameters.pop("RoleArn"), **parameters)


def _respelled(given: Mapping[str, Any], spell: Spelling) -> dict[str, Any]:
    """Spell an object's keys as the engine does. Python's aws.Provider leaves a dict's as typed."""
    return {spell(name): value for name, value in given.items()}


def _session_tags(value: object) -> list[dict[str, str]]:
    return [{"Key": key, "Value": _scalar(tag)} for key, tag in _fields(value)]


def _decoded(value: object) -> Any:
    """Decode a list or an object that came as JSON text. The error never quotes that text."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError("expected a list or an object. Set it with --path") from None


def _objects(value: object) -> list[dict[str, Any]]:
    parsed = _decoded(value)
    objects = parsed if isinstance(parsed, list) else [parsed]
    if not all(isinstance(each, dict) for each in objects):
        raise ValueError("expected an object, or a list of them. Set it with --path")
    return objects


def _fields(value: object) -> list[tuple[str, Any]]:
    """Return the names and values of an object, or of every object in a list."""
    return [field for each in _objects(value) for field in each.items()]


def _list(value: object) -> list[Any]:
    if not isinstance(parsed := _decoded(value), list):
        raise ValueError("expected a list. Set it with --path")
    return parsed


def _texts(value: object) -> list[str]:
    return [_scalar(entry) for entry in _list(value) if entry is not None]


def _scalar(value: object) -> str:
    """Return the value as text, even if YAML read it as a number or a flag."""
    if not isinstance(value, str | int | float):
        raise ValueError(f"expected text, not a {type(value).__name__}")
    return as_text(value)


def _normalized(name: str) -> str:
    """Give camelCase, snake_case and kebab-case names one spelling."""
    return re.sub("[-_]", "", name).lower()


# Each of a role's settings has an STS parameter and a parser.
_Settings = Mapping[str, tuple[str, Callable[[Any], Any]]]
_WEB_IDENTITY_SETTINGS: _Settings = {
    "role_arn": ("RoleArn", values.text),
    "session_name": ("RoleSessionName", _scalar),
    "duration": ("DurationSeconds", lambda value: int(values.duration(value))),
    "policy": ("Policy", _scalar),
    "policy_arns": ("PolicyArns", lambda value: [{"arn": arn} for arn in _texts(value)]),
}
_ROLE_SETTINGS: _Settings = {
    **_WEB_IDENTITY_SETTINGS,
    "external_id": ("ExternalId", _scalar),
    "source_identity": ("SourceIdentity", _scalar),
    "tags": ("Tags", _session_tags),
    "transitive_tag_keys": ("TransitiveTagKeys", _texts),
}
