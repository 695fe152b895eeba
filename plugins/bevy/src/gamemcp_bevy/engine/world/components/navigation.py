"""What navigation stores. The grid itself is derived from the world whenever it is needed."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from gamemcp_bevy.engine.world.component import Record, Singleton
from gamemcp_bevy.shared.values import Length, Vec3

MAX_OVERRIDES = 1_000


class Agent(Record):
    """Who walks, in metres and degrees, and how finely the ground is sampled for them."""

    agent_radius: float = 0.3
    agent_height: Length = 1.8
    max_slope: float = 45.0
    step_height: float = 0.4
    cell_size: Length = 0.5

    @model_validator(mode="after")
    def _steps_are_below_the_head(self) -> Self:
        if self.step_height >= self.agent_height:
            raise ValueError("step_height must be less than agent_height")
        return self


class AreaOverride(Record):
    position: Vec3
    radius: Length
    walkable: bool


class Connection(Record):
    """A way that is not walked, such as a ladder or a jump."""

    start: Vec3
    end: Vec3
    bidirectional: bool = True


class Navigation(Singleton):
    """Where areas overlap, the later one wins."""

    key = "navigation"

    agent: Agent = Field(default_factory=Agent)
    areas: Annotated[tuple[AreaOverride, ...], Field(max_length=MAX_OVERRIDES)] = ()
    connections: Annotated[tuple[Connection, ...], Field(max_length=MAX_OVERRIDES)] = ()

    def summary(self) -> dict[str, Any]:
        return {**self.agent.to_json(), "areas": len(self.areas), "connections": len(self.connections)}
