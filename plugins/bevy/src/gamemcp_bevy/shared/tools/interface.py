"""Text in the world and on the screen."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gamemcp_bevy.shared.tools import Arguments, EngineTool
from gamemcp_bevy.shared.tools.interactions import OnEntity
from gamemcp_bevy.shared.values import Coordinate, HexColor, Name, Value, Vec3
from gamemcp_bevy.shared.values.play import OR_A_NUMBER, Reach, SoundName, Text

FontSize = Annotated[float, Field(ge=4, le=200)]
Duration = Annotated[float, Field(gt=0, le=86_400)]


class SignSpec(Value):
    text: Text
    font_size: float = Field(24, ge=1, le=2_000, description="At 24, a line is about 0.4 m high.")
    color: HexColor = "#ffffff"
    background_color: HexColor | None = Field(None, description="#rrggbb or #rrggbbaa.")
    billboard: bool = Field(True, description="Whether it turns to face the camera.")
    max_width: Reach | None = Field(None, description="Metres at which lines wrap.")


class HudSpec(Value):
    element_type: Literal["score", "health", "text", "timer"]
    position: Literal["top-left", "top-right", "bottom-left", "bottom-right", "center-top", "center-bottom"] = (
        "top-left"
    )
    label: Name | None = None
    initial_value: Annotated[str, Field(max_length=500), OR_A_NUMBER] | None = Field(
        None,
        description="0, or 100 for health. A timer counts up from 0, and down from any other seconds or M:SS.",
    )
    font_size: FontSize = Field(18, description="Pixels.")
    color: HexColor = "#ffffff"
    category: Name | None = Field(None, description="For score: the one category to show, not the sum of all.")

    @model_validator(mode="after")
    def _starts_at_a_number(self) -> Self:
        forms = {"score": r"-?[0-9]{1,9}", "health": r"[0-9]{1,9}", "timer": r"[0-9]{1,6}(:[0-5][0-9])?"}
        if not re.fullmatch(forms.get(self.element_type, r"(?s).*"), (self.initial_value or "0").strip()):
            raise ValueError(f"the initial_value of a {self.element_type} is a whole number")
        return self

    @property
    def start(self) -> int:
        """The first value of a score, a health or a timer."""
        if not self.initial_value:
            return 100 if self.element_type == "health" else 0
        minutes, _, seconds = self.initial_value.rpartition(":")
        return int(minutes or 0) * 60 + int(seconds)


class LabelSpec(Value):
    text: Text
    color: HexColor = "#ffffff"
    background_color: HexColor = "#00000088"
    offset_y: Coordinate = Field(0.5, description="Metres above the entity's top.")
    font_size: FontSize = Field(16, description="Pixels.")
    visible_distance: Reach = Field(15, description="Metres from the camera.")


class TooltipSpec(Value):
    text: Text
    trigger: Literal["proximity", "look_at"] = "proximity"
    range: Reach = Field(3, description="Metres from the player or, outside play, from the camera.")
    style: Literal["floating", "screen_center", "screen_bottom"] = "floating"
    color: HexColor = "#ffffff"
    duration: Duration | None = Field(None, description="Seconds after which it goes, until the player comes back.")


class Notification(Value):
    text: Text
    style: Literal["toast", "banner", "achievement"] = "toast"
    position: Literal["top", "center", "bottom"] = "top"
    duration: Duration = Field(3, description="Seconds, from when it is first drawn.")
    color: HexColor = "#ffffff"
    icon: Literal["none", "star", "coin", "key", "heart", "warning"] = "none"
    sound: SoundName | None = None


class AddSign(SignSpec, Arguments):
    position: Vec3 = Field(description="Of its middle.")
    rotation: Vec3 | None = Field(None, description="Degrees, if it is not a billboard. At 0 it faces +Z and -Z.")
    name: Name | None = Field(None, description="Left out, Sign_ and the start of its text.")


class AddHud(HudSpec, Arguments):
    id: Name | None = Field(None, description="Its entity's name. That of an existing element replaces it.")


class AddLabel(LabelSpec, OnEntity):
    pass


class AddTooltip(TooltipSpec, OnEntity):
    pass


class AddNotification(Notification, Arguments):
    pass


ADD_SIGN = EngineTool(
    "gen_add_sign",
    AddSign,
    "Add text that stands in the 3D world, as an entity: it shrinks with distance and walls hide it.",
    group="ui",
    keywords="billboard text title poster words signpost placard plaque notice board lettering writing "
    "inscription welcome directions shopfront storefront graffiti marquee banner caption instructions warning "
    "gravestone heading",
)

ADD_HUD = EngineTool(
    "gen_add_hud",
    AddHud,
    "Add a score, health bar, timer or text to a corner of the screen. Play keeps it up to date; at no health "
    "the player respawns. Remove it with gen_delete_entity.",
    group="ui",
    keywords="overlay counter display countdown interface ui gui hp hearts lives points scoreboard clock "
    "stopwatch meter gauge tally coins objective onscreen readout speedrun healthbar ammo widget",
)

ADD_LABEL = EngineTool(
    "gen_add_label",
    AddLabel,
    "Float a name above an entity of the 3D world, replacing any it had. It keeps its size on the screen "
    "and follows the entity. Walls hide it during play.",
    group="ui",
    idempotent=True,
    keywords="nameplate tag caption text nametag overhead head title annotate identify marker callout moniker "
    "username boss npc character badge gamertag hovering",
)

ADD_TOOLTIP = EngineTool(
    "gen_add_tooltip",
    AddTooltip,
    "Show a hint while the player is near an entity or looks at it, replacing any it had.",
    group="ui",
    idempotent=True,
    keywords="hint prompt help hover text press interact mouseover tip popup instruction tutorial approach "
    "proximity examine description flavor contextual clue explain gaze crosshair close",
)

ADD_NOTIFICATION = EngineTool(
    "gen_add_notification",
    AddNotification,
    "Show a passing message now, in the window and the next screenshot. It is not saved with the world: for one "
    "during play, use a show_text trigger.",
    group="ui",
    keywords="toast banner achievement message popup alert announce flash notify temporary brief snackbar "
    "congratulations unlocked warning notice splash fade onscreen broadcast heads victory",
)
