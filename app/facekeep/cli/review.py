"""facekeep people review and dismiss"""

from typing import Annotated

from typer import Option

from facekeep.cli import output
from facekeep.cli.commands import connected
from facekeep.cli.connection import Api
from facekeep.cli.options import AsJson
from facekeep.cli.output import Column, shown, who

COLUMNS: dict[str, Column] = {
    "Finding": "id",
    "Person": who,
    "Beside": lambda f: shown(f["other_person"] or "a known stranger", f["other_display_name"]),
    "Similarity": lambda f: f"{f['similarity']:.2f}",
    "Faces": lambda f: "\n".join(f["face_ids"]),
}


@connected()
def list_findings(
    api: Api, limit: Annotated[int, Option(min=1, max=1000)] = 100, as_json: AsJson = False
) -> None:
    """List likely duplicates, wrong labels, and names that hold two people."""
    output.print_list(api.get("/review", limit=limit)["items"], COLUMNS, as_json)


@connected()
def dismiss(api: Api, finding: str) -> None:
    """Say that a finding of `review` is no mistake, as with twins."""
    api.post("/dismissals", finding=finding)
