"""The player, spawn points, NPCs and dialogue."""

from typing import Any

from gamemcp_bevy.engine.world.component import Component, Singleton
from gamemcp_bevy.engine.world.entity import Entity
from gamemcp_bevy.shared.tools.characters import CameraMode, CameraSpec, DialogueSpec, NpcSpec, PlayerSpec


class Player(Component, PlayerSpec):
    """Its entity is at the middle of its body, and faces -Z."""

    key = "player"


class SpawnPoint(Component):
    """Where the player comes back after a fall. One that is not the default is a checkpoint."""

    key = "spawn_point"

    is_default: bool = True


class PlayerCamera(Singleton, CameraSpec):
    key = "player_camera"

    mode: CameraMode = "third_person"


class Npc(Component, NpcSpec):
    """Its entity is at its feet, and faces +Z as glTF models do."""

    key = "npc"


class Dialogue(Component, DialogueSpec):
    key = "dialogue"

    def summary(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


def is_character(entity: Entity) -> bool:
    return Npc.key in entity.components or Player.key in entity.components
