"""Whether a game is running, by the best evidence there is. What cannot be told is unknown, never stopped."""

from dataclasses import dataclass
from typing import Literal

import anyio
import anyio.to_thread
import psutil

from gamemcp import ToolError
from gamemcp.processes import Process
from gamemcp_gabs.config.model import Hook
from gamemcp_gabs.launch.hiding import LaunchSecrets
from gamemcp_gabs.launch.hooks import run_hook
from gamemcp_gabs.lifecycle import survey
from gamemcp_gabs.lifecycle.session import Session
from gamemcp_gabs.protocol.bridge import CHECK_SECONDS
from gamemcp_gabs.state.records import Claim, Endpoint, new_id

Verdict = Literal["running", "stopped", "unknown"]
_HOOK_OUTPUT_SHOWN = 300


@dataclass(frozen=True)
class Evidence:
    """`named_and_ours` says that `processes` have the game's name, and that our launch led to them."""

    verdict: Verdict
    source: str
    detail: str
    processes: tuple[Process, ...] = ()
    named_and_ours: bool = False

    def as_json(self) -> dict[str, str]:
        return {"verdict": self.verdict, "source": self.source, "detail": self.detail}


async def assess(session: Session, claim: Claim) -> Evidence:
    if session.bridge.launch_id == claim.launch_id and session.bridge.state == "connected":
        return Evidence("running", "gabp", "Its bridge is connected.")
    if witness := session.ownership.witness(claim.launch_id):
        return Evidence("running", "attachment", f"Process {witness.owner.process.pid} is connected to its bridge.")
    if claim.hooks.status is not None:
        return await ask_hook(claim.hooks.status, session.id, claim.profile, session.secrets_of(claim))
    evidence = await look_for_processes(session, claim)
    # A game in a container, or one that we were only told the port of, shows nowhere but on that port.
    only_by_port = claim.workload is None and (claim.bridge_seen or claim.source == "attached")
    if evidence.verdict == "stopped" and only_by_port and claim.endpoint is not None:
        return await knock(session, claim.endpoint)
    return evidence


async def ask_hook(hook: Hook, game_id: str, profile: str | None, secrets: LaunchSecrets | None = None) -> Evidence:
    run = await run_hook(hook, "status", game_id, profile)
    detail = f"The status hook {run.summary}."
    if run.exit_code in hook.running_exit_codes:
        return Evidence("running", "status_hook", detail)
    if run.exit_code in hook.stopped_exit_codes:
        return Evidence("stopped", "status_hook", detail)
    output = await anyio.to_thread.run_sync(secrets.hide, run.output) if secrets else run.output
    return Evidence("unknown", "status_hook", f"{detail} {output.strip()[-_HOOK_OUTPUT_SHOWN:]}".strip())


async def look_for_processes(session: Session, claim: Claim) -> Evidence:
    """The processes that we track, or else those with the game's name, or else whatever the launch led to."""
    states = {process: process.alive() for process in claim.tracked}
    if alive := tuple(process for process, state in states.items() if state):
        return Evidence("running", "pid", f"Process {alive[0].pid} is alive.", alive)
    if hidden := tuple(process for process, state in states.items() if state is None):
        return Evidence("unknown", "pid", f"The system will not say whether process {hidden[0].pid} is alive.", hidden)
    launch = session.launch_of(claim)
    # Once the game itself is known to have gone, a crash reporter or a browser that it opened is not the game.
    may_be_behind_a_wrapper = claim.workload is None and not claim.opens_url and not (launch and launch.returncode)
    try:
        if names := survey.process_names(claim, session.entry):
            found = await session.survey(claim)
            return _by_name(names, found.named or found.others, is_ours=bool(found.named))
        if may_be_behind_a_wrapper and (ours := (await session.survey(claim)).ours):
            return Evidence("running", "launch", f"Process {ours[0].pid}, which the launch led to, is alive.", ours)
    except (psutil.Error, OSError) as error:
        return _unlistable(error)
    return Evidence("stopped", "pid", "Its process has ended." if states else "No process is known for it.")


async def look_for_name(session: Session, name: str) -> Evidence:
    try:
        found = await session.host.in_thread(survey.namesakes, [name], session.entry, session.host.steam_dir)
    except (psutil.Error, OSError) as error:
        return _unlistable(error)
    return _by_name([name], tuple(found), is_ours=False)


def _by_name(names: list[str], found: tuple[Process, ...], *, is_ours: bool) -> Evidence:
    wanted = " or ".join(names)
    if not found:
        return Evidence("stopped", "process_name", f"No process of the game is named {wanted}.")
    pids = ", ".join(str(process.pid) for process in found)
    return Evidence("running", "process_name", f"A process named {wanted} is running: {pids}.", found, is_ours)


def _unlistable(error: Exception) -> Evidence:
    return Evidence("unknown", "process_name", f"The processes cannot be listed: {error}.")


async def knock(session: Session, endpoint: Endpoint) -> Evidence:
    """A handshake and no more. Only the game knows the token, so no other program on its port is taken for it."""
    with anyio.move_on_after(CHECK_SECONDS):
        try:
            (await session.bridge.connections.open(session.id, endpoint, new_id(), lambda _message: None)).close()
        except ToolError as error:
            return Evidence("stopped", "gabp", error.message)
        return Evidence("running", "gabp", f"Its bridge answers on port {endpoint.port}.")
    return Evidence("unknown", "gabp", f"Something listens on port {endpoint.port}, but does not answer.")
