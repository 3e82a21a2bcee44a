"""Speaks mutual TLS with the Terraform process that started us, and with nobody else.

Terraform's client certificate is on the curve P-521, which grpcio cannot verify. So Python's ssl
checks it, and relays to a gRPC server that trusts only this process's own key.
"""

import asyncio
import ssl
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

_HOST = "localhost"  # the name that Terraform expects
# The key dies with the process, so this only has to outlast any run.
_VALIDITY = timedelta(days=30)
_CHUNK_BYTES = 1 << 16


class Relay:
    """Accepts Terraform on the outer socket, and passes its bytes to gRPC on the inner one."""

    def __init__(self, client_certificate: str, folder: Path) -> None:
        self.outer_socket, self.inner_socket = folder / "outer", folder / "inner"
        key = ec.generate_private_key(ec.SECP256R1())
        certificate = self_signed(key)
        self.key_pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        self.certificate_pem = certificate.public_bytes(Encoding.PEM)
        self.certificate_der = certificate.public_bytes(Encoding.DER)
        # ssl takes a key only from a file.
        identity = folder / "identity.pem"
        identity.write_bytes(self.key_pem + self.certificate_pem)
        self._outer = _mutual_tls(ssl.PROTOCOL_TLS_SERVER, identity, client_certificate)
        self._inner = _mutual_tls(ssl.PROTOCOL_TLS_CLIENT, identity, self.certificate_pem.decode())
        identity.unlink()

    async def open(self) -> None:
        await asyncio.start_unix_server(self._admit, self.outer_socket, ssl=self._outer)

    async def _admit(
        self, from_engine: asyncio.StreamReader, to_engine: asyncio.StreamWriter
    ) -> None:
        from_server, to_server = await asyncio.open_unix_connection(
            self.inner_socket, ssl=self._inner, server_hostname=_HOST
        )
        # The process ends by cancelling whatever is still connected.
        with suppress(asyncio.CancelledError):
            await asyncio.gather(_relay(from_engine, to_server), _relay(from_server, to_engine))


async def _relay(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with closing(sink), suppress(OSError):
        while chunk := await source.read(_CHUNK_BYTES):
            sink.write(chunk)
            await sink.drain()


def _mutual_tls(protocol: int, identity: Path, trusted: str) -> ssl.SSLContext:
    context = ssl.SSLContext(protocol)
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(cadata=trusted)
    context.load_cert_chain(identity)
    context.set_alpn_protocols(["h2"])
    return context


def self_signed(key: ec.EllipticCurvePrivateKey) -> x509.Certificate:
    """Return a certificate for localhost, signed by its own key."""
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, _HOST)])
    now, serial = datetime.now(UTC), x509.random_serial_number()
    return (
        x509.CertificateBuilder(
            name, name, key.public_key(), serial, now - _VALIDITY, now + _VALIDITY
        )
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(_HOST)]), critical=False)
        .sign(key, hashes.SHA256())
    )
