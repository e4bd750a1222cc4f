"""What in a gallery looks wrong, and saying that it is right."""

from facekeep.errors import NotFoundError
from facekeep.gallery import dismissals, search
from facekeep.gallery.scope import Scope
from facekeep.matching.review import Kind
from facekeep.recognition import building
from facekeep.recognition.service import Service
from facekeep.review.findings import Finding, find


def findings(service: Service, scope: Scope, count: int | None = None) -> list[Finding]:
    """They come from embeddings, so a service that makes none finds nothing."""
    if not service.embedding_backends:
        return []
    backend = service.embedding_backend_for(gallery := scope.find())
    gallery = building.ready(service, gallery, backend)
    index = backend.indexes.current(gallery)
    with service.database.connect() as connection:
        return find(connection, backend.model, gallery, index)[:count]


def dismiss(service: Service, scope: Scope, finding_id: str) -> None:
    finding = next((one for one in findings(service, scope) if one.id == finding_id), None)
    with scope.editing() as edit:
        present = search.names_of(edit.connection, edit.gallery.id, finding.pair if finding else ())
        if not finding or present.keys() != finding.pair:
            raise NotFoundError("There is no such finding. It may have been mended or dismissed.")
        if finding.kind is Kind.MISLABELLED:
            dismissals.confirm(edit, finding.face_ids)
        elif finding.kind is Kind.TWO_PEOPLE:  # either side may come to be the smaller one
            dismissals.confirm(edit, [*finding.face_ids, finding.other_face_id])
        else:
            dismissals.declare_distinct(edit, [finding.pair])
        edit.record("finding.dismissed", [finding.id])
