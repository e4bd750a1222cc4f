"""Requests to one service: the key, retries, pages, and errors."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from types import TracebackType
from typing import IO, Any, Self
from urllib.parse import quote, unquote, urlencode

import urllib3
from urllib3.exceptions import (
    ConnectTimeoutError,
    HTTPError,
    InvalidHeader,
    LocationParseError,
    ProtocolError,
)
from urllib3.util import Url, make_headers, parse_url

from facekeep.client import bodies
from facekeep.client.bodies import Fields
from facekeep.client.errors import ApiError

CONNECT_SECONDS, PAUSE_SECONDS = 10, 1
PAGE = 1000  # the most that the service gives
KEPT_OPEN = 16  # connections, for so many threads
THIS_MACHINE = ("127.0.0.1", "localhost", "[::1]")
STANDARD_FIELDS = ("type", "title", "status", "code", "detail")  # of a problem document


def segment(name: object) -> str:
    """A name or an id as one part of a path, whatever characters it has."""
    if name in ("", ".", ".."):  # which would lead to another route
        raise ApiError(f'Nothing can be called "{name}".', "invalid_input")
    return quote(str(name), safe="", errors="replace")


class Connection:
    """Calls any route, and gives plain JSON. Threads may share one."""

    def __init__(self, url: str, key: str, *, timeout: float = 600, patience: float = 60) -> None:
        if not re.fullmatch(r"[ -~]+", key := key.strip()):
            raise ValueError("The key is empty, or has a character such as a curly quote.")
        address = _address(url)
        self.host = address.netloc or ""  # which leaves out any password
        self._root = address._replace(auth=None, query=None, fragment=None).url.rstrip("/")
        self._headers = {"X-API-Key": key} | make_headers(basic_auth=_login(address))
        self._pool, self._patience, self._has_answered = _pool(address, timeout), patience, False

    def request(
        self,
        method: str,
        path: str,
        query: Fields | None = None,
        body: Fields | None = None,
        *,
        repeatable: bool = False,
    ) -> Any:
        """The answer's JSON, or None if it is empty. In `body`, bytes are sent as a file.

        A request that breaks off may have been carried out. So it is sent again only if it is a
        GET, or you say that it is `repeatable`.
        """
        with self.response(method, path, query, body, repeatable=repeatable) as response:
            try:
                return json.loads(response.data or "null")
            except ValueError as error:
                raise self._not_facekeep(response.status) from error

    def items(
        self, path: str, query: Fields | None = None, limit: int | None = None
    ) -> Iterator[Any]:
        """Of a list that has pages: all, or the first `limit`. It fetches each page when needed."""
        cursor = None
        while limit is None or limit > 0:
            paging = {"limit": min(limit or PAGE, PAGE), "cursor": cursor}
            page = self.request("GET", path, {**(query or {}), **paging})
            yield from page["items"]
            if not (cursor := page["next_cursor"]):
                return
            limit = limit and limit - len(page["items"])

    def download(self, path: str, file: IO[bytes], query: Fields | None = None) -> None:
        """Writes the answer into `file` as it arrives."""
        with self.response("GET", path, query) as response:
            file.writelines(response.stream())

    @contextmanager
    def response(
        self,
        method: str,
        path: str,
        query: Fields | None = None,
        body: Fields | None = None,
        *,
        repeatable: bool = False,
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        """A successful answer with its headers, before its body has been read."""
        url, headers, content = f"{self._root}/{path.lstrip('/')}", self._headers, None
        if pairs := bodies.as_pairs(query or {}):
            url += "&" * ("?" in url) or "?"
            url += urlencode(pairs, errors="replace")
        if body is not None:
            content, kind = bodies.encoded(body)
            headers = headers | {"Content-Type": kind}
        try:
            response = self._patiently(method, url, content, headers, repeatable or method == "GET")
            try:
                if response.status >= HTTPStatus.MULTIPLE_CHOICES:
                    raise self._refusal(response)
                self._has_answered = True
                yield response
            finally:
                if not response.isclosed():  # type: ignore[attr-defined]
                    response.close()
                response.release_conn()
        except HTTPError as error:
            cause = getattr(error.__cause__, "strerror", None) or error
            raise ApiError(f"Cannot reach {self.host}: {cause}", "unreachable") from error

    def _patiently(
        self,
        method: str,
        url: str,
        content: bytes | None,
        headers: dict[str, str],
        repeatable: bool,
    ) -> urllib3.BaseHTTPResponse:
        """Waits while the service is busy, or while one that has answered before restarts."""
        # A refused connection counts as one that timed out.
        passing = (ConnectTimeoutError, ProtocolError) if repeatable else (ConnectTimeoutError,)
        deadline = time.monotonic() + self._patience
        while True:
            try:
                response = self._pool.urlopen(
                    method, url, False, body=content, headers=headers, preload_content=False
                )
            except passing:
                if not self._has_answered or time.monotonic() + PAUSE_SECONDS > deadline:
                    raise
                time.sleep(PAUSE_SECONDS)
                continue
            busy = response.status == HTTPStatus.SERVICE_UNAVAILABLE
            if not busy or time.monotonic() + (pause := _pause(response)) > deadline:
                return response
            response.drain_conn()
            time.sleep(pause)

    def _refusal(self, response: urllib3.BaseHTTPResponse) -> ApiError:
        try:
            problem = json.loads(response.data)
            details = {name: v for name, v in problem.items() if name not in STANDARD_FIELDS}
            return ApiError(str(problem["detail"]), problem["code"], response.status, details)
        except (ValueError, KeyError, AttributeError):
            return self._not_facekeep(response.status)

    def _not_facekeep(self, status: int) -> ApiError:
        code = "too_large" if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE else "unreachable"
        return ApiError(f"{self.host} answered {status}, and not as Facekeep does.", code, status)

    def close(self) -> None:
        self._pool.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()


def _address(url: str) -> Url:
    with suppress(LocationParseError):
        if (address := parse_url(url.strip())).scheme in ("http", "https") and address.host:
            return address
    raise ValueError("The URL must look like http://host:8000.")


def _login(address: Url) -> str | None:
    return address.auth and unquote(address.auth)


def _pause(response: urllib3.BaseHTTPResponse) -> float:
    with suppress(InvalidHeader):
        return urllib3.Retry().get_retry_after(response) or PAUSE_SECONDS
    return PAUSE_SECONDS


def _pool(address: Url, timeout: float) -> urllib3.PoolManager:
    options: dict[str, Any] = {
        "maxsize": KEPT_OPEN,
        "retries": False,
        "timeout": urllib3.Timeout(connect=min(timeout, CONNECT_SECONDS), read=timeout),
    }
    if address.scheme == "https":
        import certifi

        options["ca_certs"] = os.environ.get("SSL_CERT_FILE") or certifi.where()
        options["ca_cert_dir"] = os.environ.get("SSL_CERT_DIR")
    if proxy := _proxy(address):
        login = make_headers(proxy_basic_auth=_login(proxy))
        return urllib3.ProxyManager(proxy.url, proxy_headers=login, **options)
    return urllib3.PoolManager(**options)


def _proxy(address: Url) -> Url | None:
    """As HTTP_PROXY, HTTPS_PROXY and NO_PROXY say. Photos for this machine never leave it."""
    if address.host in THIS_MACHINE:
        return None
    from urllib.request import getproxies, proxy_bypass

    proxies = getproxies()
    proxy = proxies.get(address.scheme or "") or proxies.get("all")
    if not proxy or proxy_bypass(address.netloc or ""):
        return None
    return parse_url(proxy if "://" in proxy else f"http://{proxy}")
