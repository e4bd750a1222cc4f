"""Which certificates a camera may show. FFmpeg checks them, but does not say why it refuses one."""

import socket
import ssl
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import certifi

PORTS = {"https": 443, "rtsps": 322}


@dataclass(frozen=True)
class Trust:
    ca_file: Path | None = None  # by default, the system's authorities
    verify: bool = True

    @property
    def options(self) -> dict[str, str]:
        """For FFmpeg, whose own defaults differ between releases."""
        return {"tls_verify": str(int(self.verify)), "ca_file": self._authorities}

    def fault(self, address: str, seconds: float) -> str | None:
        """Why the camera's certificate is refused, if it is. Nothing is sent but the handshake."""
        try:
            url = urlsplit(address)
            if self.verify and url.scheme in PORTS:
                context = ssl.create_default_context(cafile=self._authorities)
                context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # as FFmpeg is not
                place = url.hostname, url.port or PORTS[url.scheme]
                with socket.create_connection(place, seconds) as connection:
                    context.wrap_socket(connection, server_hostname=url.hostname).close()
        except ssl.SSLCertVerificationError as error:
            return (
                f"Its certificate is not trusted ({error.verify_message.rstrip('.')}). "
                "Give the certificate with --ca-file, or skip the check with --insecure"
            )
        except (OSError, ValueError):
            pass  # the certificate is not the cause
        return None

    @property
    def _authorities(self) -> str:
        return str(self.ca_file or ssl.get_default_verify_paths().cafile or certifi.where())
