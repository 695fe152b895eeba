"""Ready-made models. Each kind is built by the function of that name in one of these modules."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats, Mesh, faceted
from gamemcp_bevy.engine.geometry.props import buildings, furnishings, furniture, houses, landmarks, nature
from gamemcp_bevy.engine.geometry.props.kit import Kit, Layer
from gamemcp_bevy.engine.geometry.props.ruins import RuinKit
from gamemcp_bevy.engine.geometry.props.styles import style_of
from gamemcp_bevy.engine.world.components.worldgen import Prop
from gamemcp_bevy.shared.values.blockout import RUINABLE

_KNEE_HEIGHT = 1.0
_MODULES = (buildings, furnishings, furniture, landmarks, nature)


@dataclass(frozen=True)
class Model:
    """Attributes:
    layers: Each mesh with the linear colours of its vertices.
    radius: Of the circle that holds all of it.
    foot_radius: The same near the ground, which for a tree is its trunk.
        door: Its x and z, if there is one.
    """

    layers: dict[Layer, tuple[Mesh, Floats]]
    radius: float
    foot_radius: float
    height: float
    door: tuple[float, float] | None


@lru_cache(maxsize=1024)
def model_of(prop: Prop) -> Model:
    kit = Kit(style_of(prop.biome, prop.season), prop.variant)
    if prop.ruined and prop.kind in RUINABLE:
        kit = RuinKit(kit.style, prop.variant, model_of(prop.changed(ruined=False)).height)
    [build] = (vars(module)[prop.kind] for module in _MODULES if prop.kind in vars(module))
    (houses.varied_house if prop.kind == "house" and prop.variant >= houses.PLAIN_VARIANTS else build)(kit)
    if isinstance(kit, RuinKit):
        kit.strew_rubble()
    layers = {}
    for layer, lots in kit.layers.items():
        corners, colors = (np.vstack(column) for column in zip(*lots, strict=True))
        layers[layer] = faceted(corners.reshape(-1, 3), np.arange(3 * len(corners))), np.repeat(colors, 3, axis=0)
    x, y, z = np.vstack([mesh.positions for mesh, _ in layers.values()]).T
    reach = np.hypot(x, z)
    return Model(layers, float(reach.max()), float(reach[y < _KNEE_HEIGHT].max()), float(y.max()), kit.entrance)
