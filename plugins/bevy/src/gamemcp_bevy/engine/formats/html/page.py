"""Fills in page.html."""

import base64
import html
import json
import math
from dataclasses import asdict
from importlib.resources import files
from string import Template

import numpy as np

from gamemcp_bevy.engine.formats.gltf.container import Json
from gamemcp_bevy.engine.formats.gltf.writing import Export
from gamemcp_bevy.engine.geometry.behaviors import posed_entities
from gamemcp_bevy.engine.geometry.bounds import entity_bounds
from gamemcp_bevy.engine.geometry.cameras import current_camera
from gamemcp_bevy.engine.geometry.clips import resting_clips
from gamemcp_bevy.engine.geometry.lighting import CURVE_GAIN, CURVE_POWER, WHITE_LEVEL, Look, exposed_intensity, look_of
from gamemcp_bevy.engine.geometry.skylight import diffuse_faces, radiance
from gamemcp_bevy.engine.geometry.transforms import world_matrix
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.behaviors import Behaviors, BehaviorsPaused
from gamemcp_bevy.engine.world.components.interface import Label, Sign
from gamemcp_bevy.engine.world.components.models import Model
from gamemcp_bevy.engine.world.components.staging import Light
from gamemcp_bevy.shared.values.behaviors import followed_entity

THREE_VERSION = "0.188.0"
THREE_URL = f"https://cdn.jsdelivr.net/npm/three@{THREE_VERSION}"
# WebGL gives a shader few uniforms and fewer textures, and draws nothing once they run out.
MAX_LIGHTS = 32
MAX_SHADOWED_LIGHTS = 5
_PANORAMA = 128


def make_page(world: World, title: str) -> tuple[str, list[str]]:
    """The page, and what it leaves out. Pass `world.copy()` of a live world."""
    export = Export(world, with_lights=False, for_a_game=False)
    look = look_of(world)
    lights = _lights(world, export.nodes)
    data = {
        "camera": current_camera(world, 4 / 3).to_json(),
        "background": look.background,
        "surroundings": _surroundings(look),
        "curve": {"gain": CURVE_GAIN, "power": CURVE_POWER},
        "fog": look.fog and asdict(look.fog),
        "dome": look.dome and look.sun and asdict(look.dome) | {"sunlight": look.sun.direction},
        "lights": lights[:MAX_LIGHTS],
        "names": list(export.nodes),
        "moving": _moving(world, export.nodes),
        "playing": [
            {"animation": export.clips[entity.name][clip], "speed": playing.speed, "loop": playing.loop}
            for entity, _ in world.having(Model)
            if entity.name in export.clips and (playing := resting_clips(entity))
            for clip in playing.clips
            if clip in export.clips[entity.name]
        ],
        "paused": world.singleton(BehaviorsPaused) is not None,
        "signs": [
            {"node": export.nodes[entity.name], "text": sign.text, "billboard": sign.billboard}
            for entity, sign in world.having(Sign)
            if world.is_shown(entity)
        ],
        "labels": [
            {"node": export.nodes[entity.name], "top": _top(world, entity), **label.to_json()}
            for entity, label in world.having(Label)
            if world.is_shown(entity)
        ],
    }
    sources = files("gamemcp_bevy.engine.formats.html")
    page = Template((sources / "page.html").read_text("utf-8")).substitute(
        title=html.escape(title),
        three=THREE_URL,
        data=json.dumps(data).replace("<", "\\u003c"),  # So that no name can close the element that holds it.
        model=base64.b64encode(export.glb()).decode(),
        script="\n".join((sources / name).read_text("utf-8") for name in ("behaviors.js", "viewer.js")),
    )
    return page, [f"lights beyond the first {MAX_LIGHTS}"] if len(lights) > MAX_LIGHTS else []


def _surroundings(look: Look) -> Json:
    """The sky and ground as a small panorama. There one image gives both reflections and the light in the shade."""
    latitude, longitude = np.meshgrid(
        ((np.arange(_PANORAMA // 2) + 0.5) / _PANORAMA - 0.25) * math.tau,
        ((np.arange(_PANORAMA) + 0.5) / _PANORAMA - 0.5) * math.tau,
        indexing="ij",
    )
    level = np.cos(latitude)
    directions = np.stack([np.cos(longitude) * level, np.sin(latitude), np.sin(longitude) * level], axis=-1)
    colors = radiance(look, directions.reshape(-1, 3))
    colors *= diffuse_faces(look).mean() / max(float(np.average(colors.mean(axis=1), weights=level.ravel())), 1e-9)
    pixels = np.pad(colors, [(0, 0), (0, 1)], constant_values=1).astype("<f2").tobytes()
    return {"width": _PANORAMA, "half_floats": base64.b64encode(pixels).decode()}


def _lights(world: World, nodes: dict[str, int]) -> list[Json]:
    """Suns first, with intensities as Bevy draws them."""
    look = look_of(world)
    lights: list[tuple[int | None, Light]] = [(None, look.sun)] if look.sun else []
    lights += [(nodes[entity.name], light) for entity, light in world.having(Light) if world.is_shown(entity)]
    encoded, shadowed = [], 0
    for node, light in sorted(lights, key=lambda pair: pair[1].light_type != "directional"):
        intensity = exposed_intensity(light) / WHITE_LEVEL / (1 if light.light_type == "directional" else 4 * math.pi)
        shadowed += light.shadows
        shadows = light.shadows and shadowed <= MAX_SHADOWED_LIGHTS
        encoded.append(light.to_json() | {"node": node, "intensity": intensity, "shadows": shadows})
    return encoded


def _moving(world: World, nodes: dict[str, int]) -> list[Json]:
    """Entities with behaviours, in the order in which they are posed."""
    holders = {entity.name: behaviors for entity, behaviors in world.having(Behaviors)}
    return [
        {
            "node": nodes[name],
            "behaviors": [
                item.behavior.model_dump() | {"follows": nodes.get(followed_entity(item.behavior) or "")}
                for item in holders[name].items
            ],
        }
        for name in posed_entities(world, 0)
    ]


def _top(world: World, entity: Entity) -> float:
    """Metres from an entity's origin up to its highest point."""
    bounds = entity_bounds(world, entity)
    return bounds.high[1] - float(world_matrix(world, entity)[1, 3]) if bounds else 0.0
