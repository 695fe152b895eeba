"""The player, its camera, NPCs and dialogue."""

from collections import Counter
from typing import Literal, Self

from pydantic import Field, model_validator

from gamemcp_bevy.shared.tools import DRAWING_TIMEOUT, Arguments, EngineTool
from gamemcp_bevy.shared.values import FieldOfView, Name, Value, Vec3
from gamemcp_bevy.shared.values.play import Reach, Seconds, Speed, Text

MAX_DIALOGUE_NODES = 1_000
MAX_PATROL_POINTS = 1_000
HUMANOID = "default_humanoid"

CameraMode = Literal["first_person", "third_person", "top_down", "fixed"]

_FACING = "Degrees. The player stays upright, so only the turn about Y counts; at 0 it faces -Z."


class PlayerSpec(Value):
    walk_speed: Speed = Field(5, description="Metres a second.")
    run_speed: Speed = 10
    jump_force: float = Field(8, ge=0, le=100, description="Take-off speed in m/s: 8 rises 3.3 m on earth, 5 1.3 m.")
    collision_radius: float = Field(0.3, ge=0.05, le=10)
    collision_height: float = Field(1.8, ge=0.1, le=50)

    @model_validator(mode="after")
    def _is_a_capsule(self) -> Self:
        if self.collision_height < 2 * self.collision_radius:
            raise ValueError("collision_height must be at least twice collision_radius")
        return self


class CameraSpec(Value):
    mode: CameraMode
    distance: Reach | None = Field(None, description="Metres from the player: 5, or 12 for top_down.")
    pitch: float | None = Field(
        None, ge=-90, le=89, description="Degrees, negative to look down: -20; top_down -60; first_person 0."
    )
    fov: FieldOfView = 60
    transition_duration: Seconds = Field(0.5, description="Seconds to glide there, if play is running.")
    fixed_position: Vec3 | None = Field(None, description="For fixed. Left out, it is the scene camera's.")
    fixed_look_at: Vec3 | None = Field(None, description="For fixed. Left out, the camera turns after the player.")

    @model_validator(mode="after")
    def _looks_somewhere(self) -> Self:
        if self.fixed_position is not None and self.fixed_position == self.fixed_look_at:
            raise ValueError("fixed_position and fixed_look_at must be different points")
        return self


class NpcSpec(Value):
    model: Text = Field(HUMANOID, description="default_humanoid, or a glTF file. Its idle, walk and run clips play.")
    behavior: Literal["idle", "patrol", "wander", "chase"] = "idle"
    patrol_points: tuple[Vec3, ...] = Field((), max_length=MAX_PATROL_POINTS, description="Walked in a loop.")
    patrol_speed: Speed = Field(3, description="Metres a second, also for wander and chase.")
    wander_radius: Reach = Field(5, description="Metres from its position.")
    chase_radius: Reach = Field(15, description="Metres within which it goes after the player. Then it walks home.")
    dialogue_id: Name | None = Field(
        None, description="Until it has a dialogue, it speaks that of the NPC with this name or this dialogue_id."
    )

    @model_validator(mode="after")
    def _has_a_route(self) -> Self:
        if self.behavior == "patrol" and not self.patrol_points:
            raise ValueError("the patrol behavior needs patrol_points")
        return self


class Choice(Value):
    text: Text
    next_node_id: str | None = Field(None, description="Left out, the choice ends the conversation.")


class DialogueNode(Value):
    id: Name
    text: Text
    speaker: Name | None = Field(None, description="Left out, the NPC's name.")
    choices: tuple[Choice, ...] = Field((), max_length=9, description="With none, this is a last line.")


class DialogueSpec(Value):
    start_node: Name
    nodes: tuple[DialogueNode, ...] = Field(min_length=1, max_length=MAX_DIALOGUE_NODES)
    trigger: Literal["click", "proximity"] = "click"
    trigger_radius: Reach = Field(3, description="Metres within which it starts, or can be clicked.")

    @model_validator(mode="after")
    def _leads_to_nodes(self) -> Self:
        ids = Counter(node.id for node in self.nodes)
        known = f"The nodes are {', '.join(list(ids)[:20])}"
        if (repeated := ids.most_common(1)[0])[1] > 1:
            raise ValueError(f"two nodes have the id {repeated[0]!r}")
        if self.start_node not in ids:
            raise ValueError(f"start_node {self.start_node!r} is not a node. {known}")
        for node in self.nodes:
            for choice in node.choices:
                if choice.next_node_id and choice.next_node_id not in ids:
                    raise ValueError(
                        f"a choice of {node.id!r} leads to {choice.next_node_id!r}, which is not a node. {known}; "
                        "leave next_node_id out to end the conversation"
                    )
        return self


