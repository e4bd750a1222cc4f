"""Which certificates a camera may show. Python makes every TLS connection, and FFmpeg none."""

import hashlib
import re
import socket
import ssl
from dataclasses import dataclass
from pathlib import Path

import certifi

from facekeep.cameras.faults import CameraLostError, Cause, Fault
from facekeep.errors import InvalidInputError


@dataclass(frozen=True)
class Trust:
    ca_file: Path | None = None  # by default, the system's authorities
    verify: bool = True
    fingerprint: str | None = None  # only this certificate will do, whatever its name and dates

    def context(self) -> ssl.SSLContext:
        authorities = self.ca_file or ssl.get_default_verify_paths().cafile or certifi.where()
        context = ssl.create_default_context(cafile=authorities)
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # which cameras' own certificates fail
        if self.fingerprint or not self.verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            context.set_ciphers("DEFAULT")  # old cameras have none of Python's own choice
        if self.fingerprint:
            context.sslsocket_class = _pinned_to(self.fingerprint)
        return context

    def connect(self, place: tuple[str, int], seconds: float) -> ssl.SSLSocket:
        with socket.create_connection(place, seconds) as plain:
            return self.context().wrap_socket(plain, server_hostname=place[0])


def checked_fingerprint(text: str) -> str:
    """In any of the ways that browsers and OpenSSL print it."""
    digits = re.sub(r"[\s:]", "", text)
    if not re.fullmatch(r"[0-9a-fA-F]{64}", digits):
        raise InvalidInputError("`fingerprint` must be a certificate's SHA-256: 64 hex digits.")
    return bytes.fromhex(digits).hex(":").upper()


def untrusted(place: tuple[str, int], seconds: float, why: str) -> Fault:
    """Connects once more, to see the certificate. Nothing is sent but the handshake."""
    with Trust(verify=False).connect(place, seconds) as connection:
        message = f"Its certificate is not trusted ({why.rstrip('.')})."
        return Fault(Cause.CERTIFICATE, message, _fingerprint(connection))


def _pinned_to(fingerprint: str) -> type[ssl.SSLSocket]:
    class PinnedSocket(ssl.SSLSocket):
        def do_handshake(self, block: bool = False) -> None:
            super().do_handshake(block)
            if (shown := _fingerprint(self)) != fingerprint:
                self.close()
                message = "Its certificate is not the one that was trusted."
                raise CameraLostError(Fault(Cause.CERTIFICATE, message, shown))

    return PinnedSocket


def _fingerprint(connection: ssl.SSLSocket) -> str:
    return hashlib.sha256(connection.getpeercert(True) or b"").digest().hex(":").upper()
