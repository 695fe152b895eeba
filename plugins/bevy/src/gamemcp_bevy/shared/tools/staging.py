"""The camera, lights and environment."""

from pydantic import Field

from gamemcp_bevy.shared.tools import Arguments, EngineTool
from gamemcp_bevy.shared.values import (
    Color,
    ConeAngle,
    Direction,
    FieldOfView,
    Intensity,
    Length,
    LightType,
    Name,
    Unit,
    Vec3,
)


class SetCamera(Arguments):
    position: Vec3 = (5, 5, 5)
    look_at: Vec3 = (0, 0, 0)
    fov_degrees: FieldOfView = Field(45, description="Vertical.")


class SetLight(Arguments):
    name: Name
    light_type: LightType = "directional"
    color: Color = Field((1, 1, 1, 1), description="sRGB.")
    intensity: Intensity = Field(
        1000, description="Lux if directional (1000 is daylight, 100 moonlight), else lumens (1000 is a torch)."
    )
    position: Vec3 | None = Field(None, description="Point and spot lights start at [0,5,0].")
    direction: Direction | None = Field(None, description="The way it shines. Left out, towards the origin.")
    shadows: bool = True
    range: Length | None = Field(None, description="Point and spot: metres reached, 20 at first.")
    outer_angle: ConeAngle | None = Field(None, description="Spot: the cone's half-angle, in radians.")
    inner_angle: ConeAngle | None = Field(None, description="Spot: where it starts to fade, in radians.")


class SetEnvironment(Arguments):
    background_color: Color | None = Field(None, description="sRGB.")
    ambient_light: Unit | None = Field(None, description="The light in the shade; 0.1 at first.")
    ambient_color: Color | None = Field(None, description="sRGB; white at first.")


SET_CAMERA = EngineTool(
    "gen_set_camera",
    SetCamera,
    "Place the 3D world's camera, in metres, for screenshots and the window. Until then it frames the whole world.",
    group="scene",
    idempotent=True,
    keywords="view viewpoint zoom angle aim pan closer closeup farther wide overhead aerial birdseye "
    "perspective fov lens focus vantage shot reposition orbit eye pov facing",
)

SET_LIGHT = EngineTool(
    "gen_set_light",
    SetLight,
    "Add a light to the 3D world, or change the given fields of the one with that name. A default sun shines "
    "until there is a directional light: for night, add a faint one.",
    group="scene",
    idempotent=True,
    keywords="sun lamp torch spotlight shadows brightness lantern bulb candle glow illuminate dim brighter "
    "darker moonlight streetlight floodlight spot beam warm neon chandelier lit gloomy interior harsh sconce",
)

SET_ENVIRONMENT = EngineTool(
    "gen_set_environment",
    SetEnvironment,
    "Set the 3D world's background colour and ambient light. What you leave out stays as it is.",
    group="scene",
    idempotent=True,
    keywords="backdrop dark bright mood color void black white grey plain solid fill overall global dim "
    "gloomy murky washed tint studio tone brighten darken",
)
