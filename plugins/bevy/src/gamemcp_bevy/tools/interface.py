"""Text in the world and on the screen."""

from pydantic import Field

from gamemcp import Arguments
from gamemcp_bevy.specs.interface import HudSpec, LabelSpec, Notification, SignSpec, TooltipSpec
from gamemcp_bevy.tools._forward import forward
from gamemcp_bevy.tools.interactions import OnEntity
from gamemcp_bevy.values import Name, Vec3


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


TOOLS = [
    forward(
        "gen_add_sign",
        AddSign,
        "Add text that stands in the 3D world, as an entity: it shrinks with distance and walls hide it.",
        group="ui",
        keywords="billboard text title poster words signpost placard plaque notice board lettering writing "
        "inscription welcome directions shopfront storefront graffiti marquee banner caption instructions warning "
        "gravestone heading",
    ),
    forward(
        "gen_add_hud",
        AddHud,
        "Add a score, health bar, timer or text to a corner of the screen. Play keeps it up to date; at no health "
        "the player respawns. Remove it with gen_delete_entity.",
        group="ui",
        keywords="overlay counter display countdown interface ui gui hp hearts lives points scoreboard clock "
        "stopwatch meter gauge tally coins objective onscreen readout speedrun healthbar ammo widget",
    ),
    forward(
        "gen_add_label",
        AddLabel,
        "Float a name above an entity of the 3D world, replacing any it had. It keeps its size on the screen "
        "and follows the entity. Walls hide it during play.",
        group="ui",
        idempotent=True,
        keywords="nameplate tag caption text nametag overhead head title annotate identify marker callout moniker "
        "username boss npc character badge gamertag hovering",
    ),
    forward(
        "gen_add_tooltip",
        AddTooltip,
        "Show a hint while the player is near an entity or looks at it, replacing any it had.",
        group="ui",
        idempotent=True,
        keywords="hint prompt help hover text press interact mouseover tip popup instruction tutorial approach "
        "proximity examine description flavor contextual clue explain gaze crosshair close",
    ),
    forward(
        "gen_add_notification",
        AddNotification,
        "Show a passing message now, in the window and the next screenshot. It is not saved with the world: for one "
        "during play, use a show_text trigger.",
        group="ui",
        keywords="toast banner achievement message popup alert announce flash notify temporary brief snackbar "
        "congratulations unlocked warning notice splash fade onscreen broadcast heads victory",
    ),
]
