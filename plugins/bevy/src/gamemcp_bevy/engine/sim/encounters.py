"""What happens when the player comes near, touches or clicks something."""

import math

from gamemcp_bevy.engine.geometry.solidity import lineage
from gamemcp_bevy.engine.geometry.transforms import Triple, triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.actions import Actions
from gamemcp_bevy.engine.sim.avatar import Avatar
from gamemcp_bevy.engine.sim.camera import Rig
from gamemcp_bevy.engine.sim.doors import Doors
from gamemcp_bevy.engine.sim.effects import Effects
from gamemcp_bevy.engine.sim.frame import Ray
from gamemcp_bevy.engine.sim.physics import Layer, looking_for
from gamemcp_bevy.engine.sim.rules import Rules
from gamemcp_bevy.engine.sim.stage import Stage
from gamemcp_bevy.engine.sim.talk import Talk
from gamemcp_bevy.engine.sim.zones import CLICK_METRES, Spot, click_reach, dialogue_of
from gamemcp_bevy.engine.world import Entity
from gamemcp_bevy.engine.world.components.interactions import Collectible, Door, Teleporter
from gamemcp_bevy.engine.world.components.interface import Tooltip
from gamemcp_bevy.shared.tools.interactions import DOOR_STATE
from gamemcp_bevy.shared.tools.interface import Notification

_CLICKED = Layer.SOLID | Layer.LOOSE | Layer.CHARACTER | Layer.SIGHT
_GAZE_RADIANS = math.radians(20)
_FARTHEST_CLICK = 20_000.0


