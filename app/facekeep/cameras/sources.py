"""A camera's address, and what may be shown of it."""

import hashlib
import re
import sys
from dataclasses import dataclass, field
from urllib.parse import SplitResult, quote, urlsplit

from facekeep.cameras.certificates import Trust
from facekeep.errors import InvalidInputError

PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}
SILENT_SECONDS = 5  # after which a camera counts as lost
WEBCAM = r"(?:/dev/video)?([0-9]+)|/dev/v4l/by-(?:id|path)/[^/\s]+"


@dataclass(frozen=True)
class Source:
    address: str = field(repr=False)
    driver: str | None = None  # for a webcam
    trust: Trust = field(default_factory=Trust)

    @classmethod
    def parse(cls, text: str, trust: Trust | None = None) -> "Source":
        if webcam := re.fullmatch(WEBCAM, text := text.strip()):
            if sys.platform == "darwin":
                return cls(f"{webcam[1]}:none", "avfoundation")
            return cls(f"/dev/video{webcam[1]}" if webcam[1] else text, "v4l2")
        if text.isprintable() and (url := re.fullmatch(r"(rtsps?|https?)://(.+)", text, re.I)):
            login, _, place = url[2].rpartition("@")
            # People paste a password as it is, with any @ / ? # or [ in it.
            readings = (
                f"{url[1].lower()}://{rest}"
                for rest in (url[2], f"{quote(login, safe=':%')}@{place}")
            )
            plain, pasted = ((address, _host(address)) for address in readings)
            in_query = re.search(r"[/?].*=", login)
            likelier = not in_query and ":" in login and "." in pasted[1] and "." not in plain[1]
            address, host = pasted if likelier or not plain[1] else plain
            if host:
                return cls(address, trust=trust or Trust())
        raise InvalidInputError(
            "The camera's address must look like rtsp://user:password@host:554/path, or start "
            "with rtsps://, http:// or https://. A webcam is a number, such as 0."
        )

    @property
    def url(self) -> SplitResult:
        return urlsplit(self.address)

    @property
    def host_and_port(self) -> tuple[str, int]:
        return self.url.hostname or "", self.url.port or PORTS[self.url.scheme]

    @property
    def shown(self) -> str:
        """Without the path too, in which many cameras take a password or a token."""
        if self.driver:
            return self.address
        return f"{self.url.scheme}://{f'{self._place}/' if self._place else ''}…"

    @property
    def default_name(self) -> str:
        if self.driver:
            return "webcam"
        place = self.address.partition("://")[2].rpartition("@")[2]
        own = hashlib.sha256(place.encode()).hexdigest()[:4]  # a recorder has many on one host
        host = re.sub(r":[^\]]*$", "", self._place) or "camera"
        return f"{host[:59]}-{own}"

    @property
    def _place(self) -> str:
        """Host and port. Empty where a later @ means that they may be part of a password."""
        netloc = self.url.netloc
        return "" if self.address.count("@") > netloc.count("@") else netloc.rpartition("@")[2]


def _host(address: str) -> str:
    """Empty if the address has none that could be reached."""
    try:
        url = urlsplit(address)
        return "" if url.port == 0 else (url.hostname or "").encode("idna").decode()
    except ValueError:
        return ""
