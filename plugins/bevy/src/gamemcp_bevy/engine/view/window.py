"""The window: its input and its camera."""

import time

from pybevy import ecs as bevy
from pybevy.camera import RenderTarget
from pybevy.input import (
    AccumulatedMouseMotion,
    ButtonInput,
    MouseButton,
    MouseInput,
    MouseScrollUnit,
    MouseWheel,
)
from pybevy.window import CursorGrabMode, CursorOptions, Window

from gamemcp_bevy.engine.geometry.cameras import ray_direction
from gamemcp_bevy.engine.sim.frame import Frame, Input, Ray
from gamemcp_bevy.engine.view.eye import Eye
from gamemcp_bevy.engine.view.orbit import Orbit
from gamemcp_bevy.engine.view.scene import Scene

_BUTTONS = {"MouseLeft": MouseButton.Left(), "MouseRight": MouseButton.Right(), "MouseMiddle": MouseButton.Middle()}
_PIXELS_PER_NOTCH = 50
_LONGEST_FRAME_SECONDS = 0.25


class LiveWindow:
    def __init__(self, entity: bevy.Entity) -> None:
        self.orbit = Orbit()
        self._entity = entity
        self._eye: Eye | None = None
        self._cursor: tuple[float, float] | None = None
        self._notches = 0.0
        self._grabbed = False
        self._last_frame = time.monotonic()

    def scroll(self, wheel: MouseWheel) -> None:
        self._notches += wheel.y / (_PIXELS_PER_NOTCH if wheel.unit == MouseScrollUnit.Pixel else 1)

    def seconds_passed(self) -> float:
        """Since the last call, but never so many that a stall makes play jump ahead."""
        before, self._last_frame = self._last_frame, time.monotonic()
        return min(self._last_frame - before, _LONGEST_FRAME_SECONDS)

    def read_input(self, ecs: bevy.World) -> Input | None:
        """This frame's input, or None once the window is gone."""
        window = ecs.get(self._entity, Window)
        if window is None:
            return None
        size = (max(window.width(), 1), max(window.height(), 1))
        position = window.cursor_position()
        before, self._cursor = self._cursor, None if position is None else (position.x, position.y)
        self._eye = self._eye or Eye(ecs, size, RenderTarget.window(), self._entity)
        self._eye.size = size
        raw = ecs.resource(AccumulatedMouseMotion).delta
        # Raw motion is all that a grabbed pointer has, but tablets and remote desktops lack it.
        motion = (raw.x, raw.y)
        if before and self._cursor and before != self._cursor and not self._grabbed:
            motion = (self._cursor[0] - before[0], self._cursor[1] - before[1])
        keys, mouse = ecs.resource(ButtonInput), ecs.resource(MouseInput)
        notches, self._notches = self._notches, 0.0
        pose = self._eye.pose
        return Input(
            held=frozenset([*map(str, keys.get_pressed()), *(n for n, b in _BUTTONS.items() if mouse.pressed(b))]),
            pressed=frozenset(
                [*map(str, keys.get_just_pressed()), *(n for n, b in _BUTTONS.items() if mouse.just_pressed(b))]
            ),
            motion=motion,
            scroll=notches,
            cursor=self._cursor,
            ray=Ray(pose.position, ray_direction(pose, *self._cursor, *size)) if self._cursor else None,
        )

    def show(self, ecs: bevy.World, scene: Scene, frame: Frame, user: Input) -> None:
        """Call `read_input` first."""
        assert self._eye is not None
        self._eye.aim(ecs, frame.camera or self.orbit.follow(scene.world, user, self._eye.size))
        scene.prepare_camera(self._eye, frame)
        if frame.grabs_pointer != self._grabbed:
            self._grabbed = frame.grabs_pointer
            options = CursorOptions()
            if self._grabbed:
                options.visible, options.grab_mode = False, CursorGrabMode.Locked
            ecs.entity(self._entity).insert(options)
