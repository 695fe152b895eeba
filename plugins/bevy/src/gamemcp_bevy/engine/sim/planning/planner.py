"""Plans for the player in a simulation, as things stand."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gamemcp import ToolError
from gamemcp_bevy.engine.geometry.navigation import Grid
from gamemcp_bevy.engine.geometry.solidity import box_volume
from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.sim.planning.goals import Goal
from gamemcp_bevy.engine.sim.planning.hazards import hazards_of
from gamemcp_bevy.engine.sim.planning.leaps import Ability
from gamemcp_bevy.engine.sim.planning.platforms import Platform, platforms_of
from gamemcp_bevy.engine.sim.planning.regions import Region
from gamemcp_bevy.engine.sim.planning.ways import Search, Ways
from gamemcp_bevy.engine.sim.simulation import Simulation
from gamemcp_bevy.engine.world import Entity
from gamemcp_bevy.engine.world.components.interactions import Door
from gamemcp_bevy.shared.tools.interactions import DOOR_STATE

_WAYS_KEPT = 6
_MOST_CELLS_REFINED = 60_000


class Plan(NamedTuple):
    ways: Ways
    goal: Goal
    search: Search


class Planner:
    def __init__(self, play: Simulation) -> None:
        self.play = play
        self._platforms: dict[str, tuple[Entity, Platform]] = {}
        self._ways: dict[object, tuple[Grid, Ways]] = {}

    def shut_doors(self) -> tuple[str, ...]:
        """Those that do not open when the player walks up to them."""
        play, stage = self.play, self.play.stage
        return tuple(
            entity.name
            for entity, door in stage.having(Door)
            if stage.is_on(entity) and stage.world.is_shown(entity) and not stage.ledger.state(entity.name, DOOR_STATE)
            if door.trigger != "proximity" or play.doors.missing_key(door)
        )

    def plan(
        self,
        goals: Sequence[Goal],
        shut: tuple[str, ...],
        *,
        over_doors: bool = False,
        thorough: bool = True,
        may_wade: bool = True,
        start: Triple | None = None,
        also: Sequence[Triple] = (),
    ) -> Plan | None:
        """A way to the first goal that has one or, failing that, the last search for the first goal.

        None if there is no ground to plan on. It keeps dry and unhurt if it can.

        Args:
            thorough: Where no way is found, look again for narrow ledges and gaps, which costs four times as much.
            start: In place of where the player is.
            also: More points for the grid to cover, so that later plans can share it.
        """
        avatar, failed = self.play.avatar, None
        assert avatar is not None
        feet, ground = (start, None) if start else (avatar.feet, avatar.ground)
        points = [feet, *also, *(goal.region.centre for goal in goals)]
        for ways in self._ever_bolder(points, shut, over_doors, thorough, may_wade):
            if (place := ways.place_of(feet, ground, depth=0.7 if ground else 1_000)) is not None:
                for goal in goals:
                    plan = Plan(ways, goal, ways.search(place, goal))
                    if plan.search.found:
                        return plan
                    failed = plan if goal is goals[0] else failed
        return failed

    def _barrier(self, door: str, over_doors: bool) -> Region:
        stage = self.play.stage
        if stage.ledger.state(door, DOOR_STATE):
            return Region.of_box(stage.box(door))
        region = Region.of_box(box_volume(stage.world, stage.world.entities[door]).matrix)
        return region if over_doors else region.up_to_the_sky()

    def _ever_bolder(
        self, points: list[Triple], shut: tuple[str, ...], over_doors: bool, thorough: bool, may_wade: bool
    ) -> Iterator[Ways]:
        play, stage = self.play, self.play.stage
        assert play.avatar is not None
        agent, hazards = play.grids.agent_for(play.avatar), hazards_of(stage)
        points = points + [hazard.leads_to for hazard in hazards if hazard.leads_to]
        platforms, tried = platforms_of(stage, self._platforms), None
        for is_bold, is_fine in ((False, False), (True, False), (True, True)):
            if is_fine:
                if not thorough or tried is None or tried.grid.layout.cell_count > _MOST_CELLS_REFINED:
                    return
                agent = agent.changed(cell_size=agent.cell_size / 2)
            try:
                grid = play.grids.around(points, agent, shut, wet=is_bold and may_wade)
            except ToolError:
                return
            heeded = tuple(hazard for hazard in hazards if not (is_bold and hazard.is_mild))
            key = (id(grid), heeded, tuple(platforms), over_doors and bool(shut))
            if key not in self._ways:
                barriers = [(name, self._barrier(name, over_doors)) for name in shut]
                ability = Ability(stage, play.avatar.name, play.avatar.settings)
                self._ways = dict(list(self._ways.items())[1 - _WAYS_KEPT :])
                self._ways[key] = grid, Ways(grid, stage.physics, ability, heeded, platforms, barriers)
            if (ways := self._ways[key][1]) is not tried:
                yield (tried := ways)
