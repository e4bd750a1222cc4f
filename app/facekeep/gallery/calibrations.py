"""Stored calibrations, which every replica shares."""

from dataclasses import asdict, dataclass

from sqlalchemy import Connection, literal, select
from sqlalchemy.dialects.postgresql import JSONB, insert

from facekeep.database.tables import Calibrations, Spaces
from facekeep.gallery.galleries import Space
from facekeep.matching.calibration import Curve


@dataclass(frozen=True)
class Stored:
    revision: int
    method: str
    curves: dict[str, Curve]


def load(connection: Connection, space: Space) -> Stored | None:
    query = select(Calibrations.revision, Calibrations.method, Calibrations.curves).where(
        space.owns(Calibrations)
    )
    if not (row := connection.execute(query).first()):
        return None
    curves = {use: Curve(**c | {"scores": tuple(c["scores"])}) for use, c in row.curves.items()}
    return Stored(row.revision, row.method, curves)


def save(connection: Connection, space: Space, stored: Stored) -> None:
    """Does nothing if the space has gone, or another replica has stored a later one."""
    curves = literal({use: asdict(curve) for use, curve in stored.curves.items()}, JSONB)
    values = (literal(stored.revision), literal(stored.method), curves)
    row = select(Spaces.gallery_id, Spaces.id, *values)
    row = row.where(Spaces.gallery_id == space.gallery_id, Spaces.id == space.id)
    statement = insert(Calibrations).from_select(
        ["gallery_id", "space_id", "revision", "method", "curves"],
        row.with_for_update(read=True, key_share=True),
    )
    connection.execute(
        statement.on_conflict_do_update(
            index_elements=["gallery_id", "space_id"],
            set_={name: statement.excluded[name] for name in ("revision", "method", "curves")},
            where=Calibrations.revision <= stored.revision,
        )
    )
