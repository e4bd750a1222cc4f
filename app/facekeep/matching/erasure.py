"""Whether a face that was kept as an unknown visitor's is that of someone who is being erased."""

from facekeep.matching.decision import Evidence, Policy, Rule, decide
from facekeep.matching.limits import Limits

# Laxer than a name: such a face has often just missed one, and keeping an erased person's face
# is worse than losing a stranger's. `facekeep evaluate --protocol verification` has both rates.
STRANGER_RATE = 0.1


def matches_erased(similarity: float, limits: Limits) -> bool:
    """`similarity` is to the person's template."""
    return decide(Evidence(similarity), Rule(Policy.FIXED, limits.floor_at(STRANGER_RATE))).named
