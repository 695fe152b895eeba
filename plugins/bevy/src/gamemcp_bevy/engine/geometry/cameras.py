"""Camera arithmetic: framing a world, projecting points, and rays through pixels."""

import math

import numpy as np
from numpy.typing import ArrayLike

from gamemcp_bevy.engine.geometry.bounds import Bounds, entity_bounds, union
from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.parts import parts_of
from gamemcp_bevy.engine.geometry.transforms import Triple, triple
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.staging import Camera

VIEWPOINTS: dict[str, Triple] = {
    "overview": (0.75, 0.6, 1.0),
    "isometric": (1.0, 1.0, 1.0),
    "top_down": (0.0, 1.0, 0.0),
    "front": (0.0, 0.0, 1.0),
}
"""Directions from a subject to the camera."""

_MARGIN = 1.15
_FLAT = 0.03
"""What is lower than this share of its width counts as ground."""


def pose(position: ArrayLike, look_at: ArrayLike, fov_degrees: float = 45.0) -> Camera:
    """A camera from computed values, which need not be within the limits on arguments."""
    return Camera.model_construct(position=triple(position), look_at=triple(look_at), fov_degrees=fov_degrees)


def axes(camera: Camera) -> Floats:
    """Rows right, up and forward. Looking straight down, -Z is up."""
    forward = np.subtract(camera.look_at, camera.position) / reach(camera)
    vertical = math.hypot(forward[0], forward[2]) < 1e-6
    right = np.array((1.0, 0.0, 0.0)) if vertical else np.cross(forward, (0.0, 1.0, 0.0))
    right /= np.linalg.norm(right)
    return np.array([right, np.cross(right, forward), forward])


def reach(camera: Camera) -> float:
    return math.dist(camera.position, camera.look_at)


def project(camera: Camera, points: ArrayLike, width: float, height: float) -> Floats:
    """For each point: pixel x, pixel y from the top, and depth, which is negative behind."""
    x, y, depth = ((np.atleast_2d(points) - np.array(camera.position)) @ axes(camera).T).T
    pixels = height / 2 / _half_height(camera) / np.maximum(np.abs(depth), 1e-9)
    return np.stack([width / 2 + x * pixels, height / 2 - y * pixels, depth], axis=1)


def ray_direction(camera: Camera, x: float, y: float, width: float, height: float) -> Triple:
    """The unit vector from the camera through a pixel."""
    per_pixel = 2 * _half_height(camera) / height
    ray = np.array(((x - width / 2) * per_pixel, (height / 2 - y) * per_pixel, 1)) @ axes(camera)
    return triple(ray / np.linalg.norm(ray))


def subject_bounds(world: World) -> Bounds | None:
    """What is worth framing: a wide ground or sea would leave the rest a speck."""
    boxes, subjects = [], []
    for entity in world.entities.values():
        if world.is_shown(entity) and (box := entity_bounds(world, entity)):
            boxes.append(box)
            x, y, z = box.size
            if y > _FLAT * min(x, z) and not all(p.scenery for p in parts_of(world, entity)):
                subjects.append(box)
    return union(subjects or boxes)


def frame_bounds(bounds: Bounds | None, viewpoint: Triple, aspect: float) -> Camera:
    """The nearest camera in that direction that sees the whole box."""
    bounds = bounds or Bounds((-2.0, -2.0, -2.0), (2.0, 2.0, 2.0))
    probe = pose(viewpoint, (0, 0, 0))
    basis = axes(probe)
    x, y, depth = ((bounds.corners - bounds.center) @ basis.T).T
    needed = np.maximum(np.abs(x) / aspect, np.abs(y)) * _MARGIN / _half_height(probe) - depth
    return pose(bounds.center - basis[2] * max(float(needed.max()), 0.05), bounds.center)


def current_camera(world: World, aspect: float) -> Camera:
    """The authored camera or, until there is one, an overview."""
    authored = world.singleton(Camera)
    return authored or frame_bounds(subject_bounds(world), VIEWPOINTS["overview"], aspect)


def _half_height(camera: Camera) -> float:
    return math.tan(math.radians(camera.fov_degrees) / 2)
