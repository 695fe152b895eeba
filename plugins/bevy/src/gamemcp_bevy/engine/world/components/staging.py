"""Lights, the camera and the environment."""

import math
from typing import Self

from pydantic import model_validator

from gamemcp_bevy.engine.world.component import Component, Singleton
from gamemcp_bevy.shared.values import (
    Color,
    ConeAngle,
    Direction,
    FieldOfView,
    Intensity,
    Length,
    LightType,
    Unit,
    Vec3,
)


class Light(Component):
    """Intensity is lux if directional, else lumens. The direction turns with the entity."""

    key = "light"

    light_type: LightType = "directional"
    color: Color = (1.0, 1.0, 1.0, 1.0)
    intensity: Intensity = 1000.0
    direction: Direction = (0.0, -1.0, 0.0)
    shadows: bool = True
    range: Length = 20.0
    outer_angle: ConeAngle = math.pi / 4
    inner_angle: ConeAngle = 0.0

    @model_validator(mode="after")
    def _inner_cone_fits(self) -> Self:
        if self.inner_angle > self.outer_angle:
            raise ValueError(f"inner_angle cannot exceed outer_angle, {self.outer_angle:.3f}")
        return self


class Camera(Singleton):
    """The authored camera, and any other pose to look from. The field of view is vertical."""

    key = "camera"

    position: Vec3 = (5.0, 5.0, 5.0)
    look_at: Vec3 = (0.0, 0.0, 0.0)
    fov_degrees: FieldOfView = 45.0

    @model_validator(mode="after")
    def _looks_somewhere(self) -> Self:
        if math.dist(self.position, self.look_at) < 1e-4:
            raise ValueError("position and look_at must be different points")
        return self


class Environment(Singleton):
    """None leaves a value to the defaults."""

    key = "environment"

    background_color: Color | None = None
    ambient_light: Unit | None = None
    ambient_color: Color | None = None
