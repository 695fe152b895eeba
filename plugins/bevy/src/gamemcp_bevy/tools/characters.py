"""The player, its camera, NPCs and dialogue."""

from typing import Literal

from pydantic import Field

from gamemcp import Arguments
from gamemcp_bevy.specs.base import Reach
from gamemcp_bevy.specs.characters import CameraSpec, DialogueSpec, NpcSpec, PlayerSpec
from gamemcp_bevy.tools._forward import DRAWING_TIMEOUT, forward
from gamemcp_bevy.values import Name, Vec3

_FACING = "Degrees. The player stays upright, so only the turn about Y counts; at 0 it faces -Z."


class SpawnPlayer(PlayerSpec, Arguments):
    position: Vec3 = Field((0, 1, 0), description="Of its middle. A point in or under the ground is lifted onto it.")
    rotation: Vec3 = Field((0, 0, 0), description=_FACING)
    camera_mode: Literal["third_person", "first_person"] = "third_person"
    camera_distance: Reach = 5


class SetSpawnPoint(Arguments):
    position: Vec3
    rotation: Vec3 = Field((0, 0, 0), description=_FACING)
    name: Name | None = Field(None, description="That of an existing spawn point moves it.")
    is_default: bool = Field(True, description="If false it is a checkpoint, used once the player has touched it.")


class AddNpc(NpcSpec, Arguments):
    name: Name = Field(description="Unique. It is shown above its head.")
    position: Vec3 = Field(description="Of its feet.")


class SetNpcDialogue(DialogueSpec, Arguments):
    npc_id: Name = Field(description="The name of an NPC, or of any other entity.")


class SetCameraMode(CameraSpec, Arguments):
    pass


TOOLS = [
    forward(
        "gen_spawn_player",
        SpawnPlayer,
        "Make the 3D world playable: add the entity Player, or replace it. It walks, runs, jumps, climbs 45 degree "
        "slopes and 0.4 m steps, and collides with all that is drawn. Then use gen_playtest or gen_play.",
        group="avatar",
        idempotent=True,
        keywords="character controller avatar hero wasd movement protagonist pawn guy dude myself explore "
        "walkable keyboard sprint speed faster higher platformer fps capsule roam stroll locomotion floaty",
    ),
    forward(
        "gen_set_spawn_point",
        SetSpawnPoint,
        "Set where the player starts and comes back after a fall or death, or add a checkpoint. "
        "The default point also moves the Player there.",
        group="avatar",
        keywords="respawn checkpoint start location begin spawnpoint savepoint die dying revive reappear restart "
        "entrance initial origin flag bonfire midway progress appear facing playerstart",
    ),
    forward(
        "gen_add_npc",
        AddNpc,
        "Add a character to the 3D world that stands, patrols or wanders during play. It walks in straight lines, "
        "and turns back at walls and drops. Give it words with gen_set_npc_dialogue.",
        group="avatar",
        timeout=DRAWING_TIMEOUT,
        keywords="villager guard enemy person bot shopkeeper merchant vendor townsfolk citizen monster mob zombie "
        "creature sentry soldier companion wizard questgiver roam crowd pedestrian ai animal waypoints people",
    ),
    forward(
        "gen_set_npc_dialogue",
        SetNpcDialogue,
        "Give an NPC a branching conversation, replacing any it had. To act on an answer, link its "
        "dialogue_node:ID event with gen_link_entities.",
        group="avatar",
        idempotent=True,
        keywords="talk speech dialog tree quest choices say speak chat greet lines reply response options ask "
        "question banter lore story shopkeeper merchant villager convo riddle bark hello",
    ),
    forward(
        "gen_set_camera_mode",
        SetCameraMode,
        "Choose how the camera follows the player during play. Outside play, use gen_set_camera.",
        group="avatar",
        idempotent=True,
        keywords="first third person top down fixed fps view pov shoulder chase isometric overhead birdseye "
        "sidescroller behind eyes perspective tps 1st 3rd cam locked static cinematic rts trailing",
    ),
]
