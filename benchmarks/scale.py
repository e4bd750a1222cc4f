"""100,000 and 1,000,000 faces: synthetic people around 200 real ones."""

import os
import signal
import time
from dataclasses import dataclass
from uuid import uuid4

import numpy as np
from sqlalchemy import select, text
from threadpoolctl import threadpool_limits

from benchmarks import filler
from benchmarks.bench import Bench, median_ms, poster, resident_mb, show
from facekeep.database.engine import Database
from facekeep.database.opening import open_database
from facekeep.database.tables import Embeddings
from facekeep.gallery import galleries, search, thresholds
from facekeep.gallery.edits import editing
from facekeep.gallery.galleries import Space
from facekeep.matching import adaptive, scores
from facekeep.matching.decision import Evidence, Policy, Rule, decide
from tests.support.processes import Server

GALLERY = "large"
# Exact h takes time that grows with the square of the faces, so a filler's h counts only its own
# block. Real faces' h counts everyone.
BLOCK_PEOPLE = 1000
CANDIDATES = 1 + scores.RUNNERS_UP
STAGES = (100_000, 1_000_000)
REAL = Embeddings.person_id < filler.FIRST_ID


def run(bench: Bench) -> None:
    def embed(photos: list[bytes]) -> np.ndarray:
        return np.array([bench.vision.observe_one(photo, "center").embedding for photo in photos])

    files = [file for own in bench.everyone if len(own) > 1 for file in own[:2]][:1600]
    real = embed([file.read_bytes() for file in files])
    crowd = filler.Crowd(real, np.array([file.parent.name for file in files]))
    asked, added = np.vstack([embed(bench.probes), real[:800]]), 0
    threadpool_limits(bench.settings.threads)
    with bench.server(["default", GALLERY]) as server, open_database(bench.settings) as database:
        with database.connect() as connection:
            [space] = galleries.find(connection, GALLERY).spaces
        large = Large(bench, server, database, space)
        for faces in STAGES:
            server.process.send_signal(signal.SIGSTOP)  # or it would calibrate after every block
            try:
                while added * filler.FACES_A_PERSON < faces:
                    large.fill(added, crowd.draw(BLOCK_PEOPLE))
                    added += BLOCK_PEOPLE
                large.settle_real_faces()
            finally:
                server.process.send_signal(signal.SIGCONT)
            print(f"{faces:,} faces")
            large.identification(asked)
            large.enrolment(STAGES.index(faces))


