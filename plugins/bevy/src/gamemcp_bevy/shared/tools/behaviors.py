"""Animating entities."""

from pydantic import Field

from gamemcp_bevy.shared.tools import Arguments, EngineTool
from gamemcp_bevy.shared.tools.inspection import Paged
from gamemcp_bevy.shared.values import Name
from gamemcp_bevy.shared.values.behaviors import Behavior


class AddBehavior(Arguments):
    entity: Name
    behavior: Behavior
    behavior_id: Name | None = Field(None, description="One that the entity already has is replaced.")


class RemoveBehavior(Arguments):
    entity: Name
    behavior_id: Name | None = Field(None, description="Left out, all of them.")


class ListBehaviors(Paged):
    entity: Name | None = None


class PauseBehaviors(Arguments):
    paused: bool


ADD_BEHAVIOR = EngineTool(
    "gen_add_behavior",
    AddBehavior,
    "Animate an entity of the 3D world: orbit, spin, bob, look_at, pulse, path_follow or bounce. Several combine, "
    "and children move along. Points are in metres, relative to its parent. Its stored transform does not change; "
    "to see a later moment, give gen_screenshot wait_frames (60 a second).",
    group="behaviors",
    keywords="animation motion rotate float hover move patrol planet windmill revolve twirl circle levitate "
    "sway wobble oscillate throb breathe elevator lift platform fan propeller carousel waypoints loop swing "
    "idle turntable moon track",
)

REMOVE_BEHAVIOR = EngineTool(
    "gen_remove_behavior",
    RemoveBehavior,
    "Stop one or all of an entity's behaviours in the 3D world. It returns to its stored transform.",
    group="behaviors",
    keywords="animation delete still spinning rotating orbiting bobbing bouncing pulsing wobbling static "
    "stationary motionless halt quit strip detach unanimate disable moving",
)

LIST_BEHAVIORS = EngineTool(
    "gen_list_behaviors",
    ListBehaviors,
    "List the behaviours of one entity or of the whole 3D world, with their ids and settings.",
    group="behaviors",
    read_only=True,
    keywords="animations moving spinning orbiting bobbing pulsing bouncing rotating motion active attached "
    "speed why drifting wobbling movers assigned",
)

PAUSE_BEHAVIORS = EngineTool(
    "gen_pause_behaviors",
    PauseBehaviors,
    "Freeze all behaviours and waves of the 3D world where they are, or let them carry on.",
    group="behaviors",
    idempotent=True,
    keywords="animation stop resume unpause unfreeze hold halt suspend still motion temporarily everything "
    "time continue standstill spinning moving toggle frozen",
)
