"""The one way from an entity's components to what is drawn, exported, measured or walked on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, TypeVar

from gamemcp_bevy.engine.geometry.mesh import Mesh
from gamemcp_bevy.engine.geometry.transforms import world_matrix
from gamemcp_bevy.engine.world import Component, Entity, Transform, World
from gamemcp_bevy.engine.world.component import Stored
from gamemcp_bevy.engine.world.components.appearance import Material
from gamemcp_bevy.engine.world.entity import IDENTITY

C = TypeVar("C", bound=Component)


@dataclass(frozen=True, slots=True)
class Surface:
    """A complete material, with the fields of `Material`. Equal surfaces are shared.

    Attributes:
        alpha_mode: None blends if the colour's alpha is below 1; read `blending` for the outcome.
        texture: A PNG or JPEG file for the base colour. The mesh needs uvs.
        waves: The height and speed of water, which the view moves. The mesh has them as they are at time 0.
        is_terrain: The view adds detail and cliffs of its own.
        thickness: Metres of glass through which the view bends what is behind, if it is glass.
    """

    color: tuple[float, ...] = (0.8, 0.8, 0.8, 1.0)
    metallic: float = 0.0
    roughness: float = 0.5
    reflectance: float = 0.5
    emissive: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)
    alpha_mode: str | None = None
    unlit: bool = False
    double_sided: bool = False
    texture: bytes | None = None
    waves: tuple[float, float] | None = None
    is_terrain: bool = False
    thickness: float = 0.0

    @property
    def is_glass(self) -> bool:
        """See-through and polished, so that it reflects in full however clear it is."""
        is_plain = not (self.unlit or self.texture or self.waves or any(self.emissive[:3]))
        return is_plain and self.blending == "blend" and self.color[3] > 0 and self.roughness <= 0.2

    @property
    def blending(self) -> str:
        return self.alpha_mode or ("blend" if self.color[3] < 1 else "opaque")


@dataclass(frozen=True, slots=True)
class Part:
    """One mesh of an entity.

    Attributes:
        transform: Relative to the entity.
        solid: Whether it stops players, bodies and rays; grass and water do not.
        scenery: Whether it is backdrop, such as a sky or a sea, which framing leaves out.
        shines: How much light it sheds if it glows, as a multiple of the usual.
        from_file: Whether it only stands for part of a model's file, which is drawn and exported in its place.
    """

    mesh: Mesh
    surface: Surface = Surface()
    transform: Transform = IDENTITY
    solid: bool = True
    scenery: bool = False
    casts_shadow: bool = True
    shines: float = 1.0
    from_file: bool = False


Builder = Callable[[World, Entity, C], Iterable[Part]]
_builders: dict[str, Builder[Any]] = {}
_dependencies: dict[type[Component], tuple[type[Stored], ...]] = {}


def drawable(kind: type[C], *, uses: Iterable[type[Stored]] = ()) -> Callable[[Builder[C]], Builder[C]]:
    """Register the function that builds a component's parts, in its entity's own space.

    It runs again when the entity's components change. If it also reads other entities or
    singletons, name their kinds in `uses`: it then runs again when they change or it moves.
    """

    def register(builder: Builder[C]) -> Builder[C]:
        _builders[kind.key] = builder
        if uses:
            _dependencies[kind] = tuple(uses)
        return builder

    return register


def drawn_keys(entity: Entity) -> list[str]:
    """The keys of an entity's components that have parts."""
    return sorted(_builders.keys() & entity.components.keys())


def dependent_names(world: World) -> set[str]:
    """The entities whose parts may change when other entities do."""
    return {entity.name for kind in _dependencies for entity, _ in world.having(kind)}


def parts_of(world: World, entity: Entity) -> tuple[Part, ...]:
    """An entity's parts. The very same tuple comes back for as long as it is still right."""
    memo = world.memo(entity.name)
    components, version, built_from, parts = memo.get("parts", (None, None, None, ()))
    if components is not entity.components or (built_from and version != world.version):
        # What is draped over the ground is built where the document has it, even if a frame shows it elsewhere.
        authored = world.entities.get(entity.name, entity)
        if authored.transform is not entity.transform:
            entity = replace(entity, transform=authored.transform, parent=authored.parent)
        sources = _sources(world, entity)
        if components is not entity.components or built_from != sources:
            parts = _build(world, entity)
        memo["parts"] = (entity.components, world.version, sources, parts)
    result: tuple[Part, ...] = parts
    return result


def _sources(world: World, entity: Entity) -> tuple[object, ...]:
    """Differs whenever anything does that the entity's parts are built from, its own components aside."""
    used = [other for kind, others in _dependencies.items() if kind.key in entity.components for other in others]
    if not used:
        return ()
    # A revision does not rise when a holder's parent moves or hides.
    children = [e for kind in used if issubclass(kind, Component) for e, _ in world.having(kind) if e.parent]
    places = [(world_matrix(world, e).tobytes(), world.is_shown(e)) for e in children]
    return (world_matrix(world, entity).tobytes(), *(world.revision(kind.key) for kind in used), *places)


def _build(world: World, entity: Entity) -> tuple[Part, ...]:
    parts = [part for key in drawn_keys(entity) for part in _builders[key](world, entity, entity.components[key])]
    if material := entity.get(Material):
        parts = [replace(part, surface=_painted(part.surface, material)) for part in parts]
    return tuple(parts)


@lru_cache(maxsize=4096)
def _painted(surface: Surface, material: Material) -> Surface:
    return replace(surface, **{field: value for field, value in material if value is not None})
