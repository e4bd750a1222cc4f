"""What the client raises."""

from typing import Any


class ApiError(Exception):
    """The service refused a request, or could not be reached. Its text says what to do next.

    `code` is one of the API's stable codes, such as `no_face`. It is `unreachable` if nothing
    answered, or something other than Facekeep did. `status` is the HTTP status, if there was one.
    `details` holds the further fields that some codes have, such as `boxes` or `person`.
    """

    def __init__(
        self,
        message: str,
        code: str,
        status: int | None = None,
        details: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(message, code, status, details)  # all of them, so that it can be pickled
        self.code, self.status, self.details = code, status, details or {}

    def __str__(self) -> str:
        return self.args[0]
