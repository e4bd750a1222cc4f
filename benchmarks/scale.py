"""100,000 and 1,000,000 faces: synthetic people around 200 real ones."""

import os
import signal
import time
from uuid import UUID, uuid4

import numpy as np
from sqlalchemy import select, text
from threadpoolctl import threadpool_limits

from benchmarks import filler
from benchmarks.bench import Bench, median_ms, poster, resident_mb, show
from facekeep.database.engine import Database
from facekeep.database.opening import open_database
from facekeep.database.tables import Faces
from facekeep.gallery import galleries, search, thresholds
from facekeep.gallery.edits import editing
from facekeep.matching import adaptive, scores
from facekeep.vision.pipeline import Pipeline
from tests.support.processes import Server

GALLERY = "large"
# Exact h takes time that grows with the square of the faces. Past the first 100,000, a filler's h
# counts only its own block. Real faces' h counts everyone.
STAGES = {"100,000": [20_000], "1,000,000": [2000] * 90}


def run(bench: Bench) -> None:
    settings, vision = bench.settings, bench.vision
    threadpool_limits(settings.threads)
    files = [file for own in bench.everyone if len(own) > 1 for file in own[:2]][:2400]
    real = np.array([vision.observe_one(f.read_bytes(), "center").embedding for f in files])
    crowd = filler.Crowd(real, np.array([file.parent.name for file in files]))
    probes = np.array([vision.observe_one(photo, "center").embedding for photo in bench.probes])
    with bench.server(["default", GALLERY]) as server, open_database(settings) as database:
        small, added = (
            show("/identify at 200 people", median_ms(poster(server), bench.probes), "ms"),
            0,
        )
        for label, blocks in STAGES.items():
            server.process.send_signal(signal.SIGSTOP)  # or it would calibrate after every block
            try:
                for people in blocks:
                    _fill(database, crowd.draw(people), added, vision.model.id)
                    added += people
                _settle_real_faces(database)
            finally:
                server.process.send_signal(signal.SIGCONT)
            print(f"{label} faces")
            _measure(
                bench, server, database, vision, np.vstack([probes, real[:1600]]), small, added
            )


def _measure(
    bench: Bench,
    server: Server,
    database: Database,
    vision: Pipeline,
    asked: np.ndarray,
    small: float,
    added: int,
) -> None:
    started = time.perf_counter()
    while server.api.read(f"/galleries/{GALLERY}")["calibration"]["facenet"]["stale"]:
        time.sleep(0.5)
    show("  loading and calibrating", time.perf_counter() - started, "s")
    large = median_ms(poster(server, gallery=GALLERY), bench.probes)
    show("  times that at 200 people", show("  /identify", large, "ms") / small, "×")
    show(
        "  /identify in the small gallery beside it",
        median_ms(poster(server), bench.probes),
        "ms",
    )
    show("  resident", resident_mb(server), "MB")
    show("  decisions as by exact search", 100 * _agreement(server, database, asked), "%")
    _enrolment(bench, server, database, vision, added)
    show("  largest error in a real face's h", 1e6 * _threshold_error(database), "millionths")


def _gallery_id(database: Database) -> UUID:
    with database.connect() as connection:
        return galleries.find(connection, GALLERY).id


def _fill(database: Database, faces: np.ndarray, first: int, model: str) -> None:
    flat, owners = faces.reshape(-1, 512), np.arange(len(faces)).repeat(filler.FACES_A_PERSON)
    flat_ids, best, values = [uuid4() for _ in flat], [], []
    for at in range(0, len(flat), 1000):
        similarities = flat[at : at + 1000] @ flat.T
        own = owners[at : at + 1000, None] * filler.FACES_A_PERSON + np.arange(
            filler.FACES_A_PERSON
        )
        np.put_along_axis(similarities, own, adaptive.NO_RIVAL, axis=1)
        best += similarities.argmax(axis=1).tolist()
        values += similarities[np.arange(len(similarities)), best[at:]].tolist()
    with database.transaction() as connection:
        connection.execute(text("SET LOCAL session_replication_role = replica"))  # no key checks
        rivals = [flat_ids[row] for row in best]
        filler.copy_in(
            connection,
            _gallery_id(database),
            model,
            first,
            faces,
            np.array(values),
            rivals,
            flat_ids,
        )


def _settle_real_faces(database: Database) -> None:
    with database.connect() as connection:
        connection.execute(text("ANALYZE"))
    with editing(database, GALLERY, "bench") as edit:
        real = select(Faces.id).where(
            Faces.gallery_id == edit.gallery.id, Faces.person_id < filler.FIRST_ID
        )
        thresholds.settle(edit.connection, edit.gallery.id, edit.connection.scalars(real).all())
    with database.connect() as connection:
        connection.execute(text("VACUUM"))
        connection.execute(text("CHECKPOINT"))
    os.sync()


def _agreement(server: Server, database: Database, probes: np.ndarray) -> float:
    """Against all 512 dimensions of every template, at the same cut."""
    gallery_id, model = _gallery_id(database), server.api.read("/me")["model"]
    with database.transaction() as connection:
        people, templates = map(
            np.concatenate, zip(*search.templates(connection, gallery_id, 0), strict=True)
        )
        ranking, same = scores.rank(probes, templates), []
        for probe, person, score in zip(
            probes, people[ranking.rows[:, 0]].tolist(), ranking.scores, strict=True
        ):
            body = {"embedding": probe.tolist(), "model": model, "gallery": GALLERY}
            [face] = server.api.post("/identify", json=body).json()["faces"]
            best = search.nearest_faces(connection, gallery_id, probe, [person])[person]
            named = score >= face["threshold"] and best.similarity >= best.threshold
            same.append(face["person"] == (best.person if named else None))
    return float(np.mean(same))


def _enrolment(
    bench: Bench, server: Server, database: Database, vision: Pipeline, offset: int
) -> None:
    photos = [file.read_bytes() for file in bench.strangers[1 + offset // 2000 :: 20][:15]]

    def infer(photo: bytes) -> np.ndarray:
        portrait = vision.portray(photo, "center")
        bench.pipelines["rsc"].embed_crop(portrait.crop)
        return portrait.observation.embedding

    def enrol(photo: bytes) -> None:
        poster(server, "/faces", gallery=GALLERY, person=uuid4().hex, face="center", force="1")(
            photo
        )

    gallery_id = _gallery_id(database)
    with database.connect() as connection:

        def scan(probe: np.ndarray) -> None:
            nearest = select(Faces.id).filter_by(gallery_id=gallery_id).limit(1)
            connection.scalar(nearest.order_by(Faces.embedding.max_inner_product(probe)))

        floor = median_ms(infer, photos) + median_ms(scan, [infer(photo) for photo in photos])
    show("  inference and one bare exact scan", floor, "ms")
    show("  times that", show("  one enrolment", median_ms(enrol, photos), "ms") / floor, "×")
    server.api.delete(
        f"/people/{bench.enrolled[offset % 7][0].parent.name}?gallery={GALLERY}"
    ).raise_for_status()


def _threshold_error(database: Database) -> float:
    gallery_id = _gallery_id(database)
    with database.transaction() as connection:
        [real] = thresholds.stream(connection, gallery_id, Faces.digest != b"")
        true = np.max(
            [
                adaptive.rival_similarities(
                    real.embeddings, real.people, b.embeddings, b.people
                ).max(axis=1)
                for b in thresholds.stream(connection, gallery_id)
            ],
            axis=0,
        )
    return float(abs(true - real.thresholds).max())
