"""What triggers and links can do."""

import itertools
import math
from collections import deque
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from gamemcp_bevy.engine.geometry.solidity import family
from gamemcp_bevy.engine.geometry.transforms import Triple, triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.avatar import Avatar
from gamemcp_bevy.engine.sim.character import Character
from gamemcp_bevy.engine.sim.doors import Doors
from gamemcp_bevy.engine.sim.effects import Effects
from gamemcp_bevy.engine.sim.fate import Fate
from gamemcp_bevy.engine.sim.ledger import HEALTH, Ending
from gamemcp_bevy.engine.sim.stage import Stage
from gamemcp_bevy.engine.world import Entity
from gamemcp_bevy.engine.world.components.characters import Player
from gamemcp_bevy.engine.world.components.interactions import Door, Triggers
from gamemcp_bevy.engine.world.components.interface import Hud, Sign
from gamemcp_bevy.engine.world.components.physics import Joints
from gamemcp_bevy.shared.tools.interactions import DEFAULT_STATE, DOOR_STATE, Link, Trigger
from gamemcp_bevy.shared.tools.interface import Notification

MAX_SPAWNED = 1_000
"""Entities that spawn actions keep in the world. Beyond it, the oldest copies go."""
_SLIDE_METRES_A_SECOND = 2.0


class Cast(Protocol):
    """Who is in play now."""

    avatar: Avatar | None

    def character(self, name: str | None) -> Character | None: ...


@dataclass
class _Slide:
    start: Triple
    end: Triple
    since: float


