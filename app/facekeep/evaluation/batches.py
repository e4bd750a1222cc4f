"""The protocols for many photos at once: a burst of one person, and a heap to be grouped."""

from collections.abc import Sequence

import numpy as np

from facekeep.evaluation.offline import NOBODY, OfflineGallery
from facekeep.evaluation.rows import Rows
from facekeep.evaluation.samples import Samples, progress
from facekeep.matching import grouping
from facekeep.matching.calibration import Curve
from facekeep.matching.decision import Probe, Reason, Rule, Verdict, decide
from facekeep.video.stream import Stream
from facekeep.vision.faces import Box, Detection
from facekeep.vision.model import EmbeddingModel
from facekeep.vision.observations import Observation
from facekeep.vision.quality import Flaw

FRAMES = 5
HEAP, FEW_EACH = 3000, 10


def tracks(
    samples: Samples,
    model: EmbeddingModel,
    shapes: Sequence[tuple[int, int]],
    rate: float,
    repeats: int,
    seed: int,
) -> Rows:
    """Five photos of a person stand for five frames. A stranger is named if any track is."""
    rows: Rows = []
    for people, photos in progress(shapes, "tracks"):
        random = np.random.default_rng([seed, people, photos])
        trials = [_trial(samples, model, people, photos, rate, random) for _ in range(repeats)]
        if outcomes := [trial for trial in trials if trial]:
            means = {key: np.mean([one[key] for one in outcomes]) for key in outcomes[0]}
            rows.append({"people": people, "photos": photos} | means)
    return rows


def _trial(
    samples: Samples,
    model: EmbeddingModel,
    people: int,
    photos: int,
    rate: float,
    random: np.random.Generator,
) -> dict[str, float] | None:
    """Enrols up to half of those who have photos to spare, and then people with too few."""
    own = [random.permutation(rows[samples.found[rows]]) for rows in samples.photos_of]
    order = random.permutation(len(own)).tolist()
    rich = [person for person in order if len(own[person]) >= photos + FRAMES]
    members = rich[: min(people, len(rich) // 2)]
    padding = [person for person in order if 0 < len(own[person]) < FRAMES][: people - len(members)]
    if not members or len(members) + len(padding) < people:
        return None
    strangers = [p for p in order if len(own[p]) >= FRAMES and p not in members]
    gallery = OfflineGallery.of(
        samples, np.concatenate([own[p][:photos] for p in members + padding]), model.limits
    )
    curve = gallery.calibrate(model.prior)["identify"]
    frames = np.array([own[person][-FRAMES:] for person in members + strangers])

    def names(probes: list[Probe]) -> np.ndarray:
        return _names(gallery, curve, model, rate, probes)

    alone = names(
        [
            Probe(samples.vectors[row], samples.flawed[row], quality=samples.quality[row])
            for row in frames.flat
        ]
    )
    alone, truth = alone.reshape(frames.shape), np.array(members)
    bursts = [_probes(samples, model, rows) for rows in frames]
    ends = np.cumsum([len(burst) for burst in bursts])[:-1]
    tracked = np.split(names([probe for burst in bursts for probe in burst]), ends)
    return {
        "frame_right": (alone[: len(truth)] == truth[:, None]).mean(),
        "track_right": np.mean([p in named for p, named in zip(members, tracked, strict=False)]),
        "frame_strangers_named": (alone[len(truth) :] != NOBODY).mean(),
        "any_frame_strangers_named": (alone[len(truth) :] != NOBODY).any(axis=1).mean(),
        "track_strangers_named": np.mean([(n != NOBODY).any() for n in tracked[len(truth) :]]),
    }


def _probes(samples: Samples, model: EmbeddingModel, rows: np.ndarray) -> list[Probe]:
    stream, asked = Stream.begin(endless=False), list[Probe]()
    face = Detection.upright(Box(0, 0, 1, 1))
    for number, row in enumerate(rows):
        flaws = (Flaw.BLURRED,) if samples.flawed[row] else ()
        observation = Observation(
            face, flaws, samples.vectors[row], quality=samples.quality[row], image=number, at=number
        )
        stream.see(number, [observation], model.limits)

    def note(probes: list[Probe]) -> list[tuple[Verdict, None]]:
        asked.extend(probes)
        return [(Verdict(Reason.BELOW_THRESHOLD), None)] * len(probes)

    stream.decide(0, note, model.limits)
    return asked


def _names(
    gallery: OfflineGallery, curve: Curve, model: EmbeddingModel, rate: float, probes: list[Probe]
) -> np.ndarray:
    embeddings, flawed = (
        np.array([p.embedding for p in probes]),
        np.array([p.flawed for p in probes]),
    )
    answers = gallery.by_template(embeddings, flawed, np.array([p.quality for p in probes]))
    rules = {p.tries: Rule.calibrated(curve, rate / p.tries, model.limits) for p in probes}
    named = [decide(e, rules[p.tries]).named for e, p in zip(answers.evidence, probes, strict=True)]
    return np.where(named, answers.people, NOBODY)


def groups(samples: Samples, model: EmbeddingModel, seed: int) -> Rows:
    """Over pairs of photos. People with many dominate those, so one heap has few of each."""
    found = np.flatnonzero(samples.found)
    few = np.concatenate([rows[:FEW_EACH] for rows in samples.photos_of])
    collections = {
        "at random": np.random.default_rng(seed).permutation(found)[:HEAP],
        "all": found,
        f"up to {FEW_EACH} a person": few[samples.found[few]],
    }
    return [
        {"heap": collection, "photos": len(rows)} | _pairwise(samples.subset(rows), model)
        for collection, rows in collections.items()
    ]


def _pairwise(collection: Samples, model: EmbeddingModel) -> dict[str, float]:
    def pairs(counts: np.ndarray) -> int:
        return int((counts * (counts - 1) // 2).sum())

    found = grouping.group(
        collection.vectors, np.arange(len(collection.people)), collection.flawed, model.limits
    )
    right = sum(pairs(np.unique(collection.people[rows], return_counts=True)[1]) for rows in found)
    claimed, true = pairs(np.array([*map(len, found)])), pairs(np.bincount(collection.people))
    return {"precision": right / max(claimed, 1), "recall": right / max(true, 1)}
