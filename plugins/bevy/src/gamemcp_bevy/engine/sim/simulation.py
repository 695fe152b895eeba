"""One run of play, in fixed steps. The window and playtests both drive this."""

import math
from dataclasses import replace
from typing import Any

from gamemcp_bevy.engine.geometry.behaviors import posed_entities
from gamemcp_bevy.engine.geometry.solidity import family
from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.actions import Actions
from gamemcp_bevy.engine.sim.avatar import FALL_METRES, Avatar
from gamemcp_bevy.engine.sim.camera import Rig
from gamemcp_bevy.engine.sim.capsule import SOLIDS
from gamemcp_bevy.engine.sim.character import Character
from gamemcp_bevy.engine.sim.doors import Doors
from gamemcp_bevy.engine.sim.effects import Effects
from gamemcp_bevy.engine.sim.encounters import Encounters
from gamemcp_bevy.engine.sim.forces import Forces
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.sim.gait import GAITS_KEY, NPC_RUNNING_SPEED
from gamemcp_bevy.engine.sim.grids import Grids
from gamemcp_bevy.engine.sim.ledger import HEALTH, STEP_SECONDS
from gamemcp_bevy.engine.sim.level import Level, OpenLevel, no_other_level
from gamemcp_bevy.engine.sim.npcs import Walker
from gamemcp_bevy.engine.sim.overlay import OVERLAY, full_health, overlay_of, readings
from gamemcp_bevy.engine.sim.rules import Rules
from gamemcp_bevy.engine.sim.stage import Stage
from gamemcp_bevy.engine.sim.talk import Talk
from gamemcp_bevy.engine.sim.zones import dialogue_of, has_link
from gamemcp_bevy.engine.world import Entity
from gamemcp_bevy.engine.world.components.behaviors import Behaviors, BehaviorsPaused
from gamemcp_bevy.engine.world.components.characters import Npc, Player
from gamemcp_bevy.engine.world.components.interface import Label
from gamemcp_bevy.engine.world.components.landscape import Terrain
from gamemcp_bevy.engine.world.components.staging import Camera
from gamemcp_bevy.engine.world.step import Patch
from gamemcp_bevy.shared.tools.interface import Notification

_STEPS_BETWEEN_SWEEPS = 60
_STEPS_BETWEEN_LIGHT_POSES = 6
"""Behaviours that move nothing solid need not be followed closely."""
_LOST_BODY_METRES = 20 * FALL_METRES
_MOST_STATES_LISTED = 200
_DARKNESS_AT_THE_END = 0.3


