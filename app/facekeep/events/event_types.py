"""The types of event."""

from facekeep.matching.decision import Outcome

SEEN = {
    Outcome.NAMED: "person.seen",
    Outcome.UNKNOWN: "unknown.seen",
    Outcome.UNCLEAR: "unclear.seen",
}
OUTCOMES = {kind: outcome for outcome, kind in SEEN.items()}
CAMERA_OFFLINE, CAMERA_ONLINE = "camera.offline", "camera.online"
TEST = "webhook.test"