class Encounters:
    """Attributes:
    occupied: The zones that the player is in, and what it touches.
    """

    def __init__(
        self, stage: Stage, rules: Rules, actions: Actions, doors: Doors, talk: Talk, effects: Effects, camera: Rig
    ) -> None:
        self.occupied: set[Spot] = set()
        self._stage = stage
        self._ledger = stage.ledger
        self._rules = rules
        self._actions = actions
        self._doors = doors
        self._talk = talk
        self._effects = effects
        self._camera = camera
        self._touched: set[str] = set()
        self._arrivals = 0
        self._returns: dict[str, float] = {}
        self._tooltips_since: dict[str, float] = {}

    @property
    def tooltips(self) -> list[str]:
        entities, now = self._stage.world.entities, self._ledger.seconds
        return [
            name
            for name, since in self._tooltips_since.items()
            if name in entities
            and (tooltip := entities[name].get(Tooltip))
            and now - since < (tooltip.duration or math.inf)
        ]

    def update(self, avatar: Avatar) -> None:
        before, self.occupied = self.occupied, avatar.spots()
        # Arriving in a portal must not send the player on, or two that face each other would never let go.
        has_arrived, self._arrivals = avatar.arrivals != self._arrivals, avatar.arrivals
        if before != self.occupied:
            for spot in sorted(before - self.occupied):
                if self._is_on(spot) and spot.kind in ("near", "around", "area"):
                    self._rules.crossed(spot, inwards=False)
            self._touch(avatar)
        for name in sorted(self._touched):
            if name in self._stage.world.entities:
                self._rules.stays_in(name)
        looked_at = []
        for spot in sorted(self.occupied):
            if spot.kind != "solid" and self._is_on(spot) and not (has_arrived and spot.kind == "portal"):
                entity = self._stage.world.entities[spot.entity]
                self._meet(avatar, entity, spot, is_new=spot not in before)
                if spot.kind == "tooltip" and self._notices(avatar, entity):
                    looked_at.append(entity)
        self._show_tooltips(looked_at)

    def bring_back(self) -> None:
        """Respawn the collectibles that are due."""
        for name in [name for name, due in self._returns.items() if self._ledger.seconds >= due]:
            del self._returns[name]
            if name in self._stage.world.entities and self._actions.switch(name, on=True):
                self._ledger.emit("returned", name)

    def aimed_at(self, avatar: Avatar, ray: Ray) -> Entity | None:
        """What a click along a ray would work on."""
        world = self._stage.world
        hit = self._stage.physics.cast(ray.origin, ray.direction, _FARTHEST_CLICK, looking_for(_CLICKED, avatar.handle))
        line = lineage(world, world.entities[hit.entity]) if hit else ()
        return next((holder for holder in line if click_reach(world, holder)), None)

    def at_hand(self, avatar: Avatar) -> Entity | None:
        """The nearest thing that the player can click from here."""
        near = sorted(
            (self.distance(avatar, s.entity), s.entity) for s in self.occupied if s.kind == "reach" and self._is_on(s)
        )
        entities = (self._stage.world.entities[name] for _, name in near)
        return next((entity for entity in entities if self.why_not_clickable(avatar, entity) is None), None)

    def distance(self, avatar: Avatar, name: str) -> float:
        return math.dist(avatar.position, self._stage.nearest_point(name, avatar.position))

    def why_not_clickable(self, avatar: Avatar, entity: Entity) -> str | None:
        name, reach = entity.name, click_reach(self._stage.world, entity)
        if not self._stage.is_on(entity):
            return f"{name!r} is disabled, destroyed or collected"
        if not reach:
            return f"{name!r} does nothing when clicked: it has no click trigger, link, door or dialogue, or is hidden"
        if (distance := self.distance(avatar, name)) > reach:
            return f"{name!r} is {distance:.1f} m away, and can be clicked from {reach:g} m"
        points = (self._stage.nearest_point(name, avatar.eyes), triple(self._stage.box(name)[:3, 3]))
        first, second = (self._in_the_way(avatar, name, point) for point in points)
        return f"{name!r} is out of sight behind {first!r}" if first and second else None

    def click(self, avatar: Avatar, entity: Entity) -> None:
        distance = self.distance(avatar, entity.name)
        if distance > click_reach(self._stage.world, entity):
            self._effects.notify(Notification(text="Too far away", duration=1))
            return
        door, dialogue = entity.get(Door), dialogue_of(self._stage.world, entity)
        if door and door.trigger == "click" and distance <= CLICK_METRES:
            if self._ledger.state(entity.name, DOOR_STATE):
                self._doors.set_open(entity.name, False, None)
            else:
                self._try_door(avatar, entity.name, door, explains=True)
        if dialogue and distance <= dialogue.trigger_radius:
            if self._talk.partner != entity.name:
                self._talk.begin(entity.name, dialogue)
            elif self._talk.speech and not self._talk.speech.choices:
                self._talk.end()
        self._rules.clicked(entity, distance)

    def _is_on(self, spot: Spot) -> bool:
        entity = self._stage.world.entities.get(spot.entity)
        return entity is not None and self._stage.is_on(entity)

    def _touch(self, avatar: Avatar) -> None:
        rules = self._rules
        felt = (
            spot for spot in self.occupied if spot.kind in ("solid", "area", "pickup", "portal") and self._is_on(spot)
        )
        before, self._touched = self._touched, {name for spot in felt for name in rules.listeners(spot.entity)}
        for name in sorted(self._touched - before):
            if name in self._stage.world.entities:
                rules.collided(name, avatar.name)

    def _meet(self, avatar: Avatar, entity: Entity, spot: Spot, *, is_new: bool) -> None:
        if spot.kind in ("near", "around", "area"):
            if is_new:
                self._rules.crossed(spot, inwards=True)
            if spot.kind == "near":
                self._rules.stays_near(spot, is_new=is_new)
        elif spot.kind == "door" and (door := entity.get(Door)) and door.trigger == "proximity":
            self._try_door(avatar, entity.name, door, explains=is_new)
        elif not is_new:
            return
        elif spot.kind == "pickup" and (collectible := entity.get(Collectible)):
            self._collect(entity.name, collectible)
        elif spot.kind == "portal" and (teleporter := entity.get(Teleporter)):
            self._travel(avatar, entity.name, teleporter)
        elif spot.kind == "checkpoint":
            avatar.touch_checkpoint(entity.name)
        elif spot.kind == "talk" and self._talk.partner is None:
            dialogue = dialogue_of(self._stage.world, entity)
            if dialogue and dialogue.trigger == "proximity":
                self._talk.begin(entity.name, dialogue)

    def _try_door(self, avatar: Avatar, name: str, door: Door, *, explains: bool) -> None:
        key = self._doors.missing_key(door)
        if key is None:
            self._doors.set_open(name, True, avatar.position)
        elif explains and not self._ledger.state(name, DOOR_STATE):
            self._ledger.emit("locked", name, key)
            self._effects.notify(Notification(text=f"Locked. It needs: {key}", icon="key"))

    def _collect(self, name: str, collectible: Collectible) -> None:
        effects, position = self._effects, self._stage.position(name)
        self._actions.switch(name, on=False)
        self._ledger.inventory[self._actions.originals.get(name, name)] += 1
        self._ledger.categories_held.add(collectible.category)
        self._ledger.emit("collected", name)
        if collectible.value:
            self._actions.add_score(name, collectible.value, collectible.category)
        effects.sound(collectible.pickup_sound, name)
        if collectible.pickup_effect == "sparkle":
            effects.burst("sparkle", position)
        elif collectible.pickup_effect == "dissolve":
            effects.animate(name, "dissolve")
        if collectible.respawn_time is not None:
            self._returns[name] = self._ledger.seconds + collectible.respawn_time

    def _travel(self, avatar: Avatar, name: str, teleporter: Teleporter) -> None:
        effects, start = self._effects, avatar.position
        self._actions.teleport(name, teleporter.destination)
        effects.sound(teleporter.sound, name)
        if teleporter.effect == "fade":
            effects.fade()
        elif teleporter.effect == "particles":
            effects.burst("particles", start)
            effects.burst("particles", avatar.position)

    def _notices(self, avatar: Avatar, entity: Entity) -> bool:
        tooltip = entity.get(Tooltip)
        if tooltip is None or tooltip.trigger == "proximity":
            return tooltip is not None
        gaze = vectors.forward(self._camera.heading(avatar))
        centre = triple(self._stage.box(entity.name)[:3, 3])
        ahead = vectors.plus(avatar.eyes, vectors.scaled(gaze, vectors.ground_distance(avatar.eyes, centre)))
        seen = self._stage.nearest_point(entity.name, ahead)
        angle = math.remainder(vectors.heading(vectors.minus(seen, avatar.eyes)) - vectors.heading(gaze), math.tau)
        return abs(angle) < _GAZE_RADIANS and self._in_the_way(avatar, entity.name, seen) is None

    def _show_tooltips(self, entities: list[Entity]) -> None:
        before = self._tooltips_since
        self._tooltips_since = {entity.name: before.get(entity.name, self._ledger.seconds) for entity in entities}
        for entity in entities:
            if entity.name not in before and (tooltip := entity.get(Tooltip)):
                self._ledger.emit("tooltip_shown", entity.name, tooltip.text)

    def _in_the_way(self, avatar: Avatar, name: str, point: Triple) -> str | None:
        world, towards = self._stage.world, vectors.minus(point, avatar.eyes)
        metres = math.hypot(*towards) - 0.15
        hit = (
            self._stage.physics.cast(avatar.eyes, vectors.unit(towards), metres, looking_for(Layer.SOLID))
            if metres > 0
            else None
        )
        if hit is None or any(holder.name == name for holder in lineage(world, world.entities[hit.entity])):
            return None
        return hit.entity
