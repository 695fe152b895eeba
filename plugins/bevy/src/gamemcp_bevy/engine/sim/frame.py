"""What passes between a simulation and the view: input one way, a frame the other."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.staging import Camera


@dataclass(frozen=True, slots=True)
class Ray:
    origin: Triple
    direction: Triple


@dataclass(frozen=True, slots=True)
class Input:
    """The window's input during one frame; empty without a window.

    Attributes:
        held: Bevy's key names ("KeyW", "Space", "ShiftLeft", "Digit1"), and "MouseLeft",
            "MouseRight" and "MouseMiddle".
        pressed: Those that went down in this frame, even if they are up again.
        motion: Pixels that the pointer moved, right and down.
        scroll: Notches of the wheel, away from the user.
        cursor: The pointer's pixel, if it is over the window.
        ray: From the camera through the pointer.
    """

    held: frozenset[str] = frozenset()
    pressed: frozenset[str] = frozenset()
    motion: tuple[float, float] = (0.0, 0.0)
    scroll: float = 0.0
    cursor: tuple[float, float] | None = None
    ray: Ray | None = None


@dataclass(slots=True)
class Frame:
    """How one moment differs from the document. Every frame starts empty.

    Attributes:
        entities: Shown in place of the document's entities of those names. A new name is a
            transient entity. To hide one, clear `visible`; for a pose in world space, `parent`.
            Handing over the same object as in the last frame costs nothing, and keeping its
            `components` object costs only the move.
        camera: Replaces the authored camera and the window's orbit control.
        grabs_pointer: Whether the window hides the pointer and keeps it in, to look around with.
        extras: Anything else for view features to show or play, under a key of their own.
        world: Shown in place of the document, once play has gone on to another saved world.
    """

    entities: dict[str, Entity] = field(default_factory=dict)
    camera: Camera | None = None
    grabs_pointer: bool = False
    extras: dict[str, Any] = field(default_factory=dict)
    world: World | None = None


class Director(Protocol):
    """Something that animates the live world. Add it to `View.directors`."""

    def advance(self, frame: Frame, seconds: float, user: Input) -> None:
        """Let that much time pass, possibly none, and write the outcome into the frame.

        Runs on the view's thread, with the world's lock held.
        """
