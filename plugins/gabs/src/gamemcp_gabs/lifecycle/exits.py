"""How the latest launch ended, and telling the assistant."""

import contextlib
import signal

import anyio

from gamemcp import ToolError
from gamemcp_gabs.lifecycle.session import Session
from gamemcp_gabs.outcomes import outcome
from gamemcp_gabs.state.records import Claim, Exit

# A dying game closes its socket a little before the system reports its exit.
EXIT_GRACE_SECONDS = 0.5
_EVENT_TAIL = 1500


async def await_exit(session: Session, claim: Claim) -> None:
    """Give a game whose link has dropped a moment to finish dying."""
    with anyio.move_on_after(EXIT_GRACE_SECONDS):
        while not session.is_linked and any(process.alive() for process in claim.tracked):
            await anyio.sleep(0.002)


async def exit_code(session: Session, claim: Claim) -> int | None:
    """Of a game that has ended. Its output is in the log by the time that this is known."""
    if (launch := session.launch_of(claim)) is None:
        return None
    with anyio.move_on_after(EXIT_GRACE_SECONDS):
        while launch.exit_code() is None:
            await anyio.sleep(0.002)
    code = launch.exit_code() or launch.returncode
    # A launcher's success says nothing of the game.
    return None if claim.adopted and code == 0 else code


async def note_end(session: Session, launch_id: str, ended: Exit | None = None) -> None:
    """Let go of a launch that is over, whoever removed its claim, and say so once."""
    if launch_id == session.ended_launch:
        return
    session.ended_launch, session.latest_exit = launch_id, ended
    ended = last_exit(session)
    if ended is not None and ended.launch_id == launch_id:
        if ended.requested:
            session.mirror.clear()
        else:
            fields = ended.as_json() | {"outputTail": ended.output_tail[-_EVENT_TAIL:]}
            kind = "exit" if ended.exit_code == 0 else "error"
            session.game.events.emit(kind, f"{session.id} {describe_exit(ended)}.", **fields)
    if session.bridge.launch_id == launch_id:
        with anyio.CancelScope(shield=True):
            await session.bridge.aim(None, None)


def last_exit(session: Session) -> Exit | None:
    known = [ended for ended in (session.latest_exit, session.store.read(Exit)) if ended is not None]
    return max(known, key=lambda candidate: candidate.at, default=None)


def not_running(session: Session, *, may_have_run: bool = False) -> ToolError:
    """The error for a call that found no game."""
    effect = "The call may have run: check before repeating it." if may_have_run else "The call did not run."
    ended = last_exit(session)
    if ended is None or ended.requested:
        error = outcome("not_running", session.id, f"{session.id} is not running. {effect}")
    else:
        message = f"{session.id} {describe_exit(ended)}; outputTail has its last lines. {effect}"
        error = outcome("game_exited", session.id, message, **ended.as_json())
    error.executed = "unknown" if may_have_run else False
    return error


def describe_exit(ended: Exit) -> str:
    """To follow the game's name."""
    code = ended.exit_code
    if code is None:
        return "has exited, with a code that is not known"
    if code < 0:
        with contextlib.suppress(ValueError):
            return f"was ended by {signal.Signals(-code).name}"
    # Windows reports a crash as an NTSTATUS, which people know in hexadecimal.
    return f"exited with code {code:#010x}" if code > 0xFFFF else f"exited with code {code}"
