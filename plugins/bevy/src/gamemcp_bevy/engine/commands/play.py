"""Playing the world, in the window or by a script."""

import contextlib
import functools
import re
from collections import ChainMap
from typing import TYPE_CHECKING

from gamemcp import ToolError, did_you_mean
from gamemcp_bevy.engine.authoring import noted, session_of
from gamemcp_bevy.engine.engine import Call, Engine
from gamemcp_bevy.engine.geometry.cameras import VIEWPOINTS, frame_bounds, subject_bounds
from gamemcp_bevy.engine.registry import Json, command, on_start, pictures
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.sim.level import Level, OpenLevel
from gamemcp_bevy.engine.sim.session import CONTROLS, new_simulation
from gamemcp_bevy.engine.sim.wiring import effects_in
from gamemcp_bevy.engine.view.shot import NO_FOG_KEY, Shot
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.characters import Player
from gamemcp_bevy.engine.world.components.interactions import Collectible, Links, Triggers, next_worlds
from gamemcp_bevy.engine.world.transaction import no_such_entity
from gamemcp_bevy.shared.tools.play import PLAY, PLAYTEST, Play, Playtest
from gamemcp_bevy.shared.values.conditions import Condition, parse_condition

if TYPE_CHECKING:
    from gamemcp_bevy.engine.sim.simulation import Simulation

_EVENTS_IN_A_STATUS = 50
_NO_WINDOW = (
    "No window is open, so nobody can steer and time passes only for a screenshot's wait_frames. "
    "gen_playtest plays without one."
)


@on_start
def _answer_to_keys(engine: Engine) -> None:
    session_of(engine)


@command(PLAY)
def gen_play(call: Call, args: Play) -> Json:
    session, notes = session_of(call.engine), []
    if "seed" in args.model_fields_set:
        if session.play is not None and args.action != "reset" and args.seed != session.seed:
            raise ToolError("already_playing", "The seed cannot change during play. Reset it first.", cause="state")
        session.seed = args.seed
    if args.action != "status":
        {"start": session.start, "pause": session.pause, "reset": session.reset}[args.action]()
    session.follow_edits()
    result: Json = {"state": session.state, "window": call.view.window}
    if (play := session.play) is None:
        return result
    if args.action == "start":
        result["controls"] = CONTROLS
        if call.view.window not in ("open", "opening"):
            notes.append(_NO_WINDOW)
        if play.avatar is None:
            notes.append("There is no player to steer: gen_spawn_player adds one.")
        elif not play.avatar.has_ground_at(play.avatar.position):
            notes.append("There is no ground under the player, so it will fall.")
    return result | play.report() | {"timeline": list(play.ledger.timeline)[-_EVENTS_IN_A_STATUS:]} | noted(*notes)


@command(PLAYTEST, background=True)
def gen_playtest(call: Call, args: Playtest) -> Json:
    level, open_level, pngs = Level(call.world.copy()), functools.cache(call.engine.open_next_world), []
    _check_script(level, open_level, args)
    first = new_simulation(level.world, args.seed, open_level)
    # These need rapier3d, which is known by now to be there.
    from gamemcp_bevy.engine.sim import playtest
    from gamemcp_bevy.engine.sim.solving.solver import Solver

    def photograph(play: "Simulation", angle: str) -> None:
        frame, world = Frame(), play.stage.world
        with world.lock:
            play.show(frame, through_own_camera=angle == "current")
            if angle != "current":
                frame.camera = frame_bounds(subject_bounds(world), VIEWPOINTS[angle], args.width / args.height)
                frame.extras[NO_FOG_KEY] = True
        pngs.append(call.view.shoot(Shot(args.width, args.height, world=world, frame=frame)).png())

    def unwatched() -> playtest.Playtest:
        play = new_simulation(level.world, args.seed, open_level)
        return playtest.Playtest(play, stop_if_cancelled=call.stop_if_cancelled)

    search = Solver(unwatched, args.goal, args.steps).solve() if args.goal else None
    # What is reported is always a run of its own, from the start.
    test = playtest.Playtest(first, watched=args.watch, photograph=photograph, stop_if_cancelled=call.stop_if_cancelled)
    result = test.run(search.script if search else args.steps, keep_going=args.keep_going)
    if search:
        result = search.report(test.play, result)
    if args.screenshot_at_end:
        photograph(test.play, "current")
    return result | pictures(*pngs)


def _check_script(level: Level, open_level: OpenLevel, args: Playtest) -> None:
    worlds = _with_those_that_follow(level, open_level)
    known = ChainMap(*(dict(world.entities) for world in worlds))
    named = [(f"steps[{index}]", step.entity) for index, step in enumerate(args.steps) if step.entity]
    named += [("watch", name) for name in args.watch]
    conditions = [(f"steps[{index}]", step.condition) for index, step in enumerate(args.steps) if step.condition]
    if args.goal and args.goal not in known and args.goal != "win":
        if re.search(r"[.:<>=]", args.goal):
            conditions.append(("goal", args.goal))
        else:
            named.append(("goal", args.goal))
    elif args.goal == "win" and not any(e.action == "win" for w in worlds for e in effects_in(w)):
        message = (
            "Nothing in this world wins it. Add a trigger or a link with the action win, or name an entity as the goal."
        )
        raise ToolError("invalid_argument", message, details={"path": "goal"})
    for place, text in conditions:
        named += [(place, name) for name in _checked_condition(place, text, worlds).entities()]
    for place, name in named:
        if name not in known:
            error = no_such_entity(name, known)
            raise ToolError(error.code, f"{place}: {error.message}", details={"path": place})
    acts = [step.action for step in args.steps if step.action not in ("wait", "wait_until", "screenshot")]
    if not level.world.having(Player) and (acts or args.goal):
        raise ToolError(
            "no_player",
            f"{acts[0] if acts else 'A goal'} needs a player, and the world has none. Call gen_spawn_player first.",
            cause="state",
        )


def _checked_condition(place: str, text: str, worlds: list[World]) -> Condition:
    try:
        condition = parse_condition(text)
    except ValueError as error:
        raise ToolError("invalid_argument", f"{place}: {error}.", details={"path": place}) from None
    items = {name for w in worlds for entity, item in w.having(Collectible) for name in (entity.name, item.category)}
    for test in condition.tests():
        if test.kind == "has" and test.subject not in items:
            message = f"{place}: No collectible has the name or category {test.subject!r}."
            raise ToolError("entity_not_found", message + did_you_mean(test.subject, items), details={"path": place})
    return condition


def _with_those_that_follow(first: Level, open_level: OpenLevel) -> list[World]:
    """One that cannot be opened is left out: the playtest says so if it gets that far."""
    levels, seen = [first], set[str]()
    for level in levels:
        holders = (entity for kind in (Triggers, Links) for entity, _ in level.world.having(kind))
        for name in sorted({name for entity in holders for name in next_worlds(entity)} - seen):
            seen.add(name)
            with contextlib.suppress(ToolError):
                levels.append(open_level(name, level))
    return [level.world for level in levels]
