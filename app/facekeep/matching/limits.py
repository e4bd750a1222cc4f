"""Similarities that mean something only on one model's scale."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    look_alike: float  # from here, a new face may be refused as someone else's
    unlike_own: float  # below this to its person's template, a new face gets a warning
    close: float  # a match this close fails only where two people look the same
    suspect: float  # review looks at faces whose h reaches this
    duplicate: float  # between two people's templates; look-alikes seldom reach it
    mislabelled_gap: float  # how much more a face must resemble another person than its own
    fixed_threshold: float  # the `fixed` policy's, unless the caller gives one
