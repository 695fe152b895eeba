"""A Bevy camera: the window's, or the one that takes pictures."""

import math

from pybevy import camera as bevy
from pybevy import ecs as bevy_ecs
from pybevy.math import Vec3, Vec4
from pybevy.transform import Transform
from pybevy.ui import Node, UiTargetCamera, Val

from gamemcp_bevy.engine.geometry.cameras import axes, reach
from gamemcp_bevy.engine.view.tone import tone_mapping
from gamemcp_bevy.engine.world.components.staging import Camera

_NEAREST = 0.001
"""Depth is stored as a float and backwards, so a plane this near costs no precision far away."""


class Eye:
    """What `Feature.prepare_camera` is given.

    Attributes:
        id: The camera's entity.
        ui_root: A UI node that fills the picture. Each camera needs its own copy of any UI.
        size: Width and height, in UI pixels.
        window: The window's entity, or None when this takes pictures.
    """

    def __init__(
        self,
        ecs: bevy_ecs.World,
        size: tuple[float, float],
        target: bevy.RenderTarget,
        window: bevy_ecs.Entity | None = None,
    ) -> None:
        self.size = size
        self.window = window
        self.pose = Camera()
        self.id = ecs.spawn(bevy.Camera3d(), target, bevy.Msaa.Sample4, *tone_mapping()).id()
        root = Node()
        root.width = root.height = Val.percent(100)
        self.ui_root = ecs.spawn(root, UiTargetCamera(self.id)).id()
        self._aimed: tuple[Camera, tuple[float, float]] | None = None

    @property
    def aspect(self) -> float:
        return self.size[0] / self.size[1]

    def settings(self, ecs: bevy_ecs.World) -> bevy.Camera:
        """Change the camera through this: inserting a new `Camera` stops it drawing for good."""
        camera = ecs.get_mut(self.id, bevy.Camera)
        assert camera is not None
        return camera

    def aim(self, ecs: bevy_ecs.World, pose: Camera) -> None:
        if self._aimed == (pose, self.size):
            return
        self.pose, self._aimed = pose, (pose, self.size)
        _, up, forward = (Vec3(*axis) for axis in axes(pose).tolist())
        lens = bevy.PerspectiveProjection(
            fov=math.radians(pose.fov_degrees),
            aspect_ratio=self.aspect,
            near=min(_NEAREST, reach(pose) / 100),
            far=max(10_000, 10 * reach(pose)),
        )
        # Bevy has a second near plane, which would stay at 10 cm.
        lens.near_clip_plane = Vec4(0, 0, -1, -lens.near)
        placed = Transform.from_xyz(*pose.position).looking_to(forward, up)
        ecs.entity(self.id).insert(placed, bevy.Projection.Perspective(lens))

    def close(self, ecs: bevy_ecs.World) -> None:
        ecs.despawn(self.ui_root)
        ecs.despawn(self.id)
