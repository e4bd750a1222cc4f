"""API keys. Only their hashes are stored."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID, uuid4

from filelock import FileLock
from sqlalchemy import Connection, delete, func, insert, select, update

from facekeep.access import audit
from facekeep.access.callers import Role
from facekeep.database.tables import Keys
from facekeep.errors import InvalidInputError, NotFoundError, SetupError
from facekeep.names import check_gallery_name, storable
from facekeep.settings import Settings

ADMIN_KEY_FILE = "api-key"


@dataclass(frozen=True)
class Key:
    id: UUID
    label: str
    role: Role
    galleries: list[str]  # empty for an admin, who reaches all
    require_liveness: bool
    created_at: datetime


_COLUMNS = (Keys.id, Keys.label, Keys.role, Keys.galleries, Keys.require_liveness, Keys.created_at)


def digest(secret: str) -> bytes:
    """Secrets are 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).digest()


def new_secret() -> str:
    return f"fk_{secrets.token_urlsafe(32)}"


def admin_key(settings: Settings) -> str:
    """The configured one, or else one that is generated on first use."""
    if settings.api_key:
        return settings.api_key.get_secret_value()
    data_dir = settings.data_dir
    path = data_dir / ADMIN_KEY_FILE
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(data_dir / ".key.lock"):
            path.touch(mode=0o600)
            if not path.read_text().strip():
                path.write_text(new_secret() + "\n")
            return path.read_text().strip()
    except OSError as error:
        raise SetupError(
            f"Cannot keep the key in {path}: {error}. Set FACEKEEP_API_KEY."
        ) from error


def create(
    connection: Connection,
    actor: str,
    label: str,
    role: Role,
    galleries: Sequence[str],
    require_liveness: bool,
) -> tuple[Key, str]:
    """The key, and its secret for the only time."""
    if (role is Role.ADMIN) == bool(galleries):
        raise InvalidInputError(
            "An admin key reaches every gallery and takes none; other keys need at least one."
        )
    if not storable(label):
        raise InvalidInputError("The label has a control character.")
    secret, key_id = new_secret(), uuid4()
    names = list(dict.fromkeys(map(check_gallery_name, galleries)))
    row = {
        "id": key_id,
        "digest": digest(secret),
        "label": label,
        "role": role,
        "galleries": names,
        "require_liveness": require_liveness,
    }
    created_at = connection.execute(insert(Keys).returning(Keys.created_at), row).scalar_one()
    audit.record(connection, actor, "key.created", None, [key_id])
    return Key(key_id, label, role, names, require_liveness, created_at), secret


def every(connection: Connection, secret: str | None = None) -> list[Key]:
    """All keys, or the one with this secret."""
    query = select(*_COLUMNS).order_by(Keys.created_at)
    if secret is not None:
        query = query.where(Keys.digest == digest(secret))
    rows = connection.execute(query)
    return [Key(row.id, row.label, Role(row.role), *row[3:]) for row in rows]


def withdraw(connection: Connection, actor: str, gallery: str) -> None:
    """So that no key opens a later gallery of the same name. A key with no other gallery ends."""
    only = delete(Keys).where(Keys.galleries == [gallery]).returning(Keys.id)
    audit.record(connection, actor, "key.ended", None, connection.scalars(only).all())
    connection.execute(update(Keys).values(galleries=func.array_remove(Keys.galleries, gallery)))


def revoke(connection: Connection, actor: str, key_id: UUID) -> None:
    if not connection.execute(delete(Keys).where(Keys.id == key_id)).rowcount:
        raise NotFoundError("There is no key with that id.")
    audit.record(connection, actor, "key.revoked", None, [key_id])
