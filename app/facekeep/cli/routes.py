"""facekeep api"""

import json
import re
import sys
from typing import Annotated, Literal

from typer import Argument, BadParameter

from facekeep.cli.commands import connected
from facekeep.cli.connection import Api
from facekeep.cli.output import Answer
from facekeep.client import ApiError
from facekeep.client.bodies import read

FIELD = re.compile(r"(\w+)(\[\])?(=@|:=|=)(.*)", re.DOTALL)
FIELDS = "name=text, name=@file or name:=JSON. For a list, repeat name[]=…."


@connected()
def api(
    api: Api,
    method: Annotated[Literal["GET", "POST", "PATCH", "DELETE"], Argument(case_sensitive=False)],
    path: Annotated[str, Argument(help="Such as /detect, or /scores?backend=facenet.")],
    fields: Annotated[list[str] | None, Argument(help=FIELDS)] = None,
) -> None:
    """Call any route of the API, and print the answer as it comes."""
    sent = _parsed(fields or [])
    query, body = (None, sent) if method in ("POST", "PATCH") else (sent, None)

    def call() -> None:
        with api.client.response(method, path, api.query(query), body) as response:
            sys.stdout.buffer.writelines(response.stream())
            if "json" in response.headers.get("Content-Type", ""):
                sys.stdout.buffer.write(b"\n")

    try:
        api.when_ready(call)
    except ApiError as error:  # in the API's own words, since its fields are no options here
        sys.exit(f"Error: {error}")


def _parsed(texts: list[str]) -> Answer:
    fields: Answer = {}
    for text in texts:
        if not (parts := FIELD.fullmatch(text)):
            raise BadParameter(f"a field is {FIELDS}")
        name, listed, sign, rest = parts.groups()
        try:
            value = read(rest) if sign == "=@" else json.loads(rest) if sign == ":=" else rest
        except ValueError as error:
            raise BadParameter(f"what follows {name}:= is not JSON") from error
        if listed and isinstance(fields.setdefault(name, []), list):
            fields[name].append(value)
        elif name in fields:
            raise BadParameter(f"{name} is there twice. For a list, write {name}[]")
        else:
            fields[name] = value
    return fields
