"""Around every request: an id, a log line, safe headers, and a last word on errors."""

import logging
import re
import time
from uuid import uuid4

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from facekeep.api import problems

log = logging.getLogger("facekeep.requests")
HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


class Envelope:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, started, status = Request(scope), time.perf_counter(), 0
        given = request.headers.get("x-request-id", "")
        request_id = given if re.fullmatch(r"[\w.-]{1,64}", given, re.ASCII) else uuid4().hex
        fields: dict[str, object] = {"request_id": request_id, "method": request.method}

        async def stamped(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update(HEADERS | {"X-Request-ID": request_id})
            await send(message)

        try:
            await self._app(scope, receive, stamped)
        except Exception:
            log.exception("request failed", extra={"fields": fields})
            if not status:
                detail = f"Facekeep failed. Its log has more under request id {request_id}."
                await problems.respond(500, "internal_error", detail)(scope, receive, stamped)
        finally:
            request.app.state.capacity.uploads.release(request)
            # The route's pattern, never its path or query: those hold names.
            route, seconds = (
                getattr(scope.get("route"), "path", "other"),
                time.perf_counter() - started,
            )
            request.app.state.service.metrics.requests.labels(route, status).observe(seconds)
            if not route.startswith("/health"):
                fields |= {"route": route, "status": status, "ms": round(seconds * 1000, 1)}
                fields["key"] = getattr(request.state, "key_id", None)
                log.info("request", extra={"fields": fields})
        return None
