"""What happens in each Bevy update: the live world moves on, and pictures are taken one by one."""

import logging
import time
from collections.abc import Generator, Iterator

from pybevy import ecs as bevy
from pybevy.assets import Assets
from pybevy.shader import Shader

from gamemcp import ToolError
from gamemcp_bevy.engine.geometry.cameras import current_camera
from gamemcp_bevy.engine.sim.animation import Animation
from gamemcp_bevy.engine.sim.frame import Frame, Input
from gamemcp_bevy.engine.view.offscreen import OffscreenCamera
from gamemcp_bevy.engine.view.scene import LIVE_LAYER, Scene
from gamemcp_bevy.engine.view.shot import Picture, Shot
from gamemcp_bevy.engine.view.view import View
from gamemcp_bevy.engine.view.window import LiveWindow
from gamemcp_bevy.engine.world import World

_FRAMES_PER_PICTURE = 2
"""Shadows, new meshes and text take a frame to be complete."""
_FRAME_SECONDS = 1 / 60
_LONGEST_PICTURE_SECONDS = 280
_READBACK_UPDATES = 50
_QUIET_SECONDS, _QUIET_UPDATES = 0.3, 3
_LOADING_SECONDS = 0.003
"""Left to the threads that load files, between looks at whether they have finished."""
_IDLE_SECONDS = 5
_ASIDE_LAYER = 1

logger = logging.getLogger(__name__)