class Simulation:
    def __init__(self, level: Level, seed: int = 0, open_level: OpenLevel = no_other_level) -> None:
        """It plays a copy of the level's world, and a restart takes another."""
        self.level = level
        self.stage = Stage(level.world.copy())
        self.grids = Grids(self.stage)
        self.ledger = self.stage.ledger
        self.forces = Forces(self.stage)
        self.doors = Doors(self.stage)
        self.talk = Talk(self.stage)
        self.effects = Effects(self.stage)
        self.camera = Rig(self.stage)
        self.actions = Actions(self.stage, self, self.doors, self.effects)
        self.rules = Rules(self.stage, self.actions)
        self.encounters = Encounters(
            self.stage, self.rules, self.actions, self.doors, self.talk, self.effects, self.camera
        )
        self.avatar: Avatar | None = None
        self.first_scores: dict[str, int] = {}
        self._seed = seed
        self._open_level = open_level
        self._has_started = False
        self._npcs: dict[str, Walker] = {}
        self._behavior_seconds = 0.0
        self._solid_behavers: list[str] = []
        self._cast_characters()
        self.stage.physics.rapier.update_query_pipeline()

    def character(self, name: str | None) -> Character | None:
        """The NPC or player of that name; with None, the player."""
        return self.avatar if name is None or (self.avatar and name == self.avatar.name) else self._npcs.get(name)

    @property
    def behavior_seconds(self) -> float:
        return self._behavior_seconds

    def successor(self) -> "Simulation":
        """Itself, unless the last step led to a restart or to another world. Raises ToolError if that cannot open."""
        departure, self.actions.fate.departure = self.actions.fate.departure, None
        if departure is None:
            return self
        level = self.level if departure.world is None else self._open_level(departure.world, self.level)
        self.ledger.emit("left" if departure.world else "restarted", departure.source, departure.world or "")
        following = Simulation(level, self._seed, self._open_level)
        following.ledger.carry_on_from(self.ledger)
        # A restart goes back to the score with which this world was entered.
        following.first_scores = self.first_scores if departure.world is None else self._scores()
        following.ledger.scores.update(following.first_scores)
        return following

    def step(self) -> None:
        """Once the game has ended, it does nothing."""
        stage, ledger = self.stage, self.ledger
        if ledger.ending:
            return
        if not self._has_started and self.avatar and has_link(stage.world.entities[self.avatar.name], "started"):
            ledger.emit("started", self.avatar.name)
        self._has_started = True
        self.forces.update()
        if stage.having(Behaviors):
            self._behavior_seconds += 0 if stage.world.singleton(BehaviorsPaused) else STEP_SECONDS
            only = self._solid_behavers if ledger.steps % _STEPS_BETWEEN_LIGHT_POSES else None
            if only is None or only:
                for name, entity in self._behaving(only).items():
                    stage.pose(name, entity.transform)
        self.actions.update()
        self.doors.update(self.encounters.occupied)
        self._cast_characters()
        avatar = self.avatar
        for name, npc in self._npcs.items():
            npc.update(self.forces, avatar.position if avatar and self.talk.partner == name else None, avatar)
            npc.follow_gait(NPC_RUNNING_SPEED)
        if avatar:
            avatar.update(self.forces)
            avatar.follow_gait(avatar.settings.walk_speed + 0.01)
        stage.steer_bodies()
        hits = stage.physics.step()
        ledger.steps += 1
        self._report_hits(hits)
        if avatar:
            self.encounters.update(avatar)
            self.talk.update(avatar.position)
        self.encounters.bring_back()
        self.rules.run_timers()
        if ledger.steps % _STEPS_BETWEEN_SWEEPS == 0:
            self._drop_lost_bodies()
        self.rules.run_links()
        self._cast_characters()

    def follow(self, edits: Patch) -> None:
        """Carry on in a world that has been edited."""
        before = self.stage.world.entities.get(self.avatar.name) if self.avatar else None
        if before and (after := edits.entities.get(before.name)) and after.transform != before.transform:
            self.avatar = None
        self.stage.world.apply(Patch(singletons=edits.singletons))
        self.actions.forget(set(edits.entities))
        self.stage.follow(edits.entities)
        self._cast_characters()
        if any(entity and entity.get(Terrain) for entity in edits.entities.values()):
            self._unearth_characters()
        self.camera.follow_settings(self.avatar)

    def show(self, frame: Frame, *, through_own_camera: bool = True) -> None:
        stage, avatar = self.stage, self.avatar
        frame.entities.update(stage.shown())
        frame.entities.update(self._behaving())
        self.effects.show(frame)
        frame.extras[GAITS_KEY] = {c.name: c.gait for c in (avatar, *self._npcs.values()) if c and c.gait}
        overlay = frame.extras[OVERLAY] = overlay_of(stage.world, frame.entities, self.ledger, self.encounters.tooltips)
        overlay.notices, overlay.speech, overlay.darkness = (
            self.effects.notices,
            self.talk.speech,
            self.effects.darkness,
        )
        if ending := self.ledger.ending:
            text = ending.text or ("You win!" if ending.outcome == "won" else "Game over")
            overlay.notices = [Notification(text=text, style="banner", position="center")]
            overlay.speech, overlay.darkness = None, _DARKNESS_AT_THE_END
        if avatar is None or not through_own_camera:
            return
        frame.camera = self.camera.pose(avatar)
        overlay.labels = [pair for pair in overlay.labels if self._is_in_sight(frame.camera, *pair)]
        overlay.crosshair = self.camera.mode == "first_person"
        if vectors.ground_distance(frame.camera.position, avatar.eyes) < avatar.radius * 2 and (
            abs(frame.camera.position[1] - avatar.position[1]) < avatar.height
        ):
            frame.entities[avatar.name] = replace(frame.entities[avatar.name], visible=False)
        if overlay.speech is None and (entity := self.encounters.at_hand(avatar)):
            overlay.prompt = f"E  {'Talk to' if dialogue_of(stage.world, entity) else 'Use'} {entity.name}"

    def report(self) -> dict[str, Any]:
        """Where things stand."""
        ledger, avatar, world = self.ledger, self.avatar, self.stage.world
        states = [f"{name}.{key}" for (name, key), is_set in sorted(ledger.states.items()) if is_set]
        report: dict[str, Any] = {
            "outcome": ledger.ending.outcome if ledger.ending else "undecided",
            **({"ended_by": ledger.ending.source} if ledger.ending else {}),
            **({"world": self.level.name} if self.level.name else {}),
            "seconds": ledger.total_seconds,
            "position": vectors.rounded(avatar.position) if avatar else None,
            "score": ledger.score(None),
            "scores": self._scores(),
            "health": max(full_health(world) + ledger.scores[HEALTH], 0),
            "inventory": dict(sorted(ledger.inventory.items())),
            "states_set": states[:_MOST_STATES_LISTED],
            "hud": {reading.name: reading.value for reading in readings(world, ledger)},
        }
        if speech := self.talk.speech:
            report["dialogue"] = speech._asdict()
        return report

    def _scores(self) -> dict[str, int]:
        return {category: score for category, score in sorted(self.ledger.scores.items()) if category != HEALTH}

    def _is_in_sight(self, camera: Camera, label: Label, top: Triple) -> bool:
        way = vectors.minus(vectors.raised(top, max(label.offset_y, 0.1)), camera.position)
        metres = math.hypot(*way)
        return metres < label.visible_distance + abs(label.offset_y) and not self.stage.physics.cast(
            camera.position, vectors.unit(way), metres, SOLIDS
        )

    def _cast_characters(self) -> None:
        """Give a character to each player and NPC whose body is new."""
        stage, world = self.stage, self.stage.world
        if not stage.rebuilt:
            return
        names, stage.rebuilt = sorted(stage.rebuilt), set()
        previous, arrivals = self.avatar, []
        for name in names:
            self._npcs.pop(name, None)
            if previous and previous.name == name:
                self.avatar = None
            entity = world.entities.get(name)
            if entity is None or name not in stage.physics.handles:
                continue
            if player := entity.get(Player):
                if self.avatar is None:
                    self.avatar = Avatar(stage, name, player)
                    arrivals.append(name)
            elif (npc := entity.get(Npc)) and world.is_shown(entity):
                self._npcs[name] = Walker(stage, entity, npc, self._seed, self.grids)
                arrivals.append(name)
        if arrivals:
            stage.physics.rapier.update_query_pipeline()
        for character in filter(None, map(self.character, arrivals)):
            character.place(character.position)
        if previous and self.avatar and self.avatar is not previous:
            self.avatar.carry_on_from(previous)
        self._solid_behavers = [
            entity.name
            for entity, _ in stage.having(Behaviors)
            if any(stage.physics.has_solids(member.name) for member in family(world, entity))
        ]

    def _unearth_characters(self) -> None:
        """Land that has risen over someone's head would otherwise drop them out of the world."""
        self.stage.physics.rapier.update_query_pipeline()
        for character in filter(None, (self.avatar, *self._npcs.values())):
            if not character.has_ground_at(character.feet):
                character.place(character.position)

    def _behaving(self, only: list[str] | None = None) -> dict[str, Entity]:
        """Where behaviours have put things. They yield to physics and to characters."""
        stage = self.stage
        followed = {name for _, behaviors in stage.having(Behaviors) for name in behaviors.references()}
        moved = {name: stage.as_shown(name) for name in followed if name in stage.world.entities}
        posed = posed_entities(stage.world, self._behavior_seconds, moved=moved, only=only)
        return {name: posed[name] for name in posed if name not in stage.physics.loose and name not in stage.roaming}

    def _report_hits(self, hits: list[tuple[str, str]]) -> None:
        entities, player = self.stage.world.entities, self.avatar.name if self.avatar else None
        # The player's touches are found by its own query, which also sees what does not move.
        for pair in sorted({pair for pair in hits if player not in pair}):
            for name, other in (pair, pair[::-1]):
                for listener in self.rules.listeners(name) if name in entities else ():
                    self.rules.collided(listener, other)

    def _drop_lost_bodies(self) -> None:
        physics = self.stage.physics
        depth = min(physics.floor, 0) - _LOST_BODY_METRES
        for name in [name for name, body in physics.loose.items() if body.translation.y < depth]:
            self.actions.switch(name, on=False)
            self.ledger.emit("fell", name)
