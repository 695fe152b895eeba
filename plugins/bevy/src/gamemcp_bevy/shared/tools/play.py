"""Playing the world, in the window or by a script."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from gamemcp_bevy.shared.requirements import can_play
from gamemcp_bevy.shared.tools import DRAWING_TIMEOUT, Arguments, EngineTool
from gamemcp_bevy.shared.tools.pictures import PictureSide
from gamemcp_bevy.shared.values import MapOrSpacePoint, Name, Seed
from gamemcp_bevy.shared.values.play import OR_A_NUMBER

MAX_STEPS = 500
MAX_SECONDS = 3_600
"""Of play, in one playtest."""
MAX_SCREENSHOTS = 8

_KEYS = {
    **{letter: f"Key{letter.upper()}" for letter in "wasdev"},
    **{arrow: f"Arrow{arrow.capitalize()}" for arrow in ("up", "down", "left", "right")},
    **{digit: f"Digit{digit}" for digit in "123456789"},
    **dict.fromkeys(("shift", "shiftleft", "shiftright"), "ShiftLeft"),
    "space": "Space",
}
_TAKES = {
    "walk_to": {"entity", "position", "run", "seconds"},
    "hold": {"keys", "seconds"},
    "jump": {"entity", "position", "run", "seconds"},
    "turn": {"entity", "position"},
    "click": {"entity"},
    "choose": {"choice"},
    "wait": {"seconds"},
    "screenshot": {"camera_angle"},
}
_NEEDS = {"hold": ("keys", "seconds"), "click": ("entity",), "choose": ("choice",), "wait": ("seconds",)}


def _key_code(key: str) -> str:
    name = re.sub("^(key|arrow|digit)", "", key.strip().lower())
    if name not in _KEYS:
        raise ValueError(f"{key!r} does nothing in play; use W, A, S, D, Shift, Space, E, V, Left, Right or 1 to 9")
    return _KEYS[name]


class Step(Arguments):
    action: Literal["walk_to", "hold", "jump", "turn", "click", "choose", "wait", "screenshot"] = Field(
        description="walk_to finds a way to an entity or position. jump leaps, towards one if given, and lands. turn "
        "faces one. click needs the entity in reach and in sight. choose answers in a dialogue."
    )
    entity: Name | None = None
    position: MapOrSpacePoint | None = Field(None, description="[x,y,z], or [x,z] for the ground there.")
    keys: (
        Annotated[tuple[Annotated[str, AfterValidator(_key_code)], ...], Field(min_length=1, max_length=10)] | None
    ) = Field(None, description="For hold: W, A, S, D, Shift, Space, E, V, Left, Right, 1 to 9.")
    seconds: Annotated[float, Field(gt=0, le=MAX_SECONDS)] | None = Field(
        None, description="How long to hold or wait. For walk_to and jump, the most to spend: 120 and 15."
    )
    run: bool | None = None
    choice: Annotated[str, Field(min_length=1), OR_A_NUMBER] | None = Field(
        None, description="For choose: its number from 1, or part of its text."
    )
    camera_angle: Literal["current", "top_down", "isometric", "front"] | None = Field(
        None, description="For screenshot. current is what the player sees; the others frame the whole world."
    )

    @model_validator(mode="after")
    def _fits_its_action(self) -> Self:
        given = {name for name, value in self if value is not None} - {"action"}
        if extra := given - _TAKES[self.action]:
            raise ValueError(f"{self.action} takes {', '.join(sorted(_TAKES[self.action]))}, and not {min(extra)}")
        if missing := set(_NEEDS.get(self.action, ())) - given:
            raise ValueError(f"{self.action} needs {min(missing)}")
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
    steps: list[Step] = Field(min_length=1, max_length=MAX_STEPS)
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
    "Play the 3D world yourself from a script, with no window and faster than real time, to check that a level can "
    "be won or how its physics behave. Returns whether each step worked, where the player got stuck or fell, the "
    "events, score, inventory and screenshots. It changes nothing, and the same script gives the same result. "
    'Steps look like [{"action":"walk_to","entity":"lever"},{"action":"click","entity":"lever"}].',
    group="play",
    available=can_play,
    read_only=True,
    verdict=["completed"],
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
