"""Models that came from files."""

from collections.abc import Iterable

from gamemcp_bevy.engine.geometry.models import restore_parts
from gamemcp_bevy.engine.geometry.parts import Part, drawable
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.models import Model


@drawable(Model)
def model_parts(world: World, entity: Entity, model: Model) -> Iterable[Part]:
    return restore_parts(world.assets, model)