class Actions:
    """Attributes:
    originals: For each spawned entity, the one that it is a copy of.
    fate: The player's health, and how play ends.
    """

    def __init__(self, stage: Stage, cast: Cast, doors: Doors, effects: Effects) -> None:
        self.originals: dict[str, str] = {}
        self.fate = Fate(stage)
        self._stage = stage
        self._ledger = stage.ledger
        self._cast = cast
        self._doors = doors
        self._effects = effects
        self._destroyed: set[str] = set()
        self._slides: dict[str, _Slide] = {}
        self._homes: dict[str, Triple] = {}
        self._copies: deque[list[str]] = deque()
        self._serials = itertools.count(1)

    def run_trigger(self, source: str, trigger: Trigger) -> None:
        target = trigger.target_id or source
        if target not in self._stage.world.entities:
            return
        match trigger.action, trigger.destination:
            case "teleport", tuple(destination):
                self.teleport(source, destination, trigger.target_id)
            case "spawn", destination:
                self._spawn(target, destination or self._above(source))
            case "animate", tuple(destination):
                self._slide(target, destination)
            case "add_score", _:
                self.add_score(source, trigger.amount, trigger.category)
            case "damage", _:
                self.fate.hurt(self._cast.avatar, source, trigger.amount, trigger.duration)
            case action, _:
                details = {"animate": trigger.animation, "play_sound": trigger.sound, "load_world": trigger.world}
                details["toggle_state"] = trigger.state_key
                self._run(action, details.get(action, trigger.text) or "", target, source)

    def run_link(self, source: str, link: Link) -> None:
        action, _, detail = link.target_action.partition(":")
        target = link.target_id
        match action:
            case "teleport":
                self.teleport(source, self._above(target))
            case "spawn":
                self._spawn(target, self._stage.position(target))
            case "add_score":
                amount, _, category = detail.partition(":")
                self.add_score(source, int(amount or 1), category or "points")
            case "damage":
                amount, _, seconds = detail.partition(":")
                self.fate.hurt(self._cast.avatar, source, int(amount), float(seconds or 0))
            case _:
                self._run(action, detail, target, source)

    def add_score(self, source: str, amount: int, category: str) -> None:
        if category == HEALTH:
            self.fate.change_health(self._cast.avatar, source, amount)
            return
        self._ledger.scores[category] += amount
        self._ledger.emit("scored", source, category, amount=amount, total=self._ledger.scores[category])

    def teleport(self, source: str, destination: Triple, traveller: str | None = None) -> None:
        """Of the player, unless another entity is named."""
        character = self._cast.character(traveller)
        if character is not None:
            character.place(destination)
        elif traveller is not None:
            self._stage.unpose(traveller)
            self._stage.change(self._moved(self._stage.world.entities[traveller], destination))
        else:
            return
        self._ledger.emit("teleported", source, position=vectors.rounded(destination))

    def switch(self, name: str, *, on: bool) -> bool:
        """Show it and let it act, or the reverse. Returns whether that changed anything."""
        stage, entity = self._stage, self._stage.world.entities[name]
        if name in self._destroyed or (entity.visible and name not in stage.off if on else name in stage.off):
            return False
        (stage.off.discard if on else stage.off.add)(name)
        if name in stage.physics.loose:
            entity = self._moved(entity, stage.position(name))
        stage.change(replace(entity, visible=on))
        return True

    def forget(self, names: set[str]) -> None:
        """These are about to be edited, and begin anew. Copies that may depend on them go."""
        entities = self._stage.world.entities
        for copy in list(self._copies):
            if any(not names.isdisjoint((entities[name].parent, name, *entities[name].references())) for name in copy):
                self._remove_copy(copy)
        self._destroyed -= names
        for name in names:
            self._slides.pop(name, None)
            self._homes.pop(name, None)

    def seconds_of_sliding_left(self) -> float:
        ends = (s.since + math.dist(s.start, s.end) / _SLIDE_METRES_A_SECOND for s in self._slides.values())
        return max(ends, default=self._ledger.seconds) - self._ledger.seconds

    def update(self) -> None:
        self.fate.update(self._cast.avatar)
        for name, slide in list(self._slides.items()):
            entity = self._stage.world.entities.get(name)
            duration = max(math.dist(slide.start, slide.end) / _SLIDE_METRES_A_SECOND, 1e-3)
            share = (self._ledger.seconds - slide.since) / duration
            if entity is None or share > 1:
                del self._slides[name]
            if entity is not None:
                moved = self._moved(entity, vectors.between(slide.start, slide.end, min(share, 1)))
                self._stage.pose(name, moved.transform)
                if share > 1:
                    # Routes are planned on the world, so it has to learn where this has gone.
                    self._stage.unpose(name)
                    self._stage.change(moved)

    def _run(self, action: str, detail: str, target: str, source: str) -> None:
        entity, effects = self._stage.world.entities[target], self._effects
        is_door = Door.key in entity.components
        if action in ("animate", "play_animation"):
            action = detail or ("open" if is_door else "bounce")
        match action:
            case "enable" | "disable":
                if self.switch(target, on=action == "enable"):
                    self._ledger.emit(f"{action}d", target)
            case "destroy":
                self.switch(target, on=False)
                if target not in self._destroyed:
                    self._destroyed.add(target)
                    self._ledger.emit("destroyed", target)
            case "toggle_state" | "set_state" | "clear_state":
                key = detail or (DOOR_STATE if is_door else DEFAULT_STATE)
                toggled = not self._ledger.state(target, key)
                self._set_state(entity, key, toggled if action == "toggle_state" else action == "set_state")
            case "open" | "close":
                self._set_state(entity, DOOR_STATE, action == "open")
            case "win" | "lose":
                self.fate.end(self._cast.avatar, Ending("won" if action == "win" else "lost", detail, source))
            case "kill":
                self.fate.kill(self._cast.avatar, source)
            case "restart" | "load_world":
                self.fate.go_on(detail if action == "load_world" else None, source)
            case "checkpoint":
                if avatar := self._cast.avatar:
                    avatar.touch_checkpoint(target)
            case "play_sound":
                effects.sound(detail or "chime", target, self._stage.position(target))
            case "show_text":
                self._show_text(entity, detail)
            case _:
                effects.animate(target, action)
                self._ledger.emit("animated", target, action)

    def _set_state(self, entity: Entity, key: str, value: bool) -> None:
        if key == DOOR_STATE and Door.key in entity.components:
            avatar = self._cast.avatar
            self._doors.set_open(entity.name, value, avatar.position if avatar else None)
        else:
            self._ledger.set_state(entity.name, key, value)

    def _show_text(self, entity: Entity, text: str) -> None:
        sign, hud = entity.get(Sign), entity.get(Hud)
        if sign is not None:
            self._stage.change(entity.having(sign.changed(text=text)))
        elif hud is not None and hud.element_type == "text":
            self._stage.change(entity.having(hud.model_copy(update={"initial_value": text})))
        else:
            self._effects.notify(Notification(text=text, duration=3 + len(text) / 40))
        self._ledger.emit("text_shown", entity.name, text)

    def _slide(self, name: str, destination: Triple) -> None:
        """To the destination or, if it is there already, back to where it was authored."""
        stage = self._stage
        if name in self._slides:
            return
        start = stage.position(name)
        home = self._homes.setdefault(name, start)
        self._slides[name] = _Slide(
            start, home if math.dist(start, destination) < 0.01 else destination, self._ledger.seconds
        )
        if name not in stage.physics.sliding:
            stage.physics.sliding.add(name)
            stage.change(stage.world.entities[name])
        self._ledger.emit("animated", name, "slide")

    def _spawn(self, template: str, position: Triple) -> None:
        world = self._stage.world
        members = list(family(world, world.entities[template]))
        serial = next(n for n in self._serials if all(f"{m.name}#{n}" not in world.entities for m in members))
        names = {member.name: f"{member.name}#{serial}" for member in members}
        members[0] = replace(self._moved(members[0], position), visible=True)
        copies = [_copy(member, names) for member in members]
        self._copies.append(list(names.values()))
        self.originals |= {copy: original for original, copy in names.items()}
        while len(self._copies) > 1 and len(self.originals) > MAX_SPAWNED:
            self._remove_copy(self._copies[0])
        self._stage.change(*copies)
        self._ledger.emit("spawned", template, copy=copies[0].name, position=vectors.rounded(position))

    def _remove_copy(self, names: list[str]) -> None:
        self._copies.remove(names)
        self._stage.follow(dict.fromkeys(names))
        for name in names:
            del self.originals[name]

    def _above(self, name: str) -> Triple:
        box = self._stage.box(name)
        return vectors.raised(triple(box[:3, 3]), float(np.abs(box[1, :3]).sum()) / 2 + 1)

    def _moved(self, entity: Entity, position: Triple) -> Entity:
        """The entity at a point in the world."""
        if entity.parent is not None:
            position = triple(np.linalg.solve(self._stage.matrix(entity.parent), (*position, 1))[:3])
        return replace(entity, transform=entity.transform.model_copy(update={"position": position}))


def _copy(entity: Entity, names: dict[str, str]) -> Entity:
    """A copy does not spawn in turn, is joined to nothing, and is not a second player."""
    entity = entity.lacking(Joints, Player)
    if triggers := entity.get(Triggers):
        entity = entity.having(Triggers(items=tuple(item for item in triggers.items if item.action != "spawn")))
    return replace(entity, name=names[entity.name], parent=names.get(entity.parent or "", entity.parent))
