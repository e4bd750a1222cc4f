"""Stored calibrations, which every replica shares."""

from dataclasses import asdict, dataclass
from uuid import UUID

from sqlalchemy import Connection, literal, select
from sqlalchemy.dialects.postgresql import JSONB, insert

from facekeep.database.tables import Calibrations, Galleries
from facekeep.matching.calibration import Curve


@dataclass(frozen=True)
class Stored:
    revision: int
    method: str
    curves: dict[str, Curve]


def load(connection: Connection, gallery_id: UUID, backend: str) -> Stored | None:
    query = select(Calibrations.revision, Calibrations.method, Calibrations.curves).where(
        Calibrations.gallery_id == gallery_id, Calibrations.backend == backend
    )
    if not (row := connection.execute(query).first()):
        return None
    curves = {use: Curve(**c | {"scores": tuple(c["scores"])}) for use, c in row.curves.items()}
    return Stored(row.revision, row.method, curves)


def save(connection: Connection, gallery_id: UUID, backend: str, stored: Stored) -> None:
    """Does nothing if the gallery has gone, or another replica has stored a later one."""
    curves = literal({use: asdict(curve) for use, curve in stored.curves.items()}, JSONB)
    values = (literal(backend), literal(stored.revision), literal(stored.method), curves)
    row = select(Galleries.id, *values).where(Galleries.id == gallery_id)
    statement = insert(Calibrations).from_select(
        ["gallery_id", "backend", "revision", "method", "curves"],
        row.with_for_update(read=True, key_share=True),
    )
    connection.execute(
        statement.on_conflict_do_update(
            index_elements=["gallery_id", "backend"],
            set_={name: statement.excluded[name] for name in ("revision", "method", "curves")},
            where=Calibrations.revision <= stored.revision,
        )
    )
