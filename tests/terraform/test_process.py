"""The command, and the plugin's process, started here as Terraform would start it."""

import os
import socket
import ssl
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from terraform_routekeeper.plugin.relay import self_signed

COMMAND = [sys.executable, "-m", "terraform_routekeeper"]
HTTP2_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])


def identity(path, curve):
    key = ec.generate_private_key(curve)
    certificate = self_signed(key).public_bytes(Encoding.PEM)
    path.write_bytes(
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + certificate
    )
    return certificate.decode()


@contextmanager
def plugin(certificate):
    """The plugin's socket. Leaving kills its parent, and waits for the plugin to end by itself."""
    with subprocess.Popen(
        ["sh", "-c", '"$@" & wait', "sh", *COMMAND, "serve"],
        env=os.environ | {"PLUGIN_CLIENT_CERT": certificate},
        stdout=subprocess.PIPE,
        text=True,
    ) as parent:
        try:
            yield Path(parent.stdout.readline().split("|")[3])
        finally:
            parent.kill()
            parent.communicate(timeout=60)


def answers(path, identity_file):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(["h2"])
    if identity_file:
        context.load_cert_chain(identity_file)
    client = context.wrap_socket(socket.socket(socket.AF_UNIX))
    with client, suppress(ssl.SSLError, ConnectionError):
        client.connect(str(path))
        client.sendall(HTTP2_PREFACE)
        return bool(client.recv(1))
    return False


def test_the_plugin_serves_only_its_parent_and_ends_with_it(tmp_path):
    parent, stranger = tmp_path / "parent.pem", tmp_path / "stranger.pem"
    identity(stranger, ec.SECP256R1())  # a curve that both sockets can verify

    with plugin(identity(parent, ec.SECP521R1())) as announced:
        sockets = list(announced.parent.iterdir())
        assert all(each.is_socket() for each in sockets)
        assert not any(answers(each, who) for each in sockets for who in (stranger, None))
        assert answers(announced, parent)

    assert not announced.parent.exists()


def run(*arguments, home):
    environment = {"HOME": str(home)}
    return subprocess.run([*COMMAND, *arguments], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["serve"], "serves only a Terraform or OpenTofu that starts it"),
        (["install", "--dir", os.devnull], "Give --dir a folder that you can write"),
    ],
)
def test_the_command_explains_a_refusal(tmp_path, arguments, advice):
    done = run(*arguments, home=tmp_path)

    assert done.returncode == 1
    assert advice in done.stderr


@pytest.mark.real_engine
def test_install_prints_a_block_that_a_plain_init_accepts(empty_workspace):
    tofu = empty_workspace

    tofu.write(run("install", home=tofu.folder).stdout)

    assert "Installed terraform.local/local/routekeeper" in tofu.run("init")


@pytest.mark.both_engines
@pytest.mark.real_engine
def test_the_plugin_starts_with_a_long_tmpdir(tofu):
    folder = tofu.folder / ("x" * 86)
    folder.mkdir()
    tofu.environment["TMPDIR"] = str(folder)

    assert "routekeeper_routes" in tofu.run("providers schema", "-json")


@pytest.mark.parametrize(
    ("name", "is_used"),
    [("a b".ljust(61), True), ("é" * 31, False), ("a|b", False), ("%41", False), ("?#", False)],
    ids=["77 bytes", "78 bytes", "a bar", "an escape", "a query"],
)
def test_the_sockets_go_in_tmpdir_if_its_path_can_hold_them(tmp_path, monkeypatch, name, is_used):
    with TemporaryDirectory(name, dir="/tmp") as folder:
        monkeypatch.setenv("TMPDIR", folder)

        with plugin(identity(tmp_path / "parent.pem", ec.SECP521R1())) as announced:
            assert answers(announced, tmp_path / "parent.pem")
            assert announced.is_relative_to(folder) is is_used
