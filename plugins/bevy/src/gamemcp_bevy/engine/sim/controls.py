"""What keys and the pointer do in play. A playtest presses the same keys."""

import math

from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.avatar import Avatar
from gamemcp_bevy.engine.sim.frame import Input, Ray
from gamemcp_bevy.engine.sim.simulation import Simulation

_RADIANS_PER_PIXEL = 0.004
_RADIANS_A_SECOND = math.radians(120)
_ZOOM_PER_NOTCH = 0.88


def control(play: Simulation, user: Input, seconds: float, *, pointer_looks: bool = False) -> None:
    """Call it once for each frame's input, before the steps of that frame."""
    avatar, keys = play.avatar, user.held | user.pressed
    if avatar is None:
        return

    def axis(positive: str, negative: str) -> int:
        return (positive in keys) - (negative in keys)

    play.camera.look(avatar, axis("ArrowRight", "ArrowLeft") * _RADIANS_A_SECOND * seconds, 0)
    if pointer_looks or "MouseRight" in user.held:
        play.camera.look(avatar, user.motion[0] * _RADIANS_PER_PIXEL, user.motion[1] * _RADIANS_PER_PIXEL)
    if user.scroll:
        play.camera.zoom(_ZOOM_PER_NOTCH**user.scroll)
    x, _, z = vectors.forward(play.camera.heading(avatar))
    ahead, right = axis("KeyW", "KeyS") or axis("ArrowUp", "ArrowDown"), axis("KeyD", "KeyA")
    avatar.direction = vectors.unit((x * ahead - z * right, 0, z * ahead + x * right))
    avatar.runs = not keys.isdisjoint(("ShiftLeft", "ShiftRight"))
    avatar.jumps |= "Space" in keys
    for number in range(1, 10):
        if f"Digit{number}" in user.pressed or f"Numpad{number}" in user.pressed:
            play.talk.choose(number)
    if "KeyV" in user.pressed:
        play.camera.next_mode(avatar)
    if "KeyE" in user.pressed:
        _use(play, avatar)
    if "MouseLeft" in user.pressed:
        _click(play, avatar, _centre_ray(play, avatar) if pointer_looks else user.ray)


def _use(play: Simulation, avatar: Avatar) -> None:
    if play.talk.speech and not play.talk.speech.choices:
        play.talk.end()
    elif entity := play.encounters.at_hand(avatar):
        play.encounters.click(avatar, entity)


def _click(play: Simulation, avatar: Avatar, ray: Ray | None) -> None:
    if ray and (entity := play.encounters.aimed_at(avatar, ray)):
        play.encounters.click(avatar, entity)


def _centre_ray(play: Simulation, avatar: Avatar) -> Ray:
    camera = play.camera.pose(avatar)
    return Ray(camera.position, vectors.unit(vectors.minus(camera.look_at, camera.position)))
