"""A world's entities as Rapier bodies and colliders, and the queries that play makes of them."""

import enum
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import rapier3d as rapier
from rapier3d import CoefficientCombineRule, Group, InteractionGroups, Isometry3, QueryFilter, SharedShape

from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.solidity import lineage, travels, volumes
from gamemcp_bevy.engine.geometry.transforms import Triple, world_matrix
from gamemcp_bevy.engine.sim.ledger import STEP_SECONDS
from gamemcp_bevy.engine.sim.shapes import pose_of, shape_of
from gamemcp_bevy.engine.sim.zones import Spot, hears_collisions, zones_of
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.components.behaviors import Behaviors
from gamemcp_bevy.engine.world.components.characters import is_character
from gamemcp_bevy.engine.world.components.interactions import Collectible, Door
from gamemcp_bevy.engine.world.components.physics import Body, Colliders

_SCENERY_FRICTION = 10.0
"""The lower of two frictions counts, so on plain scenery a body's own does."""


class Layer(enum.IntFlag):
    SOLID = enum.auto()
    LOOSE = enum.auto()
    """Collectibles that tumble about, and that characters walk through."""
    CHARACTER = enum.auto()
    AREA = enum.auto()
    ZONE = enum.auto()
    SIGHT = enum.auto()
    QUERY = enum.auto()
    SCENERY = enum.auto()
    """Besides SOLID: what stays where it is, so that a way can be planned over it."""


_MEETS = {
    Layer.SOLID: Layer.SOLID | Layer.LOOSE | Layer.CHARACTER | Layer.AREA,
    Layer.SOLID | Layer.SCENERY: Layer.SOLID | Layer.LOOSE | Layer.CHARACTER | Layer.AREA,
    Layer.LOOSE: Layer.SOLID | Layer.LOOSE | Layer.AREA,
    Layer.CHARACTER: Layer.SOLID,
    Layer.AREA: Layer.SOLID | Layer.LOOSE,
}


class Hit(NamedTuple):
    entity: str
    distance: float


def looking_for(layers: Layer, ignoring: rapier.RigidBodyHandle | None = None) -> QueryFilter:
    return QueryFilter(groups=InteractionGroups(Group(Layer.QUERY), Group(layers)), exclude_rigid_body=ignoring)


