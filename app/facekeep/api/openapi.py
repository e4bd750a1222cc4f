"""The two things that FastAPI cannot put into the OpenAPI document by itself."""

import json
from typing import Any

from fastapi import FastAPI

from facekeep.api.problems import Problem

Schema = dict[str, Any]
JSON_ONLY = ("embedding", "model")


def complete(app: FastAPI) -> None:
    """Adds the problem document, and a multipart form beside each JSON body that takes a file."""
    document = app.openapi()
    schemas = document["components"]["schemas"]
    schemas["Problem"] = Problem.model_json_schema()
    for methods in document["paths"].values():
        for body in filter(None, (operation.get("requestBody") for operation in methods.values())):
            schema = _resolved(body["content"]["application/json"]["schema"], schemas)
            if '"contentEncoding"' in json.dumps(schema):
                form = {"multipart/form-data": {"schema": _as_form(schema, schemas)}}
                body["content"] = form | body["content"]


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
    if field["type"] == "string" and not {"default", "enum"} & set(field):
        field.pop("pattern", None)
        if not required:
            field["default"] = ""  # or /docs would send the word "string"
    return field
