"""Triggers, teleporters, collectibles, doors and links."""

from typing import Annotated

from pydantic import Field

from gamemcp import Arguments
from gamemcp_bevy.specs.base import Text
from gamemcp_bevy.specs.interactions import CollectibleSpec, DoorSpec, Link, TeleporterSpec, Trigger
from gamemcp_bevy.tools._forward import forward
from gamemcp_bevy.values import Name, Vec3

Replace = Annotated[bool, Field(description="Drop those that the entity has already.")]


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


TOOLS = [
    forward(
        "gen_add_trigger",
        AddTrigger,
        "Make an entity of the 3D world do something during play when the player comes near, clicks, enters, leaves "
        "or touches it, or on a timer. An entity can have several, and they work even while it is hidden. "
        "enable shows a hidden target; disable hides it and switches it off.",
        group="interaction",
        keywords="event button switch trap zone pressure plate gameplay logic proximity approach tripwire damage "
        "hurt lava spikes heal kill killzone interact press lever activate reveal secret ambush jumpscare volume "
        "win finish cutscene",
    ),
    forward(
        "gen_add_teleporter",
        AddTeleporter,
        "Add a glowing portal to the 3D world that sends the player who steps in to a destination.",
        group="interaction",
        keywords="portal warp travel tp wormhole gateway stargate rift pad beam transport shortcut blink waypoint "
        "instantly fast zap exit hub",
    ),
    forward(
        "gen_add_collectible",
        AddCollectible,
        "Let the player pick up an entity by touching it. Its value goes to the score, and its name into the "
        "inventory, where doors and triggers look for keys.",
        group="interaction",
        idempotent=True,
        keywords="coin key item pickup loot inventory score gem star treasure gold ring orb powerup potion token "
        "grab gather points reward keycard ammo crystal medkit scavenger hunt",
    ),
    forward(
        "gen_add_door",
        AddDoor,
        "Make an entity a door that swings open during play, optionally only for a player who holds a key.",
        group="interaction",
        idempotent=True,
        keywords="gate lock unlock open hinge doorway entrance exit hatch trapdoor portcullis keycard shut close "
        "automatic entry vault cell jail lid barrier passage gateway",
    ),
    forward(
        "gen_link_entities",
        LinkEntities,
        "Make an event of one entity do something to another during play, if a condition holds: a lever that opens "
        "a gate, a puzzle, a chain reaction. Links open doors whatever their lock.",
        group="interaction",
        keywords="wire connect signal puzzle logic condition switch button plate activate hook cause consequence "
        "combination sequence mechanism circuit relay output input unlock drawbridge trigger controls pulled "
        "pressed bind",
    ),
]
