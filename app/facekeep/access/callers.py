"""Who is asking, and what they may reach."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from facekeep.errors import ForbiddenError
from facekeep.names import DEFAULT_GALLERY


class Role(StrEnum):
    IDENTIFY = "identify"
    MANAGE = "manage"
    ADMIN = "admin"

    def covers(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


@dataclass(frozen=True)
class Caller:
    id: str  # as the audit trail records it
    role: Role
    galleries: tuple[str, ...] = ()
    require_liveness: bool = False

    @property
    def restricted(self) -> bool:
        """Whether answers must keep from them who else is enrolled."""
        return self.role is Role.IDENTIFY

    def reaches(self, gallery: str) -> bool:
        return self.role is Role.ADMIN or gallery in self.galleries

    def gallery(self, asked: str | None) -> str:
        """A key that is tied to one gallery need not name it."""
        name = asked or (self.galleries[0] if len(self.galleries) == 1 else DEFAULT_GALLERY)
        if not self.reaches(name):
            raise ForbiddenError(f"This key reaches only: {', '.join(self.galleries)}.")
        return name

    def require(self, role: Role) -> Self:
        if not self.role.covers(role):
            raise ForbiddenError(f"This needs a key with the {role} role; yours has {self.role}.")
        return self


ADMIN = Caller("admin", Role.ADMIN)  # holds the admin key
OPERATOR = Caller("cli", Role.ADMIN)  # has the database itself
