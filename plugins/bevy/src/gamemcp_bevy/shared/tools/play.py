"""Playing the world, in the window or by a script."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from gamemcp_bevy.shared.requirements import can_play
from gamemcp_bevy.shared.tools import DRAWING_TIMEOUT, Arguments, EngineTool
from gamemcp_bevy.shared.tools.pictures import PictureSide
from gamemcp_bevy.shared.values import Length, MapOrSpacePoint, Name, Seed
from gamemcp_bevy.shared.values.conditions import parse_condition
from gamemcp_bevy.shared.values.play import OR_A_NUMBER, Text

MAX_STEPS = 500
MAX_SECONDS = 3_600
"""Of play, in one playtest."""
MAX_SCREENSHOTS = 8
MAX_ATTEMPTS = 300
"""Things that the search for a win tries to collect, press or enter. Then it gives up."""

_KEYS = {
    **{letter: f"Key{letter.upper()}" for letter in "wasdev"},
    **{arrow: f"Arrow{arrow.capitalize()}" for arrow in ("up", "down", "left", "right")},
    **{digit: f"Digit{digit}" for digit in "123456789"},
    **dict.fromkeys(("shift", "shiftleft", "shiftright"), "ShiftLeft"),
    "space": "Space",
}
_TAKES = {
    "walk_to": {"entity", "position", "run", "seconds", "over_doors"},
    "hold": {"keys", "seconds"},
    "jump": {"entity", "position", "run", "seconds"},
    "turn": {"entity", "position"},
    "click": {"entity"},
    "choose": {"choice"},
    "wait": {"seconds"},
    "wait_until": {"condition", "entity", "position", "within", "seconds"},
    "screenshot": {"camera_angle"},
}
_NEEDS = {"hold": ("keys", "seconds"), "click": ("entity",), "choose": ("choice",), "wait": ("seconds",)}


def _key_code(key: str) -> str:
    name = re.sub("^(key|arrow|digit)", "", key.strip().lower())
    if name not in _KEYS:
        raise ValueError(f"{key!r} does nothing in play; use W, A, S, D, Shift, Space, E, V, Left, Right or 1 to 9")
    return _KEYS[name]


def _checked(condition: str) -> str:
    parse_condition(condition)
    return condition


Conditional = Annotated[str, Field(max_length=2_000), AfterValidator(_checked)]


class Step(Arguments):
    action: Literal["walk_to", "hold", "jump", "turn", "click", "choose", "wait", "wait_until", "screenshot"] = Field(
        description="walk_to plans a way to an entity or position, with jumps, lifts and portals. jump is one leap. "
        "click needs it in reach. wait_until takes a condition, or an entity to come near a position or the player."
    )
    entity: Name | None = None
    position: MapOrSpacePoint | None = Field(None, description="[x,y,z], or [x,z] for the ground there.")
    keys: (
        Annotated[tuple[Annotated[str, AfterValidator(_key_code)], ...], Field(min_length=1, max_length=10)] | None
    ) = Field(None, description="For hold: W, A, S, D, Shift, Space, E, V, Left, Right, 1 to 9.")
    seconds: Annotated[float, Field(gt=0, le=MAX_SECONDS)] | None = Field(
        None, description="How long to hold or wait. Otherwise, the most to spend."
    )
    run: bool | None = None
    over_doors: bool | None = Field(None, description="walk_to may jump over shut doors.")
    condition: Conditional | None = Field(None, description="Such as gate.is_open, has:key or score >= 3.")
    within: Length | None = Field(None, description="Metres, for wait_until.")
    choice: Annotated[str, Field(min_length=1), OR_A_NUMBER] | None = Field(
        None, description="For choose: its number from 1, or part of its text."
    )
    camera_angle: Literal["current", "top_down", "isometric", "front"] | None = Field(
        None, description="For screenshot."
    )

    @model_validator(mode="after")
    def _fits_its_action(self) -> Self:
        given = {name for name, value in self if value is not None} - {"action"}
        if extra := given - _TAKES[self.action]:
            raise ValueError(f"{self.action} takes {', '.join(sorted(_TAKES[self.action]))}, and not {min(extra)}")
        if missing := set(_NEEDS.get(self.action, ())) - given:
            raise ValueError(f"{self.action} needs {min(missing)}")
        if self.action == "wait_until":
            if bool(self.condition) == bool(self.entity) or (self.condition and given & {"position", "within"}):
                raise ValueError("wait_until takes a condition, or else an entity and perhaps position and within")
            return self
        places = len(given & {"entity", "position"})
        if places > 1 or (places == 0 and self.action in ("walk_to", "turn")):
            raise ValueError(f"{self.action} takes either an entity or a position")
        return self


class Play(Arguments):
    action: Literal["start", "pause", "reset", "status"] = Field(
        "start", description="start also resumes. reset ends play and shows the world as it was built."
    )
    seed: Seed = Field(0, description="For wandering NPCs.")


class Playtest(Arguments):
    steps: list[Step] = Field(default_factory=list, max_length=MAX_STEPS)
    goal: Text | None = Field(
        None, description='"win", an entity to reach, or a condition. After any steps, it finds the way by itself.'
    )
    seed: Seed = Field(0, description="For wandering NPCs.")
    keep_going: bool = Field(False, description="Run the later steps after one fails.")
    watch: list[Name] = Field(
        default_factory=list, max_length=20, description="Entities whose pose and velocity to report after each step."
    )
    screenshot_at_end: bool = Field(False, description="Also when a step has failed, to see where.")
    width: PictureSide = 640
    height: PictureSide = 400

    @model_validator(mode="after")
    def _is_short_enough(self) -> Self:
        if not (self.steps or self.goal):
            raise ValueError('give steps, or a goal such as "win"')
        seconds = sum(step.seconds or 0 for step in self.steps if step.action in ("hold", "wait"))
        if seconds > MAX_SECONDS:
            raise ValueError(f"the script holds and waits for {seconds:,.0f} s, and the limit is {MAX_SECONDS:,} s")
        if (
            count := self.screenshot_at_end + sum(step.action == "screenshot" for step in self.steps)
        ) > MAX_SCREENSHOTS:
            raise ValueError(f"the script takes {count} screenshots, and the limit is {MAX_SCREENSHOTS}")
        return self


PLAYTEST = EngineTool(
    "gen_playtest",
    Playtest,
    "Play the 3D world yourself, with no window and faster than real time, to check that it can be won or how its "
    'physics behave. With goal "win" it returns a winning script, or the first thing that cannot be reached and why. '
    'Or give steps: [{"action":"walk_to","entity":"lever"},{"action":"click","entity":"lever"}]. The result has the '
    "outcome, failures, events and score. It changes nothing, and is the same each time.",
    group="play",
    available=can_play,
    read_only=True,
    verdict=["completed", "outcome"],
    timeout=3 * DRAWING_TIMEOUT,
    keywords="test level simulate bot automate verify winnable walk physics beatable completable finishable "
    "solvable playthrough walkthrough runthrough qa headless autoplay attempt jump gap parkour puzzle "
    "softlock impossible speedrun beat dry",
)

PLAY = EngineTool(
    "gen_play",
    Play,
    "Start, pause or reset play in the Bevy window, for a person to try the world, or read its score and latest "
    "events. Edits show at once, and nothing that happens in play is saved. To play it yourself, use gen_playtest.",
    group="play",
    available=can_play,
    timeout=DRAWING_TIMEOUT,
    keywords="run game simulate stop restart resume controls myself interactive hands keyboard mouse wasd "
    "explore roam hop live realtime manual playmode unpause enter exit demo human spin around",
)
