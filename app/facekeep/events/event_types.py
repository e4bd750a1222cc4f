"""The types of event."""

from facekeep.matching.decision import Outcome, Reason

SEEN = {
    Outcome.NAMED: "person.seen",
    Outcome.UNKNOWN: "unknown.seen",
    Outcome.UNCLEAR: "unclear.seen",
}
NOT_LIVE = "not_live.seen"
OUTCOMES = {kind: outcome for outcome, kind in SEEN.items()} | {NOT_LIVE: Outcome.UNKNOWN}
CAMERA_OFFLINE, CAMERA_ONLINE = "camera.offline", "camera.online"
TEST = "webhook.test"


def of_visit(outcome: Outcome, reason: str | None) -> str:
    return NOT_LIVE if reason == Reason.NOT_LIVE else SEEN[outcome]
