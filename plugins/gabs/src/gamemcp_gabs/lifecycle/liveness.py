"""Whether a game is running, by the best evidence there is. What cannot be told is unknown, never stopped."""

from dataclasses import dataclass
from typing import Literal

import anyio
import anyio.to_thread
import psutil

from gamemcp import ToolError, processes
from gamemcp.processes import Process
from gamemcp_gabs import system
from gamemcp_gabs.config.model import Hook
from gamemcp_gabs.launch.delivery import without_secrets
from gamemcp_gabs.launch.hooks import run_hook
from gamemcp_gabs.lifecycle import inspection
from gamemcp_gabs.lifecycle.session import Session
from gamemcp_gabs.protocol.bridge import CHECK_SECONDS
from gamemcp_gabs.protocol.connection import Connection
from gamemcp_gabs.state.records import Claim, Endpoint, new_id

Verdict = Literal["running", "stopped", "unknown"]
_HOOK_OUTPUT_SHOWN = 300


@dataclass(frozen=True)
class Evidence:
    verdict: Verdict
    source: str
    detail: str
    processes: tuple[Process, ...] = ()

    def as_json(self) -> dict[str, str]:
        return {"verdict": self.verdict, "source": self.source, "detail": self.detail}


async def assess(session: Session, claim: Claim) -> Evidence:
    if session.bridge.launch_id == claim.launch_id and session.bridge.state == "connected":
        return Evidence("running", "gabp", "Its bridge is connected.")
    if witness := session.ownership.witness(claim.launch_id):
        return Evidence("running", "attachment", f"Process {witness.owner.process.pid} is connected to its bridge.")
    if claim.hooks.status is not None:
        return await ask_hook(claim.hooks.status, session.id, claim.profile, claim)
    evidence = await look_for_processes(session, claim)
    # A game in a container, or one that we were only told the port of, shows nowhere but on that port.
    only_by_port = claim.workload is None and (claim.bridge_seen or claim.source == "attached")
    if evidence.verdict == "stopped" and only_by_port and claim.endpoint is not None:
        return await knock(session.id, claim.endpoint)
    return evidence


async def ask_hook(hook: Hook, game_id: str, profile: str | None, claim: Claim | None = None) -> Evidence:
    run = await run_hook(hook, "status", game_id, profile)
    detail = f"The status hook {run.summary}."
    if run.exit_code in hook.running_exit_codes:
        return Evidence("running", "status_hook", detail)
    if run.exit_code in hook.stopped_exit_codes:
        return Evidence("stopped", "status_hook", detail)
    output = await anyio.to_thread.run_sync(without_secrets, claim, run.output) if claim else run.output
    return Evidence("unknown", "status_hook", f"{detail} {output.strip()[-_HOOK_OUTPUT_SHOWN:]}".strip())


async def look_for_processes(session: Session, claim: Claim) -> Evidence:
    """The processes that we track, or else those with the game's name."""
    states = {process: process.alive() for process in claim.tracked}
    if alive := tuple(process for process, state in states.items() if state):
        return Evidence("running", "pid", f"Process {alive[0].pid} is alive.", alive)
    if hidden := tuple(process for process, state in states.items() if state is None):
        return Evidence("unknown", "pid", f"The system will not say whether process {hidden[0].pid} is alive.", hidden)
    if claim.spawn_state == "spawning" and not claim.opens_url:
        # The server died between starting the game and noting its pid.
        if found := await session.host.in_thread(inspection.left_behind, claim, session.store.log):
            return Evidence("running", "launch_log", f"Process {found[0].pid} writes to its log.", tuple(found))
        if system.NAME == "windows" and not claim.process_name:
            return Evidence("unknown", "pid", "A start was interrupted, and may have left a process.")
    names = {claim.process_name}
    if session.entry is not None and claim.child is None:
        # With no pid to go by, mending a wrong stopProcessName has to help the running game too.
        names.add(session.entry.stop_process_name)
    if names := names - {""}:
        return await look_for_name(session, sorted(names))
    return Evidence("stopped", "pid", "Its process has ended." if states else "No process is known for it.")


async def look_for_name(session: Session, names: list[str]) -> Evidence:
    try:
        found = await session.host.in_thread(processes.find, names)
    except (psutil.Error, OSError) as error:
        return Evidence("unknown", "process_name", f"The processes cannot be listed: {error}.")
    wanted = " or ".join(names)
    if found:
        pids = ", ".join(str(process.pid) for process in found)
        return Evidence("running", "process_name", f"A process named {wanted} is running: {pids}.", tuple(found))
    return Evidence("stopped", "process_name", f"No process is named {wanted}.")


async def knock(game_id: str, endpoint: Endpoint) -> Evidence:
    """A handshake and no more. Only the game knows the token, so no other program on its port is taken for it."""
    with anyio.move_on_after(CHECK_SECONDS):
        try:
            (await Connection.open(game_id, endpoint, new_id(), lambda _message: None)).close()
        except ToolError as error:
            return Evidence("stopped", "gabp", error.message)
        return Evidence("running", "gabp", f"Its bridge answers on port {endpoint.port}.")
    return Evidence("unknown", "gabp", f"Something listens on port {endpoint.port}, but does not answer.")
