"""Picks the layout of a collection that its faces bear out, before anything is stored."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from posixpath import dirname
from typing import Any, TypeVar

import numpy as np

from facekeep.errors import FacekeepError, UnclearLayoutError
from facekeep.gallery.scope import Scope
from facekeep.imports.sources import file_names, opening, paths
from facekeep.imports.sources.entries import Collection, Entry, looks_like_photo
from facekeep.imports.sources.layouts import Hints, Layout, Options
from facekeep.matching import labelling
from facekeep.matching.labelling import Fit
from facekeep.names import name_key, printable
from facekeep.recognition.service import Service

T = TypeVar("T")

ALL_UP_TO = 60  # photos
SAMPLED_PEOPLE = 12  # in each layout of a larger collection
EXAMPLES = 3


@dataclass(frozen=True)
class Plan:
    layout: Layout
    choices: list[dict[str, Any]]  # every layout, as its owner can ask for it


def plan(service: Service, scope: Scope, collection: Collection, options: Options) -> Plan:
    layouts = opening.layouts(collection, options.hints)
    choices = [_choice(layout) for layout in layouts]
    hints, usual = options.hints, layouts[0]
    asked = hints.layout or hints.depth is not None or usual.kind == "table"
    if (settled := asked and len(layouts) == 1) and options.force:
        return Plan(usual, choices)
    fits = _fits(service, scope, layouts, options.face)
    best = _best(layouts, fits)
    overruled = hints.layout == "files" and options.force  # no option picks among those layouts
    if not overruled and (doubt := _doubt(best, fits, hints, settled=bool(settled))):
        raise UnclearLayoutError(f"{doubt} {_advice(layouts)}", choices=choices)
    notes = (f"Read as {best.description}.", *best.notes)
    if not fits[best].named_faces:
        notes += ("That could not be checked against the faces.",)
    return Plan(replace(best, notes=notes), choices)


def _best(layouts: list[Layout], fits: dict[Layout, Fit]) -> Layout:
    """One stray photo must not hand the collection to a layout with unlikely names."""
    usual = layouts[0]

    def may_overrule(layout: Layout) -> bool:
        if fits[layout].lost and len(layout.people) < 2:
            return False
        hopeless = fits[usual].names_hold_many or fits[usual].many_are_one or paths.is_odd(usual)
        return hopeless or all(map(paths.is_plausible, layout.people))

    return min([usual, *filter(may_overrule, layouts[1:])], key=lambda r: fits[r].misfit)


def _doubt(best: Layout, fits: dict[Layout, Fit], hints: Hints, *, settled: bool) -> str | None:
    fit, read_so = fits[best], f"Read as {best.description}"
    if fit.names_hold_many:
        return f"{read_so}, one name would go to several people."
    if fit.many_are_one:
        return f"{read_so}, one person would get several names."
    if settled:
        return None
    if paths.is_odd(best) and (fit.misfit or len(best.people) < 2):
        return f"{read_so}, the names do not look like people's."
    if best.kind == "files" and not hints.layout and file_names.has_a_remark(best.people):
        return f"{read_so}, the names seem to end in a word that is not part of them."
    rivals = (other for other in fits if other is not best and fits[other].misfit <= fit.misfit)
    if any(_has_better_names(rival, best) for rival in rivals):
        return "The faces fit more than one layout."
    return None


def _has_better_names(rival: Layout, best: Layout) -> bool:
    if any(map(paths.is_full_name, best.people)) or not all(map(paths.is_full_name, rival.people)):
        return False
    pairs = zip(best.entries, rival.entries, strict=True)
    return any(name_key(short.person) not in name_key(full.person) for short, full in pairs)


def _advice(layouts: list[Layout]) -> str:
    def option(layout: Layout) -> str:
        flags = "`layout` files" if layout.depth is None else f"`depth` {layout.depth}"
        return f"{flags} for {', '.join(_examples(layout))}"

    overrule = "and `force` if that is right whatever the faces say."
    if layouts[0].kind == "table":
        return f"Nothing was enrolled. Give the right `person_column`, {overrule}"
    offers = "; ".join(dict.fromkeys(map(option, layouts)))
    return f"Nothing was enrolled. Sort or rename the photos. Or give one of: {offers}; {overrule}"


def _choice(layout: Layout) -> dict[str, Any]:
    how = {"layout": layout.kind, "depth": layout.depth, "description": layout.description}
    return how | {"people": len(layout.people), "examples": _examples(layout)}


def _examples(layout: Layout) -> list[str]:
    return [printable(name) for name in islice(layout.people, EXAMPLES)]


def _fits(
    service: Service, scope: Scope, layouts: list[Layout], face: str | None
) -> dict[Layout, Fit]:
    """From a sample. All layouts list the same files in the same order."""
    rows, identity = [], []
    if service.embedding_backends:
        backend = service.embedding_backend_for(scope.find())
        backend.pipeline.load()

        def embed(row: int) -> np.ndarray | None:
            try:
                seen = backend.pipeline.observe_one(layouts[0].entries[row].read(), face)
            except FacekeepError:
                return None
            return None if seen.flaws else seen.embedding

        sample = _sample(layouts)
        found = zip(sample, service.workers.map(embed, sample), strict=True)
        embeddings = {row: embedding for row, embedding in found if embedding is not None}
        rows = list(embeddings)
        identity = labelling.identities(np.array([*embeddings.values()]), backend.model.limits)
    return {
        layout: labelling.fit([name_key(layout.entries[row].person) for row in rows], identity)
        for layout in layouts
    }


def _sample(layouts: list[Layout]) -> list[int]:
    """For some people of each layout: their first and last file, and the one after."""
    entries = layouts[0].entries
    everything = range(len(entries))
    photos = [row for row in everything if looks_like_photo(entries[row].path)] or list(everything)
    if len(photos) <= ALL_UP_TO:
        return photos
    sample: set[int] = set()
    for layout in layouts:
        own = _rows_by_person(layout.entries, photos)
        # Whoever has photos in several folders may be a team.
        spread = [rows for rows in own if len({dirname(entries[r].path) for r in rows}) > 1]
        for rows in _evenly(own, SAMPLED_PEOPLE) + _evenly(spread, SAMPLED_PEOPLE // 2):
            picked = _evenly(rows, max(2, SAMPLED_PEOPLE // len(own)))
            sample.update(picked, [min(rows[-1] + 1, len(entries) - 1)])
    return sorted(sample)


def _rows_by_person(entries: list[Entry], rows: list[int]) -> list[list[int]]:
    own = defaultdict(list)
    for row in rows:
        if entries[row].person:
            own[name_key(entries[row].person)].append(row)
    return list(own.values())


def _evenly(items: Sequence[T], count: int) -> list[T]:
    return [items[at] for at in np.linspace(0, len(items) - 1, min(count, len(items))).astype(int)]
