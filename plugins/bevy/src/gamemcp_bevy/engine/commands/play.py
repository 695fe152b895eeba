"""Playing the world, in the window or by a script."""

from gamemcp import ToolError
from gamemcp_bevy.engine.authoring import noted, session_of
from gamemcp_bevy.engine.engine import Call, Engine
from gamemcp_bevy.engine.geometry.cameras import VIEWPOINTS, frame_bounds, subject_bounds
from gamemcp_bevy.engine.registry import Json, command, on_start, pictures
from gamemcp_bevy.engine.sim.frame import Frame
from gamemcp_bevy.engine.sim.session import CONTROLS, new_simulation
from gamemcp_bevy.engine.view.shot import NO_FOG_KEY, Shot
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.world.components.characters import Player
from gamemcp_bevy.shared.tools.play import PLAY, PLAYTEST, Play, Playtest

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
    world = call.world.copy()
    _check_script(world, args)
    play, pngs = new_simulation(world, args.seed), []
    from gamemcp_bevy.engine.sim import playtest  # It needs rapier3d, which is known by now to be there.

    def photograph(angle: str) -> None:
        frame = Frame()
        with world.lock:
            play.show(frame, through_own_camera=angle == "current")
            if angle != "current":
                frame.camera = frame_bounds(subject_bounds(world), VIEWPOINTS[angle], args.width / args.height)
                frame.extras[NO_FOG_KEY] = True
        pngs.append(call.view.shoot(Shot(args.width, args.height, world=world, frame=frame)).png())

    test = playtest.Playtest(play, watched=args.watch, photograph=photograph, stop_if_cancelled=call.stop_if_cancelled)
    result = test.run(args.steps, keep_going=args.keep_going)
    if args.screenshot_at_end:
        photograph("current")
    return result | pictures(*pngs)


def _check_script(world: World, args: Playtest) -> None:
    named = [(f"steps[{index}]", step.entity) for index, step in enumerate(args.steps) if step.entity]
    for place, name in [*named, *(("watch", name) for name in args.watch)]:
        try:
            world.entity(name)
        except ToolError as error:
            raise ToolError(error.code, f"{place}: {error.message}", details={"path": place}) from error
    if not world.having(Player) and (acts := [s.action for s in args.steps if s.action not in ("wait", "screenshot")]):
        raise ToolError(
            "no_player",
            f"{acts[0]} needs a player, and the world has none. Call gen_spawn_player first.",
            cause="state",
        )
