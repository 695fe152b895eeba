"""The window's orbit camera: left drag turns, right or middle drag pans, the wheel zooms."""

import math

import numpy as np

from gamemcp_bevy.engine.geometry.cameras import axes, current_camera, pose, reach
from gamemcp_bevy.engine.sim.frame import Input
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.staging import Camera

_RADIANS_PER_PIXEL = 0.006
_ZOOM_PER_NOTCH = 0.88
_STEEPEST = math.radians(89)


class Orbit:
    """Follows the world's camera until the user moves it, and again once that camera is set."""

    def __init__(self) -> None:
        self.moved_to: Camera | None = None
        self._camera_revision = 0
        self._followed = Camera()
        self._followed_at: tuple[int, float] | None = None

    def follow(self, world: World, user: Input, size: tuple[float, float]) -> Camera:
        width, height = size
        if self._camera_revision != world.revision(Camera.key):
            self._camera_revision, self.moved_to = world.revision(Camera.key), None
        if self.moved_to is None and self._followed_at != (world.version, width / height):
            self._followed_at = (world.version, width / height)
            self._followed = current_camera(world, width / height)
        camera = self.moved_to or self._followed
        if any(user.motion) and "MouseLeft" in user.held:
            camera = self.moved_to = _turned(camera, *user.motion)
        elif any(user.motion) and user.held & {"MouseRight", "MouseMiddle"}:
            camera = self.moved_to = _panned(camera, user.motion[0] / height, user.motion[1] / height)
        if user.scroll:
            camera = self.moved_to = _zoomed(camera, user.scroll)
        return camera


def _turned(camera: Camera, right: float, down: float) -> Camera:
    x, y, z = np.subtract(camera.position, camera.look_at)
    yaw = math.atan2(x, z) - right * _RADIANS_PER_PIXEL
    pitch = np.clip(math.atan2(y, math.hypot(x, z)) + down * _RADIANS_PER_PIXEL, -_STEEPEST, _STEEPEST)
    offset = np.array((math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch)))
    return pose(camera.look_at + offset * reach(camera), camera.look_at, camera.fov_degrees)


def _panned(camera: Camera, right: float, down: float) -> Camera:
    visible_height = 2 * reach(camera) * math.tan(math.radians(camera.fov_degrees) / 2)
    shift = np.array((-right, down, 0)) @ axes(camera) * visible_height
    return pose(camera.position + shift, camera.look_at + shift, camera.fov_degrees)


def _zoomed(camera: Camera, notches: float) -> Camera:
    distance = np.clip(reach(camera) * _ZOOM_PER_NOTCH**notches, 0.05, 1e6)
    return pose(camera.look_at - axes(camera)[2] * distance, camera.look_at, camera.fov_degrees)
