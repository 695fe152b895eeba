"""Play in the live world: started, paused and reset by the assistant or by keys in the window."""

import platform
import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from gamemcp import ToolError
from gamemcp_bevy.engine.audio.cues import play_cue
from gamemcp_bevy.engine.memory import collect_garbage
from gamemcp_bevy.engine.sim.frame import Frame, Input
from gamemcp_bevy.engine.sim.ledger import STEP_SECONDS
from gamemcp_bevy.engine.sim.level import Level, OpenLevel, no_other_level
from gamemcp_bevy.engine.sim.overlay import HELP, MAX_NOTICES, NOTICES
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.characters import Player
from gamemcp_bevy.engine.world.components.physics import Body
from gamemcp_bevy.engine.world.step import Patch
from gamemcp_bevy.shared.requirements import can_play
from gamemcp_bevy.shared.tools.interface import Notification

if TYPE_CHECKING:
    from gamemcp_bevy.engine.sim.simulation import Simulation

CONTROLS = (
    "WASD move · Shift run · Space jump · Right drag or arrows look · Click or E use · 1-9 answer · V camera · P pause"
)
_HELP = {
    "ended": "R restart · Q stop",
    "stopped": "P play",
    "playing": CONTROLS,
    "paused": "Paused · P resume · R restart · Q stop",
}
_LONGEST_CATCH_UP_SECONDS = 0.05


def new_simulation(world: World, seed: int = 0, open_level: OpenLevel = no_other_level) -> "Simulation":
    if not can_play():
        raise ToolError(
            "physics_unavailable",
            f"Play needs rapier3d, which is not installed; it has no wheel for Intel Macs, and this is "
            f"{platform.system()} {platform.machine()}. The world can still be built and saved, and played elsewhere.",
            cause="environment",
        )
    from gamemcp_bevy.engine.sim.simulation import Simulation

    collect_garbage()  # Earlier simulations.
    return Simulation(Level(world), seed, open_level)


@dataclass
class _Notice:
    notification: Notification
    first_drawn: float | None = None
    seconds_shown: float = 0.0


class Session:
    """A director. Use it with the world's lock held."""

    def __init__(self, world: World, open_level: OpenLevel = no_other_level) -> None:
        self.play: Simulation | None = None
        self.state: Literal["stopped", "playing", "paused"] = "stopped"
        self.seed = 0
        self._world = world
        self._open_level = open_level
        self._version = world.version
        self._owed_seconds = 0.0
        self._holds_pointer = False
        self._notices: list[_Notice] = []

    @property
    def _has_ended(self) -> bool:
        return self.play is not None and self.play.ledger.ending is not None

    def start(self) -> None:
        """Begin, or carry on after a pause."""
        if self.play is None:
            self.play = new_simulation(self._world, self.seed, self._open_level)
            self._world.changed_names(self)
            self._version = self._world.version
        self.state = "playing"

    def pause(self) -> None:
        if self.play is not None:
            self.state = "paused"

    def reset(self) -> None:
        self.play, self.state, self._owed_seconds = None, "stopped", 0.0
        self._world.unwatch(self)

    def notify(self, notification: Notification) -> None:
        self._notices = [*self._notices[1 - MAX_NOTICES :], _Notice(notification)]

    def follow_edits(self) -> None:
        if self.play is not None and self.play.level.world is not self._world:
            if self._version != self._world.version:
                self.reset()  # An edit would not show in the world that play has gone on to.
        elif self.play is not None and self._version != self._world.version:
            world, self._version = self._world, self._world.version
            entities = {name: world.entities.get(name) for name in sorted(world.changed_names(self))}
            played = self.play.stage.world.entities
            if (
                self.play.avatar
                and self.play.avatar.name in entities
                and len(played.keys() & entities) > len(played) / 2
            ):
                # The world was cleared or another was loaded, so the score and inventory are not its own.
                self.reset()
                return
            singletons = {
                key: world.singletons.get(key) for key in {*world.singletons, *self.play.stage.world.singletons}
            }
            self.play.follow(Patch(entities, singletons))
            if self.state == "paused":
                self.play.camera.stop_gliding()

    def advance(self, frame: Frame, seconds: float, user: Input) -> None:
        is_playable = bool(self.play or self._world.having(Player) or self._world.having(Body))
        try:
            if is_playable:
                self._obey(user.pressed)
            self.follow_edits()
            if self.play is not None:
                self._play_on(self.play, frame, seconds, user)
        except BaseException as error:  # A Rust panic is not an Exception, and would take the window with it.
            self.reset()
            raise RuntimeError(f"{error!r}. The world is intact, and gen_play starts again.") from error
        if is_playable:
            frame.extras[HELP] = _HELP["ended" if self._has_ended else self.state]
        self._show_notices(frame, seconds)

    def _obey(self, pressed: frozenset[str]) -> None:
        # R and Q lie beside the keys for walking, so they work only in a pause or at the end.
        is_still = self.state == "paused" or self._has_ended
        restarts = is_still and "KeyR" in pressed
        if restarts or (is_still and "KeyQ" in pressed):
            self.reset()
        if "Escape" in pressed or ("KeyP" in pressed and self.state == "playing"):
            self.pause()
        elif "KeyP" in pressed or restarts:
            try:
                self.start()
            except ToolError as error:
                self.notify(Notification(text=error.message, icon="warning", duration=10))

    def _play_on(self, play: "Simulation", frame: Frame, seconds: float, user: Input) -> None:
        from gamemcp_bevy.engine.sim.controls import control

        is_running = self.state == "playing" and not self._has_ended
        may_hold = is_running and play.avatar is not None and play.camera.mode == "first_person"
        if may_hold and not self._holds_pointer and "MouseLeft" in user.pressed:
            # The pointer is taken only on a click, since the assistant may start play while the user is elsewhere.
            self._holds_pointer, user = True, replace(user, pressed=user.pressed - {"MouseLeft"})
        frame.grabs_pointer = self._holds_pointer = self._holds_pointer and may_hold
        if is_running:
            control(play, user, seconds, pointer_looks=self._holds_pointer)
            self._owed_seconds += seconds
            # A world too heavy for real time slows down, and does not freeze the window.
            deadline = time.thread_time() + _LONGEST_CATCH_UP_SECONDS
            while self._owed_seconds > STEP_SECONDS - 1e-9:
                play.step()
                play = self.play = self._successor(play)
                self._owed_seconds = self._owed_seconds - STEP_SECONDS if time.thread_time() < deadline else 0.0
        if play.level.world is not self._world:
            frame.world, frame.entities = play.level.world, {}
        play.show(frame)

    def _successor(self, play: "Simulation") -> "Simulation":
        try:
            return play.successor()
        except ToolError as error:
            self.notify(Notification(text=error.message[:500], icon="warning", duration=10))
            return play

    def _show_notices(self, frame: Frame, seconds: float) -> None:
        """Without a window, frames are rare: a notice waits for its first, and then also ages by the clock."""
        now = time.monotonic()
        for notice in self._notices:
            if notice.first_drawn is None:
                notice.first_drawn = now
                if notice.notification.sound:
                    play_cue(frame.extras, notice.notification.sound)
            else:
                notice.seconds_shown = max(notice.seconds_shown + seconds, now - notice.first_drawn)
        self._notices = [notice for notice in self._notices if notice.seconds_shown < notice.notification.duration]
        frame.extras[NOTICES] = [notice.notification for notice in self._notices]
