"""The player, NPCs and teleporters."""

import colorsys
import zlib

from gamemcp_bevy.engine.geometry.parts import Part, Surface, drawable
from gamemcp_bevy.engine.geometry.primitives import primitive
from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.world import Entity, Transform, World
from gamemcp_bevy.engine.world.components.characters import Npc, Player
from gamemcp_bevy.engine.world.components.interactions import Teleporter
from gamemcp_bevy.engine.world.components.models import Model
from gamemcp_bevy.shared.tools.characters import HUMANOID

_SKIN = (0.93, 0.74, 0.6)
_DARK = (0.16, 0.15, 0.2)
_HAIR = (0.3, 0.19, 0.11)
_PLAYER_SHIRT = (0.15, 0.42, 0.9)


@drawable(Player)
def player_parts(world: World, entity: Entity, player: Player) -> list[Part]:
    if entity.get(Model):
        return []
    width, height = player.collision_radius / 0.3, player.collision_height / 1.8
    return _figure(_PLAYER_SHIRT, (width, height, -width), -player.collision_height / 2)


@drawable(Npc)
def npc_parts(world: World, entity: Entity, npc: Npc) -> list[Part]:
    if npc.model != HUMANOID:
        return []
    hue = (0.75 + 0.7 * zlib.crc32(entity.name.encode()) / 2**32) % 1  # Any but the player's blue.
    return _figure(colorsys.hsv_to_rgb(hue, 0.7, 0.8), (1, 1, 1), 0)


@drawable(Teleporter)
def teleporter_parts(world: World, entity: Entity, teleporter: Teleporter) -> list[Part]:
    x, y, z = teleporter.size
    haze = Surface(color=(0.3, 0.75, 1.0, 0.3), unlit=True)
    glow = Surface(color=(0.3, 0.8, 1.0, 1.0), emissive=(0.5, 2.0, 3.5, 1.0))
    ring = primitive("Torus", major_radius=0.5, minor_radius=0.035)
    rings = [Transform(position=(0, side * (y / 2 - 0.035), 0), scale=(x, 2, z)) for side in (-1, 1)]
    return [
        Part(primitive("Cylinder"), haze, Transform(scale=(x, y, z)), solid=False, casts_shadow=False),
        *(Part(ring, glow, placed, solid=False, casts_shadow=False) for placed in rings),
    ]


def _figure(shirt: Triple, stretch: Triple, feet: float) -> list[Part]:
    """A person 1.8 m tall who faces +Z, then stretched."""
    pieces = [
        (primitive("Capsule", radius=0.2, half_length=0.19), shirt, (0.0, 1.06, 0.0)),
        (primitive("Sphere", radius=0.175), _SKIN, (0, 1.59, 0.01)),
        (primitive("Sphere", radius=0.175), _HAIR, (0, 1.625, -0.025)),
    ]
    for side in (-1, 1):
        pieces += [
            (primitive("Capsule", radius=0.09, half_length=0.33), _DARK, (0.1 * side, 0.42, 0)),
            (primitive("Capsule", radius=0.06, half_length=0.22), shirt, (0.25 * side, 1.08, 0)),
            (primitive("Sphere", radius=0.06), _SKIN, (0.25 * side, 0.78, 0)),
            (primitive("Sphere", radius=0.025), _DARK, (0.06 * side, 1.6, 0.165)),
        ]
    wide, tall, deep = stretch
    return [
        Part(
            mesh,
            Surface(color=(*color, 1.0), roughness=0.8),
            Transform(position=(x * wide, y * tall + feet, z * deep), scale=(wide, tall, abs(deep))),
            solid=False,
        )
        for mesh, color, (x, y, z) in pieces
    ]