@dataclass(frozen=True)
class Large:
    bench: Bench
    server: Server
    database: Database
    space: Space

    def fill(self, first: int, faces: np.ndarray) -> None:
        with self.database.transaction() as connection:
            connection.execute(text("SET LOCAL session_replication_role = replica"))  # no checks
            filler.copy_in(connection, self.space, first, faces)

    def settle_real_faces(self) -> None:
        with self.database.connect() as connection:
            connection.execute(text("ANALYZE"))
        with editing(self.database, GALLERY, "bench") as edit:
            real = select(Embeddings.face_id).where(self.space.owns(Embeddings), REAL)
            thresholds.settle(edit.connection, self.space, edit.connection.scalars(real).all())
        with self.database.connect() as connection:
            connection.execute(text("VACUUM"))
            connection.execute(text("CHECKPOINT"))
        os.sync()

    def identification(self, asked: np.ndarray) -> None:
        server, started = self.server, time.perf_counter()
        while server.api.read(f"/galleries/{GALLERY}")["calibration"][self.space.backend]["stale"]:
            time.sleep(0.5)
        show("  loading and calibrating", time.perf_counter() - started, "s")
        posts, probes = (poster(server, gallery=GALLERY), poster(server)), self.bench.probes
        rounds = [[median_ms(post, probes[at::4]) for post in posts] for at in range(4)]
        large, small = np.mean(rounds, axis=0)
        show("  /identify", large, "ms")
        show("  times that", large / show("  /identify at 200 people, beside it", small, "ms"), "×")
        show("  resident", resident_mb(server), "MB")
        show("  candidates and scores as by exact search", 100 * self._agreement(asked), "%")

    def _agreement(self, probes: np.ndarray) -> float:
        """The same people, similarities and score as from every number of every template."""
        with self.database.transaction() as connection:
            blocks = zip(*search.templates(connection, self.space, 0), strict=True)
            people, templates = map(np.concatenate, blocks)
            comparable = self.bench.vision.model.limits.comparable
            ranking = scores.rank(comparable(probes), comparable(templates), CANDIDATES)
            best = people[ranking.rows]
            names = search.names_of(connection, self.space.gallery_id, best.ravel().tolist())
            own = search.faces_of(connection, self.space, best[:, 0].tolist())
        limits = self.bench.vision.model.limits
        floor = limits.floor_at(self.server.api.read(f"/galleries/{GALLERY}")["stranger_rate"])
        same, fields = [], {"model": self.space.model, "gallery": GALLERY, "candidates": CANDIDATES}
        for row, probe in enumerate(probes):
            body = fields | {"embedding": probe.tolist()}
            [face] = self.server.api.post("/identify", json=body).json()["faces"]
            found, similarities = zip(
                *((one["person"], one["similarity"]) for one in face["candidates"]), strict=True
            )
            # An answer's score is `decide`'s, which the floor and h may lower.
            nearest = own[best[row, 0]].nearest(probe)
            evidence = Evidence(
                ranking.scores[row],
                flawed=False,
                nearest=nearest.similarity,
                h=nearest.threshold,
                similarity=ranking.similarities[row, 0],
            )
            rule = Rule(Policy.CALIBRATED, face["threshold"], floor=floor, close=limits.close)
            same.append(
                list(found) == [names[person] for person in best[row]]
                and np.allclose(similarities, ranking.similarities[row], atol=1e-4)
                and abs(face["score"] - decide(evidence, rule).score) < 1e-4
            )
        return float(np.mean(same))

    def enrolment(self, stage: int) -> None:
        bench, space = self.bench, self.space
        photos = [file.read_bytes() for file in bench.strangers[1 + stage :: 20][:10]]

        def infer(photo: bytes) -> np.ndarray:
            return bench.vision.observe_for_enrolment(photo, "center").observation.embedding

        def enrol(photo: bytes, person: str = "") -> None:
            fields = {"gallery": GALLERY, "person": person or uuid4().hex}
            fields |= {"face": "center", "force": "1"}
            poster(self.server, "/faces", **fields)(photo)

        with self.database.connect() as connection:

            def scan(probe: np.ndarray) -> None:
                nearest = select(Embeddings.face_id).where(space.owns(Embeddings)).limit(1)
                connection.scalar(nearest.order_by(Embeddings.vector.max_inner_product(probe)))

            floor = median_ms(infer, photos) + median_ms(scan, [infer(photo) for photo in photos])
        show("  inference and one bare exact scan", floor, "ms")
        show("  one enrolment", median_ms(enrol, photos), "ms")
        further = [own[3] for own in bench.enrolled[2 + stage :: 20]]
        took = median_ms(lambda file: enrol(file.read_bytes(), file.parent.name), further)
        show("  a further photo of someone enrolled", took, "ms")
        name = bench.enrolled[stage][0].parent.name
        self.server.api.delete(f"/people/{name}?gallery={GALLERY}").raise_for_status()
        show("  largest error in a real face's h", 1e6 * self._threshold_error(), "millionths")

    def _threshold_error(self) -> float:
        with self.database.transaction() as connection:
            [real] = thresholds.stream(connection, self.space, REAL)
            by_block = [
                adaptive.rival_similarities(
                    real.embeddings, real.people, b.embeddings, b.people
                ).max(axis=1)
                for b in thresholds.stream(connection, self.space)
            ]
        return float(abs(np.max(by_block, axis=0) - real.thresholds).max())
