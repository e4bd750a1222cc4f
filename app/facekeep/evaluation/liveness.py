"""The error rates of the check for liveness, as ISO/IEC 30107-3 defines them.

Each photo or clip is one presentation. APCER is the share of one kind of attack that passes as
live, and BPCER the share of live presentations that are taken for attacks. A presentation that
cannot be judged is neither, and counts towards the non-response rate.
"""

import io
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from facekeep.errors import FacekeepError, InvalidInputError
from facekeep.evaluation.rows import Rows
from facekeep.imports.sources.entries import Entry, looks_like_clip, looks_like_photo
from facekeep.matching.decision import Reason, unless_live
from facekeep.matching.liveness import Liveness
from facekeep.names import printable
from facekeep.recognition.workers import in_turn
from facekeep.video.clips import Clip
from facekeep.video.tracker import Tracker
from facekeep.vision import pooling
from facekeep.vision.frames import FrameAnalyser
from facekeep.vision.model import EmbeddingModel

LIVE = "live"


def run(files: Sequence[Entry], analyser: FrameAnalyser, threads: int) -> dict[str, Rows]:
    files = [
        one
        for one in files
        if "/" in one.path and (looks_like_photo(one.path) or looks_like_clip(one.path))
    ]
    kinds = [one.path.partition("/")[0].lower() for one in files]
    if LIVE not in kinds or len(set(kinds)) < 2:
        raise InvalidInputError(
            "For liveness, give a folder that holds one called live, and one for each kind of "
            "attack, such as print or screen."
        )
    refusals: dict[str, list[Reason | None]] = defaultdict(list)
    for kind, liveness in zip(
        kinds, in_turn(threads, lambda one: _judge(analyser, one), files), strict=True
    ):
        refusal = unless_live(liveness)
        refusals[kind].append(refusal.reason if refusal else None)
    rows = [_row(kind, own) for kind, own in sorted(refusals.items(), key=lambda p: p[0] != LIVE)]
    worst = max(row["APCER"] for row in rows[1:])
    return {
        "liveness": rows,
        "liveness, worst attack": [{"APCER": worst, "BPCER": rows[0]["BPCER"]}],
    }


def _row(kind: str, refusals: Sequence[Reason | None]) -> dict[str, Any]:
    count = len(refusals)
    return {
        "kind": kind,
        "presentations": count,
        "BPCER": refusals.count(Reason.NOT_LIVE) / count if kind == LIVE else None,
        "APCER": None if kind == LIVE else refusals.count(None) / count,
        "non-response": refusals.count(Reason.LIVENESS_UNCLEAR) / count,
    }


def _judge(analyser: FrameAnalyser, file: Entry) -> Liveness:
    """A photo's largest face, or a clip's longest track."""
    try:
        if looks_like_photo(file.path):
            faces = analyser.observe(file.read(), 0, 0)
            return (faces[0].liveness if faces else None) or Liveness()
        tracker, model = Tracker(), analyser.pipeline.model
        assert isinstance(model, EmbeddingModel)
        for frame in Clip(io.BytesIO(file.read()), limited=False).frames():
            tracker.see(analyser.observe(frame.photo, frame.number, frame.at), model.limits)
    except FacekeepError as error:
        raise InvalidInputError(f"{printable(file.path)}: {error}") from error
    longest = max(tracker.tracks, key=lambda track: track.count, default=None)
    return (
        pooling.pooled_liveness(longest.best, pooling.JUDGED) if longest else None
    ) or Liveness()