class Physics:
    """Only what can move has a body. It carries the colliders of its entity and of that entity's descendants.

    Attributes:
        loose: The dynamic bodies.
        steered: By entity, the kinematic bodies that must follow when it moves.
        sliding: Plain entities that play has set moving, and that need a body from then on.
        jointed: Entities that need a body even if they stand still.
        floor: The height of the lowest thing that stands still.
        scenery_revision: Rises when anything of the SCENERY layer comes or goes.
    """

    def __init__(self, world: World, matrix_now: Callable[[str], Floats]) -> None:
        self.rapier = rapier.PhysicsWorld()
        self.rapier.set_num_threads(1)
        self.rapier.integration_parameters.dt = STEP_SECONDS
        self._events = rapier.ChannelEventCollector()
        self.rapier.event_handler = self._events  # type: ignore[assignment]
        self.queries = self.rapier.query_pipeline
        self.handles: dict[str, rapier.RigidBodyHandle] = {}
        self.loose: dict[str, rapier.RigidBody] = {}
        self.steered: dict[str, dict[str, rapier.RigidBody]] = {}
        self.sliding: set[str] = set()
        self.jointed: set[str] = set()
        self.spots: dict[rapier.ColliderHandle, Spot] = {}
        self.floor = math.inf
        self.scenery_revision = 0
        self._scenery: set[str] = set()
        self._world = world
        self._matrix_now = matrix_now
        self._colliders: dict[str, list[rapier.ColliderHandle]] = {}
        self._leaders: dict[str, list[str]] = {}

    def add(self, entities: Iterable[Entity]) -> None:
        """Parents must come before their children."""
        entities = list(entities)
        for entity in entities:
            line = list(lineage(self._world, entity))
            self._add_body(line)
            self._add_volumes(line)
            for spot, shape, pose in zones_of(self._world, entity):
                # A door's zone must not swing away with it.
                carrier = self.carrier(line[1:] if spot.kind == "door" else line)
                collider = rapier.Collider.new(shape).sensor(True).density(0)
                self._attach(spot, collider, pose, carrier, Layer.SIGHT if spot.kind == "sight" else Layer.ZONE)
        for entity in entities:
            if entity.name in self.loose:
                self._weigh(entity)

    def remove(self, name: str) -> None:
        if name in self._scenery:
            self._scenery.remove(name)
            self.scenery_revision += 1
        for collider in self._colliders.pop(name, ()):
            del self.spots[collider]
            self.rapier.remove_collider(collider)
        for leader in self._leaders.pop(name, ()):
            del self.steered[leader][name]
        self.loose.pop(name, None)
        if name in self.handles:
            self.rapier.remove_body(self.handles.pop(name))

    def add_capsule(self, name: str, shape: SharedShape, offset: float) -> None:
        """Give a character's body its collider, some metres above its origin."""
        collider = rapier.Collider.new(shape).translation((0, offset, 0)).friction(0)
        self._register(Spot(name, "solid"), collider, name, Layer.CHARACTER)

    def carrier(self, line: list[Entity]) -> Entity | None:
        """The first of a lineage that has a body."""
        return next((entity for entity in line if entity.name in self.handles), None)

    def has_solids(self, name: str) -> bool:
        return any(self.spots[collider].kind == "solid" for collider in self._colliders.get(name, ()))

    def step(self) -> list[tuple[str, str]]:
        """Returns the pairs of entities that began to touch, where one of them listens for that."""
        self.rapier.step()
        return [
            (self.spots[event.collider1].entity, self.spots[event.collider2].entity)
            for event in self._events.drain_collision_events()
            if event.started and event.collider1 in self.spots and event.collider2 in self.spots
        ]

    def overlapping(self, shape: SharedShape, position: Triple, wanted: QueryFilter) -> set[Spot]:
        found: list[rapier.ColliderHandle] = []
        self.queries.intersect_shape(Isometry3(position), shape, found.append, wanted)
        return {self.spots[collider] for collider in found}

    def cast(self, origin: Triple, direction: Triple, metres: float, wanted: QueryFilter) -> Hit | None:
        """The first thing along a unit direction."""
        hit = self.queries.cast_ray(rapier.Ray(origin, direction), metres, True, wanted)
        return hit and Hit(self.spots[hit[0]].entity, hit[1])

    def _add_body(self, line: list[Entity]) -> None:
        entity, name = line[0], line[0].name
        body = entity.get(Body)
        kind = body.body_type if body else "static"
        if is_character(entity):
            builder = rapier.RigidBody.kinematic_position_based()
        elif body and kind == "dynamic" and self._world.is_shown(entity):
            builder = rapier.RigidBody.dynamic().gravity_scale(body.gravity_scale)
            builder = builder.linear_damping(body.linear_damping).angular_damping(body.angular_damping)
            if body.lock_rotation:
                builder = builder.locked_axes(rapier.LockedAxes.ROTATION_LOCKED)
        elif kind == "kinematic" or name in self.sliding or entity.get(Door) or entity.get(Behaviors):
            builder = rapier.RigidBody.kinematic_position_based()
            self._leaders[name] = [holder.name for holder in line]
        elif name in self.jointed and self.carrier(line) is None:
            builder = rapier.RigidBody.fixed()
        else:
            return
        self.handles[name] = self.rapier.add_body(builder.position(pose_of(self._matrix_now(name))))
        added = self.rapier.rigid_bodies[self.handles[name]]
        if added.is_dynamic:
            self.loose[name] = added
        for leader in self._leaders.get(name, ()):
            self.steered.setdefault(leader, {})[name] = added

    def _add_volumes(self, line: list[Entity]) -> None:
        entity, carrier = line[0], self.carrier(line)
        is_loose = carrier is not None and carrier.name in self.loose
        is_pickup = any(Collectible.key in holder.components for holder in line)
        is_passable = any(map(is_character, line)) or (is_pickup and not is_loose)
        stays = not is_loose and not any(travels(holder) or Door.key in holder.components for holder in line)
        body = next(filter(None, (holder.get(Body) for holder in line)), None)
        for volume in volumes(self._world, entity, shown=self._world.is_shown(entity)):
            if is_passable and not volume.is_trigger:
                continue
            is_exact = Colliders.key in entity.components
            shape, pose = shape_of(volume, dynamic=is_loose or volume.is_trigger, exact=is_exact)
            collider = (
                rapier.Collider.new(shape)
                .sensor(volume.is_trigger)
                .density(0 if volume.is_trigger else 1)
                .friction(body.friction if body else _SCENERY_FRICTION)
                .friction_combine_rule(CoefficientCombineRule.MIN)
                .restitution(body.restitution if body else 0)
                .restitution_combine_rule(CoefficientCombineRule.MAX)
            )
            if any(map(hears_collisions, line)):
                collider = collider.active_events(rapier.ActiveEvents.COLLISION_EVENTS)
            layer = Layer.AREA if volume.is_trigger else Layer.LOOSE if is_pickup else Layer.SOLID
            if layer == Layer.SOLID and stays:
                layer |= Layer.SCENERY
                self._scenery.add(entity.name)
                self.scenery_revision += 1
            self._attach(Spot(entity.name, "area" if volume.is_trigger else "solid"), collider, pose, carrier, layer)
            if not is_loose:
                self.floor = min(self.floor, shape.compute_aabb(pose).mins.y)

    def _attach(
        self, spot: Spot, collider: rapier.ColliderBuilder, pose: Isometry3, carrier: Entity | None, layer: Layer
    ) -> None:
        if carrier is not None:
            pose = pose_of(world_matrix(self._world, carrier)).inverse() * pose
        self._register(spot, collider.position(pose), carrier.name if carrier else None, layer)

    def _register(self, spot: Spot, collider: rapier.ColliderBuilder, carrier: str | None, layer: Layer) -> None:
        groups = InteractionGroups(Group(layer), Group(_MEETS.get(layer, 0) | Layer.QUERY))
        handle = self.rapier.add_collider(collider.collision_groups(groups), self.handles.get(carrier or ""))
        self.spots[handle] = spot
        self._colliders.setdefault(spot.entity, []).append(handle)

    def _weigh(self, entity: Entity) -> None:
        settings, body = entity.get(Body), self.loose[entity.name]
        colliders = [self.rapier.colliders[handle] for handle in body.colliders]
        volume = sum(collider.mass for collider in colliders)
        mass = (settings and settings.mass) or max(volume, 1.0)
        if volume > 1e-9:
            for collider in colliders:
                collider.density *= mass / volume
        else:
            body.set_additional_mass(mass)
        body.recompute_mass_properties_from_colliders(self.rapier.colliders)
