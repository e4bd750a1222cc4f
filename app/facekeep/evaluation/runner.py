"""Runs the chosen protocols on one data set, and writes the report."""

import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from facekeep.errors import BackendOffError, InvalidInputError
from facekeep.evaluation import (
    batches,
    closed_set,
    hard_groups,
    liveness,
    look_alikes,
    mistakes,
    name_lists,
    offline,
    online,
    open_set,
    prior,
    report,
    rsc_open_set,
    splits,
    verification,
    visits,
)
from facekeep.evaluation.actors import actors
from facekeep.evaluation.cameras import Cameras, Namer
from facekeep.evaluation.datasets import open_dataset
from facekeep.evaluation.rows import Rows
from facekeep.evaluation.samples import Describe, Described, Samples, describe_all
from facekeep.imports.sources.entries import Entry
from facekeep.matching.calibration import Curve, Prior
from facekeep.metrics import Metrics
from facekeep.names import name_key
from facekeep.settings import Settings
from facekeep.vision import models
from facekeep.vision.decoding import decode
from facekeep.vision.frames import FrameAnalyser
from facekeep.vision.model import EmbeddingModel
from facekeep.vision.models import priors, rsc
from facekeep.vision.models.liveness import part as liveness_part
from facekeep.vision.pipeline import Pipeline
from facekeep.vision.runtime import Runtime
from facekeep.vision.warp import features


@dataclass(frozen=True)
class Plan:
    out: Path
    source: str
    backend: str | None
    people: Sequence[int]
    photos: Sequence[int]
    rates: Sequence[float]
    repeats: int
    seed: int
    pairs: Path | None
    half: int | None
    groups: Sequence[Path]
    relatives: Path | None
    others: Path | None


