"""Terrain, water, paths, foliage and the sky."""

from pydantic import Field

from gamemcp_bevy.shared.tools import Arguments, EngineTool
from gamemcp_bevy.shared.values import Coordinate, GroundPoint, HexColor, Length, Name, Seed, Unit, Vec3, landscape

_SEED = "Left out, it follows from the name."
_CUSTOM = "custom is plain, for gen_modify_entity to colour."


class Landscape(Arguments):
    name: Name | None = Field(None, description="One of the same kind with this name is replaced.")


class AddTerrain(Landscape):
    landform: landscape.Landform = Field("hills", description="An island's coast is at the height of its position.")
    size: landscape.Extent = Field((100, 100), description="Metres along x and z.")
    resolution: landscape.Resolution = Field(128, description="Vertices on a side.")
    height_scale: landscape.Height = Field(20, description="The most that it rises above its position, in metres.")
    noise_type: landscape.NoiseType = "perlin"
    noise_octaves: landscape.Octaves = Field(4, description="More are rougher.")
    noise_frequency: landscape.Frequency = Field(0.02, description="Hills per metre.")
    seed: Seed | None = Field(None, description=_SEED)
    material: landscape.TerrainMaterial = Field("grass", description=_CUSTOM)
    position: Vec3 = Field((0, 0, 0), description="Of the centre of its base.")
    level_areas: tuple[landscape.LevelArea, ...] = Field(
        (), max_length=landscape.MAX_LEVEL_AREAS, description="Rectangles made flat, to build on."
    )


class AddWater(Landscape):
    height: Coordinate | None = Field(None, description="The surface's y. Left out, that of position, or 0.")
    size: landscape.Extent = Field((100, 100), description="Metres along x and z. 5000 reaches the horizon.")
    color: HexColor = "#2389da"
    opacity: Unit = Field(0.7, description="Over terrain, deeper water hides more.")
    wave_speed: landscape.WaveSpeed = 1
    wave_height: landscape.Height = Field(0.3, description="Metres; 0 is a mirror.")
    position: GroundPoint = Field((0, 0, 0), description="Of its centre.")


class AddPath(Landscape):
    points: tuple[GroundPoint, ...] = Field(
        min_length=2,
        max_length=landscape.MAX_PATH_POINTS,
        description="Each [x,z] or [x,y,z]. y counts only where there is no terrain.",
    )
    width: landscape.Span = 2
    material: landscape.PathMaterial = Field("stone", description=_CUSTOM)
    curved: bool = True
    raised: landscape.Height = Field(0.02, description="Metres above the ground.")
    border: bool = Field(False, description="Kerbstones.")


class AddFoliage(Landscape):
    foliage_type: landscape.FoliageType = "tree"
    center: GroundPoint = Field((0, 0, 0), description="[x,z] or [x,y,z]. y counts only if there is no terrain.")
    radius: landscape.Span = 30
    density: Unit = Field(0.5, description="1 is as close as they grow: about 3 m for trees.")
    scale_range: landscape.ScaleRange = Field((0.8, 1.2), description="At 1, a tree is 5 m tall.")
    seed: Seed | None = Field(None, description=_SEED)
    avoid_paths: bool = True
    avoid_water: bool = True
    max_slope: landscape.Slope = Field(30, description="Degrees.")


class SetSky(Arguments):
    preset: landscape.SkyPreset = Field("day", description="custom is a clear sky that reddens as its sun sinks.")
    sun_altitude: landscape.Slope | None = Field(None, description="Degrees above the horizon. At night, the moon's.")
    sun_azimuth: Coordinate | None = Field(None, description="Degrees: 0 is north (-Z), 90 east (+X).")
    sun_intensity: landscape.SunIntensity | None = Field(None, description="1 is daylight.")
    ambient_color: HexColor | None = None
    ambient_intensity: Unit | None = Field(None, description="The light in the shade.")
    fog_enabled: bool | None = Field(None, description="Left out, there is fog if any other fog argument is given.")
    fog_color: HexColor | None = Field(None, description="Left out, that of the horizon.")
    fog_start: Coordinate = Field(50, ge=0, description="Metres from the camera.")
    fog_end: Length = Field(200, description="Where nothing shows through it.")
    horizon: bool = Field(True, description="Draw scenery beyond a terrain's edge.")


ADD_TERRAIN = EngineTool(
    "gen_add_terrain",
    AddTerrain,
    "Add solid, seeded terrain to the 3D world: hills, an island, mountains, a canyon or a plateau. It gets rock "
    "on cliffs and sand beside water. Ask gen_query_ground for heights before you build on it.",
    group="landscape",
    keywords="ground land heightmap noise landscape valley desert dunes volcano mesa crater peaks ridge "
    "rolling plains grassy snowy bumpy topography elevation perlin outdoor field highlands gorge ravine "
    "slopes beach countryside",
)

ADD_WATER = EngineTool(
    "gen_add_water",
    AddWater,
    "Add a sheet of moving water to the 3D world, which mirrors the sky. It floods terrain below its height.",
    group="landscape",
    keywords="sea ocean lake pond river moat waves pool lagoon swamp bay harbor coast shore beach tide "
    "ripples reflective underwater submerge liquid puddle canal stream oasis reservoir marsh lava",
)

ADD_PATH = EngineTool(
    "gen_add_path",
    AddPath,
    "Lay a walkable path through points of the 3D world, in metres. It follows the terrain and crosses water "
    "just above the waves, also when those change later.",
    group="landscape",
    keywords="road trail street track jetty pier walkway footpath sidewalk pavement cobblestone dirt gravel "
    "lane route alley boardwalk bridge highway winding spline pave driveway causeway avenue connect dock",
)

ADD_FOLIAGE = EngineTool(
    "gen_add_foliage",
    AddFoliage,
    "Scatter plants or rocks over a circle of the 3D world, as one entity. They stand on the terrain and keep off "
    "water, paths and steep slopes, also those added later.",
    group="landscape",
    keywords="forest woods trees vegetation meadow flowers bushes boulders grass shrubs pines oaks palms "
    "jungle greenery ferns weeds grove orchard garden pebbles stones sprinkle lush overgrown barren bare "
    "nature flora hedges",
)

SET_SKY = EngineTool(
    "gen_set_sky",
    SetSky,
    "Give the 3D world a sky with clouds, a sun, ambient light and optional fog. It replaces the earlier sky and "
    "what gen_set_environment set; what you leave out comes from the preset.",
    group="landscape",
    idempotent=True,
    keywords="sunset night stars weather time of day skybox atmosphere mist sunrise dawn dusk twilight noon "
    "midnight morning evening golden overcast stormy haze foggy moon horizon daylight daytime nighttime "
    "spooky gloomy sunny hdri",
)
