"""What looks wrong in a gallery."""

from typing import Annotated
from uuid import UUID

from fastapi import Query
from pydantic import Field

from facekeep import errors
from facekeep.api.access import Manager
from facekeep.api.common import (
    BACKEND_ERRORS,
    BODY_ERRORS,
    InGallery,
    Items,
    OnBackend,
    Output,
    failures,
)
from facekeep.api.routing import keyed_router
from facekeep.matching.review import Kind
from facekeep.recognition import calibration
from facekeep.review import reviewing

router = keyed_router("review")

KINDS = """What seems wrong, and how to mend it.
- `duplicate`: one person has two names. `POST /merges`.
- `mislabelled`: the face is `other_person`'s. `PATCH /faces/{id}`.
- `two_people`: `face_ids` show someone other than the person's other faces do. `POST /splits`.
- `known_stranger`: the person may be the known stranger `other_face_id`. Erase or name that one."""


class Finding(Output):
    id: str = Field(description="For `POST /dismissals`.")
    kind: Kind = Field(description=KINDS)
    person: str
    display_name: str | None
    face_id: UUID
    face_ids: list[UUID] = Field(description="All of the person's faces that it is about.")
    other_person: str | None = Field(description="Null for a known stranger.")
    other_display_name: str | None
    other_face_id: UUID
    similarity: float = Field(description="Between `face_id` and `other_face_id`.")


class Scores(Output):
    strangers: list[float] = Field(description="Enrolled faces, with their person left out.")
    genuine: list[float] = Field(description="Enrolled faces, against their person's others.")


class ReviewQuery(InGallery):
    limit: int = Field(100, ge=1, le=1000)


class Dismissal(InGallery):
    finding: str = Field(description="Its `id`.")


@router.get("/review", responses=failures(*BACKEND_ERRORS))
def list_findings(access: Manager, query: Annotated[ReviewQuery, Query()]) -> Items[Finding]:
    """Likely mistakes, the most certain first. Each stays until it is mended or dismissed."""
    found = reviewing.findings(access.service, access.scope(query.gallery), query.limit)
    return Items[Finding].model_validate({"items": found})


@router.post(
    "/dismissals",
    status_code=204,
    responses=failures(errors.NotFoundError, *BODY_ERRORS, *BACKEND_ERRORS),
)
def dismiss_finding(access: Manager, form: Dismissal) -> None:
    """Says that all is right, as with twins. It is never listed again."""
    reviewing.dismiss(access.service, access.scope(form.gallery), form.finding)


@router.get("/scores", responses=failures(*BACKEND_ERRORS))
def sample_scores(access: Manager, query: Annotated[OnBackend, Query()]) -> Scores:
    """Up to 1,000 of each kind, on the scale of the gallery's cut."""
    scores = calibration.scores(access.service, access.scope(query.gallery), query.backend)
    return Scores.model_validate(scores)
