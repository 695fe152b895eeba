"""The script of a playtest."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from gamemcp_bevy.specs.base import OR_A_NUMBER
from gamemcp_bevy.values import Coordinate, Name, Value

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


class Step(Value):
    action: Literal["walk_to", "hold", "jump", "turn", "click", "choose", "wait", "screenshot"] = Field(
        description="walk_to finds a way to an entity or position. jump leaps, towards one if given, and lands. turn "
        "faces one. click needs the entity in reach and in sight. choose answers in a dialogue."
    )
    entity: Name | None = None
    position: Annotated[tuple[Coordinate, ...], Field(min_length=2, max_length=3)] | None = Field(
        None, description="[x,y,z], or [x,z] for the ground there."
    )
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
