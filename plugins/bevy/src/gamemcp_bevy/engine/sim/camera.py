"""The camera of play, in its four modes."""

import math
from typing import get_args

from gamemcp_bevy.engine.geometry.cameras import current_camera, pose
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.avatar import Avatar
from gamemcp_bevy.engine.sim.capsule import SOLIDS
from gamemcp_bevy.engine.sim.stage import Stage
from gamemcp_bevy.engine.world.components.characters import PlayerCamera
from gamemcp_bevy.engine.world.components.staging import Camera
from gamemcp_bevy.shared.tools.characters import CameraMode

_PITCH_DEGREES = {"third_person": -20.0, "top_down": -60.0}
_STEEPEST = math.radians(89.9)
_WALL_GAP = 0.25


class Rig:
    _pitch: float
    _distance: float

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._authored = stage.world.singleton(PlayerCamera)
        self._glide: tuple[Camera, float] | None = None
        self._take(self._authored or PlayerCamera())

    @property
    def mode(self) -> CameraMode:
        return self._settings.mode

    def follow_settings(self, avatar: Avatar | None) -> None:
        if (authored := self._stage.world.singleton(PlayerCamera)) is not self._authored:
            self._authored = authored
            self._switch(avatar, authored or PlayerCamera())

    def next_mode(self, avatar: Avatar) -> None:
        modes = get_args(CameraMode)
        mode, authored = modes[(modes.index(self.mode) + 1) % len(modes)], self._authored or PlayerCamera()
        self._switch(
            avatar, authored if mode == authored.mode else authored.changed(mode=mode, distance=None, pitch=None)
        )

    def look(self, avatar: Avatar, right: float, down: float) -> None:
        """Turn it by so many radians."""
        avatar.view -= right
        self._pitch = min(max(self._pitch - down, -_STEEPEST), _STEEPEST)

    def zoom(self, factor: float) -> None:
        self._distance = min(max(self._distance * factor, 1.0), 200.0)

    def heading(self, avatar: Avatar) -> float:
        """The way that is forward on the screen."""
        if self.mode != "fixed":
            return avatar.view
        return vectors.heading(vectors.minus(self._settings.fixed_look_at or avatar.position, self._fixed_position))

    def pose(self, avatar: Avatar) -> Camera:
        goal = self._settled_pose(avatar)
        if self._glide is None or not self._settings.transition_duration:
            return goal
        start, since = self._glide
        share = vectors.eased((self._stage.ledger.seconds - since) / self._settings.transition_duration)
        position = vectors.between(start.position, goal.position, share)
        look_at = vectors.between(start.look_at, goal.look_at, share)
        fov = start.fov_degrees + (goal.fov_degrees - start.fov_degrees) * share
        return pose(position, look_at, fov) if share < 1 and math.dist(position, look_at) > 0.01 else goal

    def stop_gliding(self) -> None:
        self._glide = None

    def _switch(self, avatar: Avatar | None, settings: PlayerCamera) -> None:
        self._glide = (self.pose(avatar), self._stage.ledger.seconds) if avatar else None
        self._take(settings)

    def _take(self, settings: PlayerCamera) -> None:
        self._settings = settings
        degrees = _PITCH_DEGREES.get(settings.mode, 0.0) if settings.pitch is None else settings.pitch
        self._pitch = max(math.radians(degrees), -_STEEPEST)
        self._distance = settings.distance or (12.0 if settings.mode == "top_down" else 5.0)
        if settings.mode == "fixed":
            self._fixed_position = settings.fixed_position or current_camera(self._stage.world, 16 / 10).position

    def _settled_pose(self, avatar: Avatar) -> Camera:
        settings, eyes, ahead = self._settings, avatar.eyes, vectors.forward(avatar.view, self._pitch)
        if settings.mode == "fixed":
            look_at = settings.fixed_look_at or avatar.position
            if math.dist(look_at, self._fixed_position) < 0.01:
                look_at = vectors.plus(look_at, ahead)
            return pose(self._fixed_position, look_at, settings.fov)
        if settings.mode == "first_person":
            return pose(eyes, vectors.plus(eyes, vectors.scaled(ahead, 2)), settings.fov)
        back, distance = vectors.scaled(ahead, -1), self._distance
        if settings.mode == "third_person" and (wall := self._stage.physics.cast(eyes, back, distance, SOLIDS)):
            distance = max(wall.distance - _WALL_GAP, 0.1)
        return pose(vectors.plus(eyes, vectors.scaled(back, distance)), eyes, settings.fov)
