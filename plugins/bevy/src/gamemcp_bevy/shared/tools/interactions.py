"""Triggers, teleporters, collectibles, doors and links."""

import re
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from gamemcp import did_you_mean
from gamemcp_bevy.shared.tools import Arguments, EngineTool
from gamemcp_bevy.shared.values import Name, PathText, Value, Vec3
from gamemcp_bevy.shared.values.conditions import parse_condition
from gamemcp_bevy.shared.values.play import Amount, Reach, Seconds, Size, SoundName, Text

DEFAULT_STATE = "is_active"
DOOR_STATE = "is_open"

Animation = Literal["bounce", "spin", "shake", "pulse", "open", "close"]

LINK_EVENTS = (
    "clicked", "proximity_entered", "proximity_exited", "area_entered", "area_exited", "collided", "triggered",
    "state_changed", "collected", "opened", "closed", "teleported", "enabled", "disabled", "destroyed",
    "dialogue_started", "dialogue_node", "dialogue_ended", "timer_expired", "checkpoint",
    "started", "died", "respawned", "won", "lost",
)  # fmt: skip
PLAYER_EVENTS = ("started", "died", "respawned", "won", "lost")
_EVENTS_WITH_DETAIL = ("state_changed", "dialogue_node")
_PLAIN_ACTIONS = ("enable", "disable", "destroy", "open", "close", "spawn", "teleport", "kill", "checkpoint", "restart")
_ACTIONS_WITH_DETAIL = (
    "toggle_state", "set_state", "clear_state", "play_animation", "play_sound", "show_text", "add_score",
    "damage", "win", "lose", "load_world",
)  # fmt: skip

Replace = Annotated[bool, Field(description="Drop those that the entity has already.")]


class Trigger(Value):
    trigger_type: Literal["proximity", "click", "area_enter", "area_exit", "area_stay", "collision", "timer"] = Field(
        description="proximity repeats while the player stays within radius. An area is the entity's is_trigger "
        "collider, else radius. collision is a touch by the player or a moving body. area_stay repeats while the "
        "player touches the entity or is in its is_trigger collider."
    )
    action: Literal[
        "animate", "teleport", "play_sound", "show_text", "toggle_state",
        "spawn", "destroy", "add_score", "enable", "disable",
        "damage", "kill", "checkpoint", "win", "lose", "restart", "load_world",
    ]  # fmt: skip
    radius: Reach = Field(3, description="Metres from the entity's position.")
    cooldown: Seconds = Field(1, description="Least seconds between firings. A timer uses interval instead.")
    interval: Annotated[float, Field(ge=0.01, le=86_400)] | None = Field(None, description="Seconds, for timer.")
    max_distance: Reach = Field(5, description="Metres from which the player can click.")
    once: bool = False
    destination: Vec3 | None = Field(None, description="Where teleport leads, spawn puts its copy or animate slides.")
    text: Text | None = Field(
        None,
        description="For show_text: a notice, or the new text of a target sign or HUD. For win and lose: the banner.",
    )
    amount: Amount = Field(1, description="For add_score; may be negative. For damage: the health lost, of 100.")
    duration: Seconds = Field(0, description="For damage: seconds over which it is dealt, as by poison.")
    world: PathText | None = Field(None, description="For load_world: the saved world in which play goes on.")
    state_key: Name | None = Field(None, description="For toggle_state: is_active, or on a door is_open.")
    category: Name = Field("points", description="For add_score. health hurts or heals.")
    requires_item: Name | None = Field(None, description="The name or category of a collectible the player must hold.")
    target_id: Name | None = Field(
        None, description="What the action works on or spawn copies. Left out: this entity; for teleport, the player."
    )
    sound: SoundName = Field("chime", description="For play_sound.")
    animation: Animation | None = Field(None, description="For animate: bounce, or on a door open.")

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        needs = {"timer": "interval", "teleport": "destination", "show_text": "text", "load_world": "world"}
        for kind in (self.trigger_type, self.action):
            if kind in needs and getattr(self, needs[kind]) is None:
                raise ValueError(f"{kind} needs {needs[kind]}")
        if self.action == "damage" and self.amount <= 0:
            raise ValueError("damage needs an amount above 0. To heal, use add_score with the category health")
        return self


class TeleporterSpec(Value):
    destination: Vec3
    size: Size = Field((2, 3, 2), description="Metres, centred on position.")
    effect: Literal["fade", "none", "particles"] = "fade"
    sound: SoundName | None = None


class CollectibleSpec(Value):
    value: Amount = Field(1, description="Added to the score. Use 0 for a key.")
    category: Name = Field("points", description="Of the score. health heals.")
    pickup_sound: SoundName | None = Field(None, description="A sound file, or a word such as coin or chime.")
    pickup_effect: Literal["sparkle", "none", "dissolve"] = "sparkle"
    respawn_time: Seconds | None = Field(None, description="Seconds until it is back. Left out, never.")


class DoorSpec(Value):
    trigger: Literal["proximity", "click", "link"] = Field(
        "proximity", description="link: only links and triggers move it."
    )
    open_angle: float = Field(90, ge=-180, le=180, description="Degrees, away from the player; negative, towards.")
    open_duration: Seconds = 1.5
    auto_close: bool = True
    auto_close_delay: Seconds = Field(3, description="Seconds after it is open and the player has left.")
    requires_key: Name | None = Field(None, description="The name or category of a collectible the player must hold.")
    hinge: Vec3 | None = Field(
        None, description="A point in its own space. Left out: its origin if that is near an edge, else its low edge."
    )


