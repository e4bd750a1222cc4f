"""All that is held about one person, as a zip that they can read without Facekeep."""

import io
import json
import zipfile
from dataclasses import asdict
from datetime import datetime

from facekeep.access import audit
from facekeep.gallery import galleries, people
from facekeep.gallery.people import Person
from facekeep.gallery.scope import Scope
from facekeep.maintenance import personal_data
from facekeep.maintenance.personal_data import PersonalData

EXPLANATION = """\
The folder "faces" has the picture that is kept of each enrolled face. The photos that they
were cut from are not kept. From each picture Facekeep has computed a list of numbers, an
"embedding", by which it recognises this person. Those, and all the above, are in data.json."""


def dossier(scope: Scope, name: str) -> bytes:
    with scope.database.transaction("REPEATABLE READ") as connection:
        gallery = galleries.find(connection, scope.gallery)
        person = people.get(connection, gallery.id, name)
        held = personal_data.of(connection, gallery, person)
        audit.record(connection, scope.caller.id, "person.exported", gallery.id, [person.id])
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("about.txt", _in_words(gallery.name, person, held))
        for rows, field, pattern in (
            (held.faces, "crop", "faces/{}.jpg"),
            (held.pictures, "jpeg", "seen/{}.jpg"),
            (held.import_files, "photo", "waiting/{}"),
        ):
            for number, row in enumerate(rows, 1):
                if row[field]:
                    archive.writestr(pattern.format(number), row[field])
                    row[field] = pattern.format(number)
        data = {"gallery": gallery.name, **asdict(person), **asdict(held)}
        archive.writestr(
            "data.json", json.dumps(data, indent=1, ensure_ascii=False, default=_plain)
        )
    return file.getvalue()


def _plain(value: object) -> str:
    if isinstance(value, bytes):
        return value.hex()
    return value.isoformat() if isinstance(value, datetime) else str(value)


def _in_words(gallery: str, person: Person, held: PersonalData) -> str:
    def day(moment: datetime) -> str:
        return f"{moment:%Y-%m-%d %H:%M %Z}"

    facts = {
        "Name": person.name,
        "Shown as": person.display_name,
        "Earlier names": ", ".join(held.former_names),
        "Gallery": gallery,
        "Inactive": None if person.active else "yes",
        "Added": day(person.created_at),
        "To be erased": person.expires_at and day(person.expires_at),
        "Faces": str(len(held.faces)),
    }
    sections = {
        "What Facekeep holds": [f"{label}: {fact}" for label, fact in facts.items() if fact],
        "Other details": [f"{key}: {value}" for key, value in person.metadata.items()],
        "Files of imports": [f"{f['path']}: {f['reason'] or 'waiting'}" for f in held.import_files],
        "Seen": [f"{day(s['at'])}: {s['camera'] or 'in a photo'}" for s in held.sightings],
        "History": [f"{day(e['at'])}: {e['action'].replace('.', ' ')}" for e in held.events],
    }
    parts = ["\n  ".join([title, *lines]) for title, lines in sections.items() if lines]
    return "\n\n".join([*parts, EXPLANATION]) + "\n"
