"""Navigation grids of a world in play: without what moves, and with chosen doors as walls."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gamemcp_bevy.engine.geometry.mesh import Floats
from gamemcp_bevy.engine.geometry.navigation import Grid
from gamemcp_bevy.engine.geometry.navigation.grid import Surveyed
from gamemcp_bevy.engine.geometry.navigation.survey import Survey, survey
from gamemcp_bevy.engine.geometry.solidity import family, travels, volumes
from gamemcp_bevy.engine.geometry.soup import soup_of
from gamemcp_bevy.engine.geometry.transforms import Triple, inverse, world_matrix
from gamemcp_bevy.engine.sim.capsule import MAX_SLOPE_DEGREES, STEP_HEIGHT
from gamemcp_bevy.engine.sim.character import Character
from gamemcp_bevy.engine.sim.stage import Stage
from gamemcp_bevy.engine.world.components.behaviors import Behaviors
from gamemcp_bevy.engine.world.components.navigation import Agent, Navigation
from gamemcp_bevy.shared.tools.interactions import DOOR_STATE

_VARIANTS_KEPT = 4


class Grids:
    """They are kept until something that stands still changes, which a pickup or a door that swings does not."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._made_for: tuple[int, Navigation | None] | None = None
        self._found: Survey | None = None
        self._variants: dict[object, Surveyed] = {}

    def agent_for(self, character: Character) -> Agent:
        return (self._stage.world.singleton(Navigation) or Navigation()).agent.changed(
            agent_radius=character.radius,
            agent_height=character.height,
            max_slope=MAX_SLOPE_DEGREES,
            step_height=min(STEP_HEIGHT, character.height / 2),
        )

    def around(self, points: Sequence[Triple], agent: Agent, shut: tuple[str, ...] = (), *, wet: bool = False) -> Grid:
        """Raises ToolError if nothing is solid, or the grid would be too large.

        Args:
            shut: The doors that are walls. One that is open is a wall where it has swung to.
            wet: Deep water can be walked through, as it really can.
        """
        found = self._survey()
        wet = wet and bool(len(found.water.source))
        swings = {door: self._swing(door) for door in shut}
        key = (tuple((door, swing.tobytes()) for door, swing in swings.items()), wet)
        variant = self._variants.pop(key, None) or self._variant(found, swings, wet)
        self._variants = {**dict(list(self._variants.items())[1 - _VARIANTS_KEPT :]), key: variant}
        return variant.around(points, agent)

    def _survey(self) -> Survey:
        world = self._stage.world
        state = (self._stage.physics.scenery_revision, world.singleton(Navigation))
        if self._found is None or state != self._made_for:
            moving = (family(world, entity) for entity, _ in world.having(Behaviors) if travels(entity))
            self._found = survey(world, leaving_out={member.name for members in moving for member in members})
            self._made_for, self._variants = state, {}
        return self._found

    def _swing(self, door: str) -> Floats:
        """From where a door was built to where it counts as standing."""
        stage = self._stage
        if not stage.ledger.state(door, DOOR_STATE):
            return np.eye(4)
        return stage.matrix(door) @ inverse(world_matrix(stage.world, stage.world.entities[door]))

    def _variant(self, found: Survey, swings: dict[str, Floats], wet: bool) -> Surveyed:
        world = self._stage.world
        leaves = [
            (door, volume._replace(matrix=swing @ volume.matrix))
            for door, swing in swings.items()
            for member in family(world, world.entities[door])
            for volume in volumes(world, member, shown=world.is_shown(member))
            if not volume.is_trigger
        ]
        found = found.with_more(leaves)
        # A connection is only somebody's word that a jump can be made.
        stored = (world.singleton(Navigation) or Navigation()).changed(connections=())
        return Surveyed(replace(found, water=soup_of([])) if wet else found, stored)