class SpawnPlayer(PlayerSpec, Arguments):
    position: Vec3 = Field((0, 1, 0), description="Of its middle. A point in or under the ground is lifted onto it.")
    rotation: Vec3 = Field((0, 0, 0), description=_FACING)
    camera_mode: Literal["third_person", "first_person"] = "third_person"
    camera_distance: Reach = 5
    model: Text | None = Field(None, description="A glTF file, fitted to collision_height, or default_humanoid.")


class SetSpawnPoint(Arguments):
    position: Vec3
    rotation: Vec3 = Field((0, 0, 0), description=_FACING)
    name: Name | None = Field(None, description="That of an existing spawn point moves it.")
    is_default: bool = Field(True, description="If false it is a checkpoint, used once the player has touched it.")


class AddNpc(NpcSpec, Arguments):
    name: Name = Field(description="Unique. It is shown above its head.")
    position: Vec3 = Field(description="Of its feet.")
    height: Reach | None = Field(1.8, description="Metres that it is scaled to. null keeps a model's own size.")


class SetNpcDialogue(DialogueSpec, Arguments):
    npc_id: Name = Field(description="The name of an NPC, or of any other entity.")


class SetCameraMode(CameraSpec, Arguments):
    pass


SPAWN_PLAYER = EngineTool(
    "gen_spawn_player",
    SpawnPlayer,
    "Make the 3D world playable: add the entity Player, or replace it. It walks, runs, jumps, climbs 45 degree "
    "slopes and 0.4 m steps, and collides with all that is drawn. Then use gen_playtest or gen_play.",
    group="avatar",
    idempotent=True,
    keywords="character controller avatar hero wasd movement protagonist pawn guy dude myself explore "
    "walkable keyboard sprint speed faster higher platformer fps capsule roam stroll locomotion floaty",
)

SET_SPAWN_POINT = EngineTool(
    "gen_set_spawn_point",
    SetSpawnPoint,
    "Set where the player starts and comes back after a fall or death, or add a checkpoint. "
    "The default point also moves the Player there.",
    group="avatar",
    keywords="respawn checkpoint start location begin spawnpoint savepoint die dying revive reappear restart "
    "entrance initial origin flag bonfire midway progress appear facing playerstart",
)

ADD_NPC = EngineTool(
    "gen_add_npc",
    AddNpc,
    "Add a character to the 3D world that stands, patrols, wanders or chases the player round walls during play. "
    "Give it words with gen_set_npc_dialogue, or a bite with an area_stay trigger.",
    group="avatar",
    timeout=DRAWING_TIMEOUT,
    keywords="villager guard enemy person bot shopkeeper merchant vendor townsfolk citizen monster mob zombie "
    "creature sentry soldier companion wizard questgiver roam crowd pedestrian ai animal waypoints people",
)

SET_NPC_DIALOGUE = EngineTool(
    "gen_set_npc_dialogue",
    SetNpcDialogue,
    "Give an NPC a branching conversation, replacing any it had. To act on an answer, link its "
    "dialogue_node:ID event with gen_link_entities.",
    group="avatar",
    idempotent=True,
    keywords="talk speech dialog tree quest choices say speak chat greet lines reply response options ask "
    "question banter lore story shopkeeper merchant villager convo riddle bark hello",
)

SET_CAMERA_MODE = EngineTool(
    "gen_set_camera_mode",
    SetCameraMode,
    "Choose how the camera follows the player during play. Outside play, use gen_set_camera.",
    group="avatar",
    idempotent=True,
    keywords="first third person top down fixed fps view pov shoulder chase isometric overhead birdseye "
    "sidescroller behind eyes perspective tps 1st 3rd cam locked static cinematic rts trailing",
)
