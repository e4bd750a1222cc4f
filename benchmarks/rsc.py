"""The RSC solver and the mesh warp beside their literal forms, and the largest gallery."""

import time
from uuid import uuid4

import cv2
import numpy as np

from benchmarks.bench import Bench, median_ms, poster, resident_mb, show
from facekeep.database.opening import open_database
from facekeep.gallery import new_faces, spaces
from facekeep.gallery.edits import editing
from facekeep.gallery.new_faces import NewFace
from facekeep.matching.rsc import Dictionary, robust_weights
from facekeep.recognition.backends.rsc import MAX_FACES
from facekeep.vision.warp import features
from facekeep.vision.warp.mesh import WARP_SHAPE, Mesh


def warp_by_triangle(mesh: Mesh, grey: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """Each triangle's own affine map, over its bounding box only."""
    margin = 16
    out = np.zeros(np.add(WARP_SHAPE, 2 * margin), np.uint8)
    sources, targets = (
        p.astype(np.float32) for p in (mesh.on_face(landmarks), mesh.points + margin)
    )
    for source, target in zip(sources[mesh.triangles], targets[mesh.triangles], strict=True):
        x, y, width, height = cv2.boundingRect(target)
        local = target - np.float32([x, y])
        patch = cv2.warpAffine(grey, cv2.getAffineTransform(source, local), (width, height))
        mask = cv2.fillConvexPoly(
            np.zeros((height, width), np.uint8), local.round().astype(np.int32), 1
        )
        np.copyto(out[y : y + height, x : x + width], patch, where=mask > 0)
    return out[margin:-margin, margin:-margin]


def run(bench: Bench) -> None:
    settings, vision = bench.settings, bench.vision
    files = [file for own in bench.everyone if len(own) >= 10 for file in own[:7]]
    cropped = [
        vision.observe_for_enrolment(file.read_bytes(), "center").crop.pixels for file in files
    ]
    warper = vision.runtime.get(bench.pipelines["rsc"].model.embedder)
    aligned, mesh = [warper.fit(crop) for crop in cropped], warper.mesh

    faces = [
        (crop[..., 1].copy(), a.landmarks) for crop, a in zip(cropped[:200], aligned, strict=False)
    ]
    assert np.median(abs(mesh.warp(*faces[0]) - warp_by_triangle(mesh, *faces[0]).astype(int))) <= 1
    ours = show("Warp as one remap", median_ms(lambda face: mesh.warp(*face), faces), "ms")
    slow = show(
        "Warp by triangle", median_ms(lambda face: warp_by_triangle(mesh, *face), faces), "ms"
    )
    show("The remap is faster by", slow / ours, "×")

    templates = np.array([features.pixels(alignment.warp) for alignment in aligned])
    dictionary, nobody = (
        Dictionary(templates, np.arange(len(files)) // 7),
        np.zeros(len(files), bool),
    )
    probes = [features.pixels(alignment.warp[:, ::-1]) for alignment in aligned[:30]]
    cases = [(probe, robust_weights(probe - templates.mean(axis=0), 0.8)) for probe in probes]

    def literal(case: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        d, y, w = templates.T, case[0], np.diag(case[1])
        return np.linalg.inv(d.T @ w @ d + 0.001 * np.eye(d.shape[1], dtype=d.dtype)) @ d.T @ w @ y

    solve = median_ms(lambda case: dictionary.solve(*case, 0.001, nobody), cases)
    show(f"Solve at {len(files) // 7} × 7", solve, "ms")
    slow = show("Equation 4, literally", median_ms(literal, cases), "ms")
    show("The solve is faster by", slow / solve, "×")

    random = np.random.default_rng(0)
    with (
        open_database(settings) as database,
        editing(database, "full", "bench", create=True) as edit,
    ):
        spaces.keep(edit, "rsc", "rsc")
        mixes = random.integers(len(aligned), size=(MAX_FACES, 2))
        warps = [(aligned[a].warp // 2 + aligned[b].warp // 2) for a, b in mixes]
        new_faces.add(
            edit, [NewFace(f"p{n // 5}", uuid4().bytes, {"rsc": w}) for n, w in enumerate(warps)]
        )
    with bench.server(galleries=()) as server:
        post, started = poster(server, backend="rsc", gallery="full"), time.perf_counter()
        while server.api.read("/galleries/full")["calibration"]["rsc"]["stale"]:
            time.sleep(0.5)
        show(
            f"Loading and calibrating {MAX_FACES:,} blended faces",
            time.perf_counter() - started,
            "s",
        )
        show(f"/identify by rsc at {MAX_FACES:,} faces", median_ms(post, bench.probes[:60]), "ms")
        show("Resident", resident_mb(server), "MB")
