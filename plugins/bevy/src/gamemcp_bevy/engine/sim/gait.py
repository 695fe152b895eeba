"""How a character is moving, for choosing and blending its model's clips."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from gamemcp_bevy.engine.geometry.transforms import Triple

GAITS_KEY = "gaits"
"""In a frame's extras: the `Gait` of each character, by name."""
NPC_RUNNING_SPEED = 3.5

_BLEND_SECONDS = 0.2
_SLOWEST_WALK = 0.15
_SHORTEST_FALL_SECONDS = 0.15
"""A step down a stair is no jump."""


@dataclass(frozen=True, slots=True)
class Gait:
    """Attributes:
    shares: Of idle, walk, run and jump. They add up to 1.
    seconds: Since play began.
    air_seconds: Since its last jump or fall began.
    """

    shares: Mapping[str, float] = field(default_factory=lambda: {"idle": 1.0})
    seconds: float = 0.0
    air_seconds: float = 0.0
    was_in_air: bool = False

    def after(self, seconds: float, velocity: Triple, *, in_air: bool, runs: bool) -> "Gait":
        """`velocity` is its own, without that of whatever it stands on."""
        x, y, z = velocity
        air_seconds = 0.0 if in_air and not self.was_in_air else self.air_seconds + seconds
        if in_air and (y > 0 or air_seconds > _SHORTEST_FALL_SECONDS or "jump" in self.shares):
            movement = "jump"
        else:
            movement = "idle" if x * x + z * z < _SLOWEST_WALK**2 else "run" if runs else "walk"
        fade = seconds / _BLEND_SECONDS
        shares = {name: share - fade for name, share in self.shares.items() if name != movement and share > fade}
        shares[movement] = 1 - sum(shares.values())
        return replace(self, shares=shares, seconds=self.seconds + seconds, air_seconds=air_seconds, was_in_air=in_air)
