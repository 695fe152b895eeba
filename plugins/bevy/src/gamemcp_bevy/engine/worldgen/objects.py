"""Groups a world's bodies into the objects that a person would see, so that each is judged as a whole."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gamemcp_bevy.engine.geometry.bounds import Bounds, union
from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.raster import batches, spread
from gamemcp_bevy.engine.geometry.solidity import lineage
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.appearance import Material
from gamemcp_bevy.engine.world.components.behaviors import Behaviors
from gamemcp_bevy.engine.world.components.characters import Npc, Player
from gamemcp_bevy.engine.world.components.interactions import Collectible, Teleporter
from gamemcp_bevy.engine.world.components.interface import Sign
from gamemcp_bevy.engine.world.components.models import Model
from gamemcp_bevy.engine.world.components.physics import Body
from gamemcp_bevy.engine.world.components.staging import Light
from gamemcp_bevy.engine.world.components.worldgen import Prop, Tags
from gamemcp_bevy.engine.worldgen.bodies import Stage, corners_of

TOUCHING = 0.15
"""Metres."""
_PILE = 50
"""Shapes that touch this many others on average are taken as one heap, which saves visiting every pair."""
_MAY_HOVER = {kind.key for kind in (Behaviors, Npc, Player, Collectible, Teleporter, Sign, Light, Body)}


@dataclass(frozen=True)
class Thing:
    """An entity with no parent, with all its descendants.

    Attributes:
        is_whole: It is a complete object, such as a prop or a model, and not one shape among several.
        may_hover: It moves, shines or was tagged so that it need not stand on anything.
    """

    root: Entity
    members: list[Entity]
    box: Bounds
    is_whole: bool
    may_hover: bool


def things_of(world: World, stage: Stage) -> list[Thing]:
    families: dict[str, list[tuple[Entity, Bounds]]] = defaultdict(list)
    floors = {name for name, _, _ in stage.floor.meshes}
    for entity, box in stage.bodies:
        # What is parented to the floor is not thereby one object.
        *_, root = (above for above in lineage(world, entity) if above.name not in floors)
        families[root.name].append((entity, box))
    things = []
    for name, family in families.items():
        root, members = world.entities[name], [entity for entity, _ in family]
        tags = root.get(Tags) or Tags()
        is_whole = Prop.key in root.components or Model.key in root.components or tags.tier != "untiered"
        may_hover = tags.role in ("ground", "lighting", "audio") and Prop.key not in root.components
        may_hover |= any(not _MAY_HOVER.isdisjoint(entity.components) for entity in (root, *members))
        may_hover |= all(_shines(member) for member in members)
        things.append(Thing(root, members, union(box for _, box in family) or family[0][1], is_whole, may_hover))
    return things


def touching_pairs(low: Floats, high: Floats) -> Iterator[tuple[int, int]]:
    """The boxes that meet, found by sweeping along X."""
    order = np.argsort(low[:, 0])
    counts = np.searchsorted(low[order, 0], high[order, 0], side="right") - np.arange(1, len(order) + 1)
    for batch in batches(counts):
        member, offset = spread(counts[batch])
        one, other = order[batch[member]], order[batch[member] + 1 + offset]
        meet = ((low[one] <= high[other]) & (low[other] <= high[one])).all(axis=1)
        yield from zip(one[meet].tolist(), other[meet].tolist(), strict=True)


def assemblies(things: list[Thing]) -> list[list[Thing]]:
    """Loose shapes that touch are one assembly. A whole object is one by itself."""
    loose = [thing for thing in things if not thing.is_whole]
    leaders = list(range(len(loose)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    low, high = corners_of(thing.box for thing in loose)
    for count, (one, other) in enumerate(touching_pairs(low, high + TOUCHING)):
        if count > _PILE * len(loose):
            leaders[:] = [0] * len(loose)
            break
        leaders[leader(one)] = leader(other)
    groups: dict[int, list[Thing]] = defaultdict(list)
    for index, thing in enumerate(loose):
        groups[leader(index)].append(thing)
    return [*groups.values(), *([thing] for thing in things if thing.is_whole)]


def _shines(entity: Entity) -> bool:
    material = entity.get(Material) or Material()
    return bool(material.unlit or any((material.emissive or (0,))[:3]) or (material.color or (1,))[-1] < 1)