class Evaluation:
    def __init__(self, settings: Settings, entries: Sequence[Entry], plan: Plan) -> None:
        self._settings, self._entries, self._plan = settings, entries, plan
        self._runtime = Runtime(settings, Metrics())
        self._results: dict[str, Any] = {"data": plan.source, "seed": plan.seed, "half": plan.half}

    def run(self, protocols: Sequence[str]) -> None:
        self._plan.out.mkdir(mode=0o700, parents=True, exist_ok=True)
        for protocol in protocols:
            method: Callable[[], dict[str, Rows]] = getattr(self, protocol.replace("-", "_"))
            for title, rows in method().items():
                report.print_table(title, rows)
                self._results[title] = rows
            text = json.dumps(self._results, indent=1, default=float)
            (self._plan.out / "results.json").write_text(text)

    def verification(self) -> dict[str, Rows]:
        return {"verification": [self._verification]}

    def open_set(self) -> dict[str, Rows]:
        plan = self._plan
        people, photos = plan.people or (1, 5, 20, 100, 1000), plan.photos or (1, 3)
        shapes = [(size, count) for size in people for count in photos]
        _, model = self._chosen
        rows = open_set.run(self._embeddings, model, shapes, plan.rates, plan.repeats, plan.seed)
        if rows:
            report.plot_open_set(rows, plan.out)
        return {"open set": rows}

    def online(self) -> dict[str, Rows]:
        plan, fixed, model = self._plan, self._verification["threshold"], self._chosen[1]
        return {"online": online.run(self._embeddings, model, fixed, plan.repeats, plan.seed)}

    def groups(self) -> dict[str, Rows]:
        plan, numbers, tables = self._plan, self._numbers, {}
        if not plan.groups:
            raise InvalidInputError("Give the people of a group with --group FILE.")
        members = {file.stem: name_lists.listed(file, numbers) for file in plan.groups}
        for group, keys in members.items():
            people = np.array(sorted(numbers[key] for key in keys))
            sizes, photos = plan.people or look_alikes.SIZES, plan.photos or (1, 3)
            tables[f"group {group}"] = self._look_alikes.group(people, sizes, photos)
        return tables

    def relatives(self) -> dict[str, Rows]:
        keys = name_lists.related(self._plan.relatives, self._numbers)
        pairs = np.array([[self._numbers[key] for key in pair] for pair in keys])
        sizes = self._plan.people or (*look_alikes.SIZES, len(pairs))
        return {"relatives": self._look_alikes.relatives(pairs, sizes)}

    def profiles(self) -> dict[str, Rows]:
        return {"profiles": self._hard_groups.profiles(self._plan.people)}

    def masks(self) -> dict[str, Rows]:
        return {"masks": self._hard_groups.masks(self._plan.people)}

    def children(self) -> dict[str, Rows]:
        return {"children": self._hard_groups.children()}

    def common_direction(self) -> dict[str, Rows]:
        vector = self._hard_groups.direction().astype(float).round(4).tolist()
        earlier = self._saved_prior().get(priors.DIRECTIONS, {})
        self._add_to_prior({priors.DIRECTIONS: earlier | {self._chosen[1].id: vector}})
        return {}

    def review(self) -> dict[str, Rows]:
        plan, model, samples = self._plan, self._chosen[1], self._embeddings
        sizes = sorted({min(size, len(samples.photos_of)) for size in plan.people or (100, 1000)})
        trials = [mistakes.Planting(samples, model, n, plan.repeats, plan.seed) for n in sizes]
        return {
            "review": [row for trial in trials for row in trial.review()],
            "false findings": [row for trial in trials for row in trial.false_findings()],
            "others beside doubles": trials[0].cost_to_others(),
        }

    def cameras(self) -> dict[str, Rows]:
        plan, model = self._plan, self._chosen[1]
        namer = partial(offline.names, model, plan.rates[0])
        return {"cameras": self._through_cameras(Pipeline(model, self._runtime), namer)}

    def tracks(self) -> dict[str, Rows]:
        plan, model = self._plan, self._chosen[1]
        shapes = list(product(plan.people or (5, 100, 1000), plan.photos or (1, 3)))
        rate, repeats, seed = plan.rates[0], plan.repeats, plan.seed
        return {"tracks": batches.tracks(self._embeddings, model, shapes, rate, repeats, seed)}

    def visits(self) -> dict[str, Rows]:
        plan, model = self._plan, self._chosen[1]
        (pipeline := Pipeline(model, self._runtime)).load()
        cast = {actor.key: actor for actor in actors(self._entries, pipeline, plan.seed)}
        families = []
        with suppress(*(() if plan.relatives else (InvalidInputError,))):  # a set may have none
            families = [(cast[a], cast[b]) for a, b in name_lists.related(plan.relatives, cast)]
        with ExitStack() as stack:
            entries = stack.enter_context(open_dataset(plan.others)) if plan.others else []
            others = [a for a in actors(entries, pipeline, plan.seed) if a.key not in cast]
            trial = visits.Trial(list(cast.values()), others, families, model, plan.rates[0])
            return trial.run(plan.people or (5, 100), plan.repeats, plan.seed)

    def liveness(self) -> dict[str, Rows]:
        judge = self._runtime.get(liveness_part(self._settings)).judge
        analyser = FrameAnalyser(Pipeline(self._chosen[1], self._runtime), judge=judge)
        return liveness.run(self._entries, analyser, self._settings.threads)

    def grouping(self) -> dict[str, Rows]:
        return {"grouping": batches.groups(self._embeddings, self._chosen[1], self._plan.seed)}

    def prior(self) -> dict[str, Rows]:
        name, model = self._chosen
        measured = prior.of_embeddings(self._embeddings, model, self._plan.seed)
        return self._save_prior(name, model.id, measured)

    def rsc_paper(self) -> dict[str, Rows]:
        warps, pipeline = self._warps, self._rsc

        def whole(data: bytes) -> Described:
            return Described(closed_set.small_square(decode(data).pixels))

        def boxed(data: bytes) -> Described:
            photo, box = decode(data), pipeline.observe_one(data, "center").face.box
            x, y, width, height = (round(value * photo.scale) for value in vars(box).values())
            return Described(closed_set.small_square(photo.pixels[y : y + height, x : x + width]))

        tables = closed_set.paper_tables(
            self._samples(whole, "whole"), self._samples(boxed, "box"), warps
        )
        return closed_set.run_all(tables, self._plan.repeats, self._plan.seed)

    def rsc_service(self) -> dict[str, Rows]:
        tables = closed_set.service_tables(self._warps, self._plan.seed)
        return closed_set.run_all(tables, self._plan.repeats, self._plan.seed)

    def rsc_open_set(self) -> dict[str, Rows]:
        plan, samples = self._plan, closed_set.featured(self._warps, features.edges)
        cases = product(plan.people or [100], plan.photos or [7], plan.rates)
        rows = [
            rsc_open_set.run(samples, self._rsc.model.prior, *case, plan.repeats, plan.seed)
            for case in cases
            if case[0] > 1 and splits.possible(samples, *case[:2])
        ]
        start, rate = self._rsc.model.prior, plan.rates[0]
        uneven = rsc_open_set.lopsided(samples, start, rate, plan.repeats, plan.seed)
        return {"rsc open set": rows} | ({"rsc, one person with many": uneven} if uneven else {})

    def rsc_cameras(self) -> dict[str, Rows]:
        """With the default backend's detector, as in the service."""
        model = rsc.model(self._settings, lender=self._chosen[1])

        def namer(*warps: Samples) -> np.ndarray:
            enrolled, probes = (closed_set.featured(some, features.edges) for some in warps)
            return rsc_open_set.names(model.prior, self._plan.rates[0], enrolled, probes)

        return {"rsc cameras": self._through_cameras(Pipeline(model, self._runtime), namer)}

    def rsc_prior(self) -> dict[str, Rows]:
        samples = closed_set.featured(self._warps, features.edges)
        model = self._rsc.model
        measured = rsc_open_set.measure_prior(samples, model.prior.headroom, self._plan.seed)
        return self._save_prior("rsc", model.id, measured)

    def _through_cameras(self, pipeline: Pipeline, namer: Namer) -> Rows:
        pipeline.load()
        trial = Cameras(pipeline, namer, self._settings.threads)
        return trial.run(self._entries, self._plan.repeats, self._plan.seed)

    @cached_property
    def _chosen(self) -> tuple[str, EmbeddingModel]:
        """The backend that the protocols for embeddings measure, and its model."""
        if name := self._plan.backend:
            return name, models.embedding(name, self._settings)
        for name, model in models.switched_on(self._settings).items():
            if isinstance(model, EmbeddingModel):
                return name, model
        raise BackendOffError("This protocol needs embeddings: see FACEKEEP_BACKENDS.")

    @cached_property
    def _numbers(self) -> dict[str, int]:
        """Each person's number in the samples, by name key."""
        keys = sorted({name_key(entry.person) for entry in self._entries})
        return {key: number for number, key in enumerate(keys)}

    @cached_property
    def _look_alikes(self) -> look_alikes.Trial:
        plan, model = self._plan, self._chosen[1]
        return look_alikes.Trial(self._embeddings, model, plan.rates[0], plan.repeats, plan.seed)

    @cached_property
    def _hard_groups(self) -> hard_groups.Trial:
        plan, model = self._plan, self._chosen[1]
        return hard_groups.Trial(self._embeddings, model, plan.rates[0], plan.repeats, plan.seed)

    @cached_property
    def _rsc(self) -> Pipeline:
        """As with FACEKEEP_BACKENDS=rsc, where Viola-Jones finds the face."""
        return Pipeline(rsc.model(self._settings), self._runtime)

    @cached_property
    def _warps(self) -> Samples:
        return self._observed(self._rsc, "warp")

    @cached_property
    def _verification(self) -> dict[str, Any]:
        samples, file, seed = self._embeddings, self._plan.pairs, self._plan.seed
        pairs = (
            verification.read_pairs(samples, file)
            if file
            else verification.draw_pairs(samples, seed)
        )
        return verification.run(samples, pairs, self._chosen[1])

    @cached_property
    def _embeddings(self) -> Samples:
        _, model = self._chosen
        self._results["model"] = model.id
        return self._observed(Pipeline(model, self._runtime), model.id)

    def _observed(self, pipeline: Pipeline, label: str) -> Samples:
        def describe(data: bytes) -> Described:
            return Described.of(pipeline.observe_one(data, "center"))

        pipeline.load()
        return self._samples(describe, label)

    def _samples(self, describe: Describe, label: str) -> Samples:
        cache = self._plan.out / "cache"
        samples = describe_all(self._entries, describe, label, cache, self._settings.threads)
        counts = {
            "photos": len(samples.people),
            "people": len(samples.photos_of),
            "unreadable or no face": int((~samples.found).sum()),
            "poor quality": int((samples.flawed & samples.found).sum()),
        }
        self._results[label] = counts
        print(f"{label}:", ", ".join(f"{count:,} {what}" for what, count in counts.items()))
        return samples

    def _saved_prior(self) -> dict[str, Any]:
        file = self._plan.out / "prior.json"
        return json.loads(file.read_text()) if file.exists() else {}

    def _add_to_prior(self, fields: dict[str, Any]) -> None:
        file = self._plan.out / "prior.json"
        file.write_text(json.dumps(self._saved_prior() | fields, indent=1))
        print(f"To use this prior, set FACEKEEP_PRIOR_FILE={file.resolve()}")

    def _save_prior(self, backend: str, model_id: str, measured: Prior) -> dict[str, Rows]:
        source = f"{self._plan.source}, {model_id}"
        self._add_to_prior(priors.as_document(backend, measured, source))
        sizes = zip(measured.people, measured.curves, strict=True)
        rows = [{"people": size, "1%_threshold": Curve(curve).cut(0.01)} for size, curve in sizes]
        return {f"{backend} prior": rows}
