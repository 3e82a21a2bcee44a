import json

from pulumi_routekeeper.plugin.config import read_config
from routekeeper.ec2.connection import connect

ENV_KEYS = {"AWS_ACCESS_KEY_ID": "env", "AWS_SECRET_ACCESS_KEY": "secret"}


def arn(name):
    return f"arn:aws:iam::111111111111:role/{name}"


def profile_keys(name):
    return {"aws_access_key_id": name, "aws_secret_access_key": "secret"}


def lookup(**keys):
    """As the engine hands it over: lists and objects as JSON text."""
    return {f"aws:{k}": v if isinstance(v, str) else json.dumps(v) for k, v in keys.items()}.get


def config(**keys):
    return read_config(lookup(**keys))


def connection(access=None, timeout_seconds=300, **keys):
    return connect(config(**keys).aws_for(None, access), timeout_seconds)
