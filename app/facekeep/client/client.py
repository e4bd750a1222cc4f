"""The calls that most programs need, with typed answers."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, TypedDict, TypeVar, Unpack
from uuid import UUID

import msgspec

from facekeep.client import answers
from facekeep.client.bodies import Fields, File, read
from facekeep.client.connection import Connection, segment
from facekeep.client.events import Stream

T = TypeVar("T")


class Enrolling(TypedDict, total=False):
    face: str  # which one: "largest", "center", or a point such as "120,80"
    force: bool  # even a poor face, or one that seems not to be theirs
    reference: str  # your own id for the photo, by which `faces` finds it
    display_name: str
    metadata: dict[str, Any]  # fields to set in the person's
    existing: bool  # raise `not_found`, instead of making the person
    liveness: bool
    backend: str


class Asking(TypedDict, total=False):
    camera: str  # where it was taken, for the log and for alerts
    sighting: bool  # False keeps it out of both
    liveness: bool  # also tell a live face from a picture of one
    candidates: int  # how many of the nearest people to list
    backend: str


class Description(TypedDict, total=False):
    display_name: str | None
    metadata: dict[str, Any]  # replaces what was there
    expires_at: datetime | None  # when they will be erased
    active: bool


class Change(Description, total=False):
    name: str  # a new one
    merge_metadata: dict[str, Any]  # sets these fields and keeps the others; None removes one


class Search(TypedDict, total=False):
    person: str
    outcome: answers.Outcome
    camera: str
    since: datetime
    before: datetime


class Wishes(TypedDict, total=False):
    label: str
    events: list[str]  # such as "person.seen" and "unknown.seen"
    cameras: list[str]
    people: list[str]
    quiet_minutes: int


class Client(Connection):
    """A running Facekeep service, such as `Client("http://127.0.0.1:8000", key)`.

    A photo or a clip is a path, bytes, or a file that is opened with "rb". Lists fetch their pages
    as you go through them. A refusal raises `ApiError`, which has the service's `code`. A datetime
    without a time zone counts as local time. Threads may share a client.

    `gallery` is by default `default`, or the key's only gallery. `timeout` is the seconds to wait
    for an answer. For `patience` seconds, it tries again while the service is busy or restarts.
    `request`, `items` and `download` reach the routes that have no method here.
    """

    def __init__(
        self,
        url: str,
        key: str,
        *,
        gallery: str | None = None,
        timeout: float = 600,
        patience: float = 60,
    ) -> None:
        super().__init__(url, key, timeout=timeout, patience=patience)
        self.gallery = gallery

    def enrol(self, person: str, photo: File, **options: Unpack[Enrolling]) -> answers.EnrolledFace:
        """Adds a face to a person, who is made if need be. A repeated photo adds nothing."""
        body = {"person": person, "image": read(photo), **options}
        return self._typed(answers.EnrolledFace, "POST", "/faces", body)

    def enrol_clip(
        self, person: str, clip: File, *, at: float | None = None, **options: Unpack[Enrolling]
    ) -> answers.EnrolledFace:
        """Adds up to five views. Among several people, `at` is a second when this one is seen."""
        body = {"person": person, "video": read(clip), "at": at, **options}
        return self._typed(answers.EnrolledFace, "POST", "/faces", body)

    def identify(
        self, photo: File, *, face: str | None = None, **options: Unpack[Asking]
    ) -> answers.Identification:
        """Names each face in the photo, or says why not. `face` picks one, as for `enrol`."""
        body = {"image": read(photo), "face": face, **options}
        return self._typed(answers.Identification, "POST", "/identify", body)

    def verify(
        self, photo: File, person: str, *, face: str | None = None, liveness: bool = False
    ) -> answers.Verification:
        """Whether the photo shows this person."""
        body = {"image": read(photo), "person": person, "face": face, "liveness": liveness}
        return self._typed(answers.Verification, "POST", "/verify", body)

    def track(self, clip: File, **options: Unpack[Asking]) -> answers.Tracks:
        """Follows each face through a clip, and decides once for each person."""
        return self._typed(answers.Tracks, "POST", "/track", {"video": read(clip), **options})

    def track_frames(self, frames: Iterable[File], **options: Unpack[Asking]) -> answers.Tracks:
        """The same for a burst of photos, in order."""
        body = {"image": [read(frame) for frame in frames], **options}
        return self._typed(answers.Tracks, "POST", "/track", body)

    def stream(self, **options: Unpack[Asking]) -> Stream:
        """For a live camera: `send` it each frame, and read the answer's `events`."""
        return Stream(self, {"gallery": self.gallery, **options})

    def people(self, search: str = "") -> Iterator[answers.Person]:
        """Everyone, or those whose names have these parts, in order of name."""
        return self._each(answers.Person, "/people", {"search": search})

    def person(self, name: str) -> answers.Person:
        """Raises `not_found` if nobody has that name."""
        return self._typed(answers.Person, "GET", f"/people/{segment(name)}")

    def add_person(self, name: str, **description: Unpack[Description]) -> answers.Person:
        """Makes a record before any photo."""
        return self._typed(answers.Person, "POST", "/people", {"name": name, **description})

    def update_person(self, person: str, /, **change: Unpack[Change]) -> answers.Person:
        """Changes what you give. None clears the display name or the expiry."""
        return self._typed(answers.Person, "PATCH", f"/people/{segment(person)}", change)

    def merge_people(self, person: str, into: str) -> answers.Person:
        """Gives all the faces of `person` to `into`, and removes the first name."""
        return self._typed(answers.Person, "POST", "/merges", {"person": person, "into": into})

    def erase_person(self, name: str) -> None:
        """Erases their name, faces, metadata and sightings for good."""
        self._erase(f"/people/{segment(name)}")

    def faces(
        self, person: str | None = None, *, reference: str | None = None
    ) -> Iterator[answers.Face]:
        """All enrolled faces, or one person's, or those with your `reference`. Oldest first."""
        return self._each(answers.Face, "/faces", {"person": person, "reference": reference})

    def erase_face(self, id: UUID | str) -> None:
        """Erases one enrolled face for good."""
        self._erase(f"/faces/{segment(id)}")

    def sightings(self, **search: Unpack[Search]) -> Iterator[answers.Sighting]:
        """The gallery's log, newest first. It is empty unless the gallery keeps one."""
        return self._each(answers.Sighting, "/sightings", search)

    def correct_sighting(self, id: UUID | str, person: str | None) -> answers.Sighting:
        """Says who it really was: None for nobody enrolled. It changes the log alone."""
        path = f"/sightings/{segment(id)}"
        return self._typed(answers.Sighting, "PATCH", path, {"person": person})

    def forget_sighting(self, id: UUID | str) -> None:
        """Erases one visit from the log."""
        self._erase(f"/sightings/{segment(id)}")

    def add_webhook(self, url: str, **wishes: Unpack[Wishes]) -> answers.NewWebhook:
        """Has each event posted to `url`. Read it there with `verified_event`. Needs an admin."""
        return self._typed(answers.NewWebhook, "POST", "/webhooks", {"url": url, **wishes})

    def webhooks(self) -> list[answers.Receiver]:
        """Those of the client's gallery, or of all if it has none. Needs an admin."""
        listed = self.request("GET", "/webhooks", {"gallery": self.gallery})["items"]
        return msgspec.convert(listed, list[answers.Receiver])

    def remove_webhook(self, id: UUID | str) -> None:
        """Drops the events that wait for it too. Needs an admin."""
        self.request("DELETE", f"/webhooks/{segment(id)}")

    def events(self) -> Iterator[answers.Delivery]:
        """The last day's events for webhooks and notifiers, newest first. Needs an admin."""
        return self._each(answers.Delivery, "/deliveries", {})

    def _typed(self, kind: type[T], method: str, path: str, body: Fields | None = None) -> T:
        return msgspec.convert(self.request(method, path, {"gallery": self.gallery}, body), kind)

    def _each(self, kind: type[T], path: str, query: Fields) -> Iterator[T]:
        every = self.items(path, {"gallery": self.gallery, **query})
        return (msgspec.convert(item, kind) for item in every)

    def _erase(self, path: str) -> None:
        self.request("DELETE", path, {"gallery": self.gallery})