class Studio:
    _ecs: bevy.World

    def __init__(self, view: View) -> None:
        self.window: LiveWindow | None = None
        self.failure: BaseException | None = None
        self._view = view
        self._live = Scene(view, view.world, LIVE_LAYER)
        self._live_frame = Frame()
        self._directed_version = -1
        self._animation = Animation(view.world)
        self._aside: Scene | None = None
        self._camera: OffscreenCamera | None = None
        self._pictured: Scene | None = None
        self._taking: Generator[None, None, Picture] | None = None
        self._last_picture = 0.0
        self._is_warm = False

    def tick(self, ecs: bevy.World) -> None:
        self._ecs = ecs
        self._view.updates += 1
        if self.window is not None and (user := self.window.read_input(ecs)):
            with self._view.world.lock:
                self._direct(self.window.seconds_passed(), user)
                if self._follow_frame():
                    self._taking = None  # A picture that was under way begins again.
                self._live.sync(ecs, self._live_frame)
                self.window.show(ecs, self._live, self._live_frame, user)
            self._view.window = "open"
        if self._view.requests:
            self._continue_picture()
        elif time.monotonic() - self._last_picture > _IDLE_SECONDS:
            # Even an idle camera is copied back on every frame of the window.
            self._close_camera()
            self._close_aside()

    def _continue_picture(self) -> None:
        shot, result = self._view.requests[0]
        self._taking = self._taking or self._take(shot)
        try:
            next(self._taking)
            return
        except StopIteration as finished:
            result.set_result(finished.value)
        except ToolError as refusal:
            result.set_exception(refusal)
        self._taking, self._last_picture = None, time.monotonic()
        self._view.requests.popleft()

    def _take(self, shot: Shot) -> Generator[None, None, Picture]:
        """Each `yield` lets one update pass."""
        if not self._is_warm:
            yield from self._warm_up()
        world = shot.world or self._view.world
        directed = world is self._view.world and shot.frame is None
        if directed:
            yield from self._let_frames_pass(shot.wait_frames)
            self._follow_frame()
        scene = self._scene_for(world, directed=directed)
        offscreen = self._camera_for((shot.width, shot.height), scene)
        deadline = time.monotonic() + _LONGEST_PICTURE_SECONDS
        drawn, waited, patience, frame = 0, 0, _READBACK_UPDATES, Frame()
        while time.monotonic() < deadline:
            if drawn < _FRAMES_PER_PICTURE:
                frame = self._stage(
                    shot, scene, offscreen, self._current_frame() if directed else shot.frame or Frame()
                )
                if not scene.is_ready(self._ecs):
                    offscreen.skip_frame(self._ecs)
                    time.sleep(_LOADING_SECONDS)
                elif (drawn := drawn + 1) == 1:
                    offscreen.draw_corner(self._ecs)
                else:
                    offscreen.draw_frame(self._ecs, keep=drawn == _FRAMES_PER_PICTURE)
            elif image := offscreen.read_picture(self._ecs):
                return Picture(image, offscreen.eye.pose, frame)
            elif (waited := waited + 1) > patience:
                # The frame was lost, or drawn without its mark.
                drawn, waited, patience = 0, 0, 2 * patience
            yield
        raise TimeoutError(
            f"the picture took over {_LONGEST_PICTURE_SECONDS} s. Without a GPU, ask for a smaller one, or hide some "
            "foliage or models"
        )

    def _warm_up(self) -> Iterator[None]:
        """Bevy loads its own shaders in the background, and meanwhile leaves out whatever needs them.

        Nothing says when all are there, so this waits until no more arrive.
        """
        known, arrived_at, quiet_updates = -1, 0.0, 0
        while quiet_updates < _QUIET_UPDATES or time.monotonic() - arrived_at < _QUIET_SECONDS:
            if (count := self._ecs.resource(Assets[Shader]).len()) != known:
                known, arrived_at, quiet_updates = count, time.monotonic(), 0
            quiet_updates += 1
            yield
        self._is_warm = True

    def _let_frames_pass(self, count: int) -> Iterator[None]:
        if self.window is not None:
            yield from [None] * count
            return
        with self._view.world.lock:
            # Behaviours can jump to any time, whereas directors step.
            steps = max(count, 1) if self._view.directors else 1
            for _ in range(steps):
                self._direct(_FRAME_SECONDS * count / steps, Input())

    def _current_frame(self) -> Frame:
        """A frame from before an edit would bring back what the edit changed."""
        with self._view.world.lock:
            if self._directed_version != self._view.world.version:
                self._direct(0.0, Input())
            return self._live_frame

    def _stage(self, shot: Shot, scene: Scene, offscreen: OffscreenCamera, frame: Frame) -> Frame:
        with scene.world.lock:
            frame = shot.retouch(frame) if shot.retouch else frame
            scene.sync(self._ecs, frame)
            orbited = self.window.orbit.moved_to if self.window and scene is self._live else None
            camera = shot.camera or frame.camera or orbited or current_camera(scene.world, offscreen.eye.aspect)
            offscreen.eye.aim(self._ecs, camera)
            scene.prepare_camera(offscreen.eye, frame)
        return frame

    def _direct(self, seconds: float, user: Input) -> None:
        frame = self._animation.advance(seconds, self._live_frame if self._view.directors else Frame())
        for name, director in list(self._view.directors.items()):
            try:
                director.advance(frame, seconds, user)
            except Exception as error:
                logger.exception("the director %r failed", name)
                self._view.directors.pop(name, None)
                self._view.emit("error", f"{name} stopped: {error}")
        self._live_frame, self._directed_version = frame, self._view.world.version

    def _follow_frame(self) -> bool:
        """Show the world that play is in. Returns whether that is another than before."""
        world = self._current_frame().world or self._view.world
        if world is self._live.world:
            return False
        self._close_camera()
        with self._view.world.lock:
            self._live.close(self._ecs)
        self._live = Scene(self._view, world, LIVE_LAYER)
        return True

    def _scene_for(self, world: World, *, directed: bool) -> Scene:
        if directed or (world is self._live.world and self.window is None):
            self._close_aside()
            return self._live
        if self._aside is None or self._aside.world is not world:
            self._close_aside()
            self._aside = Scene(self._view, world, _ASIDE_LAYER)
        return self._aside

    def _camera_for(self, size: tuple[int, int], scene: Scene) -> OffscreenCamera:
        if self._camera is None or self._camera.size != size or self._pictured is not scene:
            self._close_camera()
            self._camera, self._pictured = OffscreenCamera(self._ecs, size), scene
        return self._camera

    def _close_camera(self) -> None:
        if self._camera is not None and self._pictured is not None:
            self._pictured.release(self._ecs, self._camera.eye)
            self._camera.close(self._ecs)
        self._camera = self._pictured = None

    def _close_aside(self) -> None:
        if self._aside is not None:
            if self._pictured is self._aside:
                self._close_camera()
            with self._aside.world.lock:
                self._aside.close(self._ecs)
            self._aside = None
