"""What happens before a staged camera. Places are in face sizes, and times in seconds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from facekeep.evaluation.actors import Pose

# A relative is the child of the scene's parent, and is enrolled too; an unenrolled one is not.
Role = Literal["member", "stranger", "known stranger", "parent", "relative", "unenrolled relative"]
LEFT, MIDDLE, RIGHT = 1.0, 4.0, 7.0
LENGTHS = (1, 2, 5, 20, 60, 300)


@dataclass(frozen=True)
class Part:
    """One person's appearance. They walk for up to three seconds, and then stand and sway."""

    role: Role
    start: float
    seconds: float
    poses: tuple[Pose, ...] = ("frontal",)  # each for an equal share of the time
    path: tuple[float, float] = (LEFT, MIDDLE)
    who: int = 0  # parts with the same role and number are one person
    kind: Literal["visitor", "picture", "screen"] = "visitor"


@dataclass(frozen=True)
class Scene:
    name: str
    parts: tuple[Part, ...]
    weight: float = 1  # how often it is played, beside the others


def _alone(role: Role) -> Iterator[Scene]:
    for seconds in LENGTHS:
        yield Scene(f"a {role} for {seconds} s", (Part(role, 1, seconds),), min(1, 10 / seconds))
    for name, poses in _POSES.items():
        yield Scene(f"a {role} {name}", (Part(role, 1, 4, poses),))
    yield Scene(f"a {role} who comes back", (Part(role, 1, 2), Part(role, 13, 2)))


_POSES: dict[str, tuple[Pose, ...]] = {
    "in profile": ("profile",),
    "who turns to the camera": ("profile", "frontal"),
    "who turns away": ("frontal", "profile"),
    "in a mask": ("masked",),
    "who comes into focus": ("blurred", "frontal"),
}
_TWO: dict[str, Callable[[Role, Role], tuple[Part, Part]]] = {
    "crosses": lambda one, other: (
        Part(one, 1, 3, path=(LEFT, RIGHT)),
        Part(other, 1, 3, path=(RIGHT, LEFT), who=1),
    ),
    "is tailgated by": lambda one, other: (
        Part(one, 1, 2, path=(LEFT, RIGHT)),
        Part(other, 1.75, 2, path=(LEFT, RIGHT), who=1),
    ),
    "gives way at once to": lambda one, other: (
        Part(one, 1, 2),
        Part(other, 3.25, 2, path=(MIDDLE, RIGHT), who=1),
    ),
    "comes 25 s before": lambda one, other: (Part(one, 1, 2), Part(other, 28, 2, who=1)),
}
_PAIRS: tuple[tuple[Role, Role], ...] = (
    ("member", "member"),
    ("member", "stranger"),
    ("stranger", "stranger"),
    ("stranger", "known stranger"),
    ("parent", "relative"),
    ("parent", "unenrolled relative"),
    ("unenrolled relative", "parent"),
)
_TELEVISION = tuple(
    Part("stranger", 2 * n, 1.75, path=(RIGHT + n % 3 / 2,) * 2, who=n, kind="screen")
    for n in range(40)
)
_QUEUE = tuple(Part("stranger", 1 + 3 * n, 2, path=(MIDDLE, MIDDLE), who=n) for n in range(7))

SCENES = (
    *_alone("member"),
    *_alone("stranger"),
    *(
        Scene(f"a {one} {how} a {other}".replace("a unen", "an unen"), parts(one, other), 0.5)
        for one, other in _PAIRS
        for how, parts in _TWO.items()
    ),
    Scene(
        "a blurred stranger, then a member",
        (Part("stranger", 1, 2, ("blurred",)), Part("member", 8, 2)),
    ),
    Scene(
        "a blurred parent, then their blurred child",
        (Part("parent", 1, 2, ("blurred",)), Part("relative", 4, 2, ("blurred",), (MIDDLE, RIGHT))),
        0.5,
    ),
    Scene("a queue at one spot", _QUEUE, 0.2),
    Scene(
        "a member beside their portrait",
        (Part("member", 0, 25, path=(RIGHT, RIGHT), kind="picture"), Part("member", 18, 4)),
        0.5,
    ),
    Scene("a member beside a television", (*_TELEVISION, Part("member", 50, 4)), 0.1),
)
