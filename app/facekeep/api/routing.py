"""Routes that check the key first.

Left to itself, FastAPI parses a body before any dependency runs, without a limit, and onto disk.
So the route class reads it, and hands FastAPI the fields to validate as if they had been JSON.
"""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import Headers

from facekeep.api import bodies
from facekeep.api.access import NeedsRole
from facekeep.api.common import Input
from facekeep.errors import InvalidInputError


def keyed_router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], route_class=KeyedRoute)


class KeyedRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        [needs] = [d.call for d in self.dependant.dependencies if isinstance(d.call, NeedsRole)]
        model: Any = self.body_field.field_info.annotation if self.body_field else None
        assert model is None or issubclass(model, Input)

        async def guarded(request: Request) -> Response:
            await needs.check(request)
            _refuse_clashes(request)
            if model is None:
                _refuse_body(request)
                return await handle(request)
            fields = await bodies.read_fields(request, model.allowance)
            return await handle(_Parsed(request, _with_query(request, fields)))

        return guarded


def _refuse_clashes(request: Request) -> None:
    query = request.query_params
    if any(len(set(query.getlist(name))) > 1 for name in query):
        raise InvalidInputError("The URL gives one option two different values.")


def _refuse_body(request: Request) -> None:
    """Ignoring it could act on the wrong gallery."""
    if int(request.headers.get("content-length", 0)) > len("{}"):
        raise InvalidInputError("This call takes its options in the URL, not in a body.")


def _with_query(request: Request, fields: dict[str, Any]) -> dict[str, Any]:
    query = request.query_params
    if clashes := [name for name in query if fields.get(name, query[name]) != query[name]]:
        raise InvalidInputError(f"`{clashes[0]}` differs between the URL and the body.")
    return {**query, **fields}


class _Parsed(Request):
    def __init__(self, request: Request, fields: dict[str, Any]) -> None:
        super().__init__(request.scope)
        self._fields = fields

    @property
    def headers(self) -> Headers:
        return Headers(raw=[(b"content-type", b"application/json"), *self.scope["headers"]])

    async def body(self) -> bytes:
        return b"{}"

    async def json(self) -> dict[str, Any]:
        return self._fields
