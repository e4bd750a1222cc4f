"""What FastAPI cannot put into the OpenAPI document by itself."""

import json
from functools import cache
from typing import Any

from fastapi import FastAPI

from facekeep.api.problems import CODES, Problem

Schema = dict[str, Any]
JSON_ONLY = ("embedding", "model")


# Every route takes it. openapi-python-client cannot import one with two bodies and no parameter.
REQUEST_ID = {
    "name": "X-Request-ID",
    "in": "header",
    "required": False,
    "description": "Comes back in the answer, and stands in the log.",
    "schema": {"type": "string"},
}
BYTES = {"schema": {"type": "string", "format": "binary"}}


def install(app: FastAPI) -> None:
    """The document is made when it is first asked for, which spares each start half a second."""
    plain = app.openapi
    app.openapi = cache(lambda: _completed(plain()))  # type: ignore[method-assign]


def _completed(document: Schema) -> Schema:
    """Adds the problem document, a form beside each JSON body that takes a file, and so on."""
    schemas = document["components"]["schemas"]
    schemas["Problem"] = Problem.model_json_schema()
    schemas["Problem"]["properties"]["code"] = {"$ref": "#/components/schemas/ErrorCode"}
    schemas["ErrorCode"] = _error_codes()
    for operation in (one for methods in document["paths"].values() for one in methods.values()):
        if body := operation.get("requestBody"):
            schema = _resolved(body["content"]["application/json"]["schema"], schemas)
            if '"contentEncoding"' in json.dumps(schema):
                form = {"multipart/form-data": {"schema": _as_form(schema, schemas)}}
                body["content"] = form | body["content"]
                operation.setdefault("parameters", []).append(REQUEST_ID)
        content = operation["responses"].get("200", {}).get("content", {})
        if files := [
            kind for kind in content if not kind.startswith(("application/json", "text/"))
        ]:
            content |= dict.fromkeys([*files, "application/octet-stream"], BYTES)  # for generators
    return document


def _error_codes() -> Schema:
    meanings = (f"- `{code}`: {meaning}" for code, meaning in CODES.items())
    description = "\n".join(["Stable: branch on this. A later release may add more.", *meanings])
    return {"title": "ErrorCode", "type": "string", "enum": list(CODES), "description": description}


def _resolved(schema: Schema, schemas: dict[str, Schema]) -> Schema:
    """Without its reference, and without the null that a form cannot send."""
    own = {key: value for key, value in schema.items() if key not in ("anyOf", "$ref")}
    if "anyOf" in schema:
        return _resolved(schema["anyOf"][0], schemas) | own
    return schemas[schema["$ref"].rpartition("/")[2]] | own if "$ref" in schema else own


def _as_form(schema: Schema, schemas: dict[str, Schema]) -> Schema:
    required = schema.get("required", [])
    fields = {
        name: _as_form_field(_resolved(field, schemas), name in required)
        for name, field in schema["properties"].items()
        if name not in JSON_ONLY
    }
    return {key: value for key, value in schema.items() if key != "examples"} | {
        "properties": fields
    }


def _as_form_field(field: Schema, required: bool) -> Schema:
    if field["type"] == "object":  # a form carries it as JSON text
        return {"type": "string", "default": "", "description": field.get("description", "")}
    if field["type"] == "array":
        return field | {"items": _as_form_field(dict(field["items"]), required=True)}
    if field.pop("contentEncoding", None):
        return field | {"format": "binary"}
    if field["type"] in ("number", "integer") and not required and "default" not in field:
        field.pop("examples", None)
        field["example"] = ""  # or /docs would send the least that is allowed
    if field["type"] == "string" and not {"default", "enum"} & set(field):
        field.pop("pattern", None)
        if not required:
            field.pop("examples", None)
            field["default"] = ""  # or /docs would send the word "string"
    return field