class Link(Value):
    source_event: Text = Field(
        description=f"{', '.join(LINK_EVENTS)}. Narrow two as state_changed:KEY and dialogue_node:ID. The last five "
        "are the player's."
    )
    target_id: Name
    target_action: Text = Field(
        description="toggle_state:KEY, set_state:KEY, clear_state:KEY, play_animation:NAME (bounce, spin, shake, "
        "pulse, open, close), play_sound:NAME, show_text:TEXT, add_score:N, enable, disable, destroy, open, close, "
        "spawn (a copy of the target), teleport (the player to the target), checkpoint (at the target), damage:N, "
        "damage:N:SECONDS, kill, win:TEXT, lose:TEXT, restart, load_world:NAME."
    )
    condition: Text | None = Field(
        None,
        description="Such as `source.is_active AND NOT lever2.is_active OR has:key OR score.coins >= 3`. "
        "Quote a name that has spaces.",
    )

    @field_validator("source_event")
    @classmethod
    def _is_an_event(cls, text: str) -> str:
        return _normalised(text, LINK_EVENTS, _EVENTS_WITH_DETAIL)

    @field_validator("target_action")
    @classmethod
    def _is_an_action(cls, text: str) -> str:
        text = _normalised(text, _PLAIN_ACTIONS + _ACTIONS_WITH_DETAIL, _ACTIONS_WITH_DETAIL)
        action, _, detail = text.partition(":")
        if action == "play_animation" and detail not in ("", *get_args(Animation)):
            raise ValueError(f"the animations are {', '.join(get_args(Animation))}")
        if action == "add_score" and not re.fullmatch(r"([+-]?[0-9]{1,9}(:.+)?)?", detail):
            raise ValueError("write add_score:N or add_score:N:CATEGORY, with a whole number")
        if action == "damage" and not re.fullmatch(r"[1-9][0-9]{0,8}(:[0-9]{1,4}(\.[0-9]+)?)?", detail):
            raise ValueError("write damage:N or damage:N:SECONDS, with a whole number above 0")
        if action in ("show_text", "load_world") and not detail:
            raise ValueError("write show_text:TEXT" if action == "show_text" else "write load_world:NAME")
        return text

    @field_validator("condition")
    @classmethod
    def _is_a_condition(cls, text: str | None) -> str | None:
        if text is not None:
            parse_condition(text)
        return text

    def names(self) -> list[str]:
        """The entities that it cannot do without."""
        return [self.target_id, *(parse_condition(self.condition).entities() if self.condition else ())]


def _normalised(text: str, known: tuple[str, ...], with_detail: tuple[str, ...]) -> str:
    kind, _, detail = (part.strip() for part in text.partition(":"))
    kind = kind.lower()
    if kind not in known:
        raise ValueError(f"{kind!r} is not known.{did_you_mean(kind, known)} Use one of {', '.join(known)}")
    if detail and kind not in with_detail:
        raise ValueError(f"{kind} takes nothing after a colon")
    return f"{kind}:{detail}" if detail else kind


class OnEntity(Arguments):
    entity_id: Name = Field(description="The name of an existing entity.")


class AddTrigger(Trigger, OnEntity):
    replace: Replace = False


class AddTeleporter(TeleporterSpec, Arguments):
    position: Vec3 = Field(description="Of its middle.")
    label: Text | None = Field(None, description="Shown above it.")
    name: Name | None = Field(None, description="Left out, its label or Teleporter.")


class AddCollectible(CollectibleSpec, OnEntity):
    pass


class AddDoor(DoorSpec, OnEntity):
    pass


class LinkEntities(Link, Arguments):
    source_id: Name
    replace: Replace = False


ADD_TRIGGER = EngineTool(
    "gen_add_trigger",
    AddTrigger,
    "Make an entity of the 3D world do something during play when the player comes near, clicks, enters, leaves "
    "or touches it, or on a timer: also win, lose, hurt or go to the next world. An entity can have several, "
    "and they work even while it is hidden. enable shows a hidden target; disable hides it and switches it off.",
    group="interaction",
    keywords="event button switch trap zone pressure plate gameplay logic proximity approach tripwire damage "
    "hurt lava spikes heal kill killzone interact press lever activate reveal secret ambush jumpscare volume "
    "win finish cutscene lose gameover death poison checkpoint nextlevel",
)

ADD_TELEPORTER = EngineTool(
    "gen_add_teleporter",
    AddTeleporter,
    "Add a glowing portal to the 3D world that sends the player who steps in to a destination.",
    group="interaction",
    keywords="portal warp travel tp wormhole gateway stargate rift pad beam transport shortcut blink waypoint "
    "instantly fast zap exit hub",
)

ADD_COLLECTIBLE = EngineTool(
    "gen_add_collectible",
    AddCollectible,
    "Let the player pick up an entity by touching it. Its value goes to the score, and its name into the "
    "inventory, where doors and triggers look for keys.",
    group="interaction",
    idempotent=True,
    keywords="coin key item pickup loot inventory score gem star treasure gold ring orb powerup potion token "
    "grab gather points reward keycard ammo crystal medkit scavenger hunt",
)

ADD_DOOR = EngineTool(
    "gen_add_door",
    AddDoor,
    "Make an entity a door that swings open during play, optionally only for a player who holds a key.",
    group="interaction",
    idempotent=True,
    keywords="gate lock unlock open hinge doorway entrance exit hatch trapdoor portcullis keycard shut close "
    "automatic entry vault cell jail lid barrier passage gateway",
)

LINK_ENTITIES = EngineTool(
    "gen_link_entities",
    LinkEntities,
    "Make an event of one entity do something to another during play, if a condition holds: a lever that opens "
    "a gate, a puzzle, a chain reaction. Links open doors whatever their lock.",
    group="interaction",
    keywords="wire connect signal puzzle logic condition switch button plate activate hook cause consequence "
    "combination sequence mechanism circuit relay output input unlock drawbridge trigger controls pulled "
    "pressed bind",
)
