"""Seeing a launch through: from the spawn until the game is connected, is running, has exited or has not shown up."""

from typing import Any

import anyio

from gamemcp import ToolError, processes
from gamemcp_gabs.lifecycle import claims, inspection
from gamemcp_gabs.lifecycle.exits import describe_exit
from gamemcp_gabs.lifecycle.link import Link
from gamemcp_gabs.lifecycle.liveness import Evidence, assess
from gamemcp_gabs.outcomes import outcome, success
from gamemcp_gabs.state.records import Claim, Operation

# After this the start returns, and the watcher goes on dialling.
LONGEST_BRIDGE_WAIT = 20
# Without a bridge to wait for, this is how long a game must last to count as started.
_SETTLE_SECONDS = 2
_POLL_SECONDS = 0.01
_LOOK_SECONDS = 0.25
_ADOPTED = "The launcher has exited, and the game runs as another process. Its arguments and variables may be lost."


class Arrival:
    def __init__(self, link: Link, claim: Claim, operation: Operation, warnings: list[str]) -> None:
        self._session = session = link.session
        self._watcher = link.watcher
        self._claim = claim
        self._operation = operation
        self._warnings = warnings
        self._child = session.launches[claim.launch_id]
        self._began = anyio.current_time()
        self._seen_beyond_child = False

    async def wait(self, start_seconds: float, connect_seconds: float, *, attach: bool) -> dict[str, Any]:
        session, claim = self._session, self._claim
        await session.bridge.aim(claim.launch_id, claim.endpoint)
        if attach:
            await session.ownership.take(claim.launch_id)
            # The caller's timeout bounds this wait. It can lengthen the dialling that follows, but not cut it short.
            self._watcher.follow(claim.launch_id, dial_seconds=max(connect_seconds, session.config.connect_seconds))
        patience = min(connect_seconds, LONGEST_BRIDGE_WAIT if attach else _SETTLE_SECONDS)
        while True:
            # Read first, so that the evidence is no older than the exit.
            exit_code = self._child.returncode
            evidence = await assess(session, claim)
            elapsed = anyio.current_time() - self._began
            if evidence.verdict == "running":
                self._seen_beyond_child |= evidence.source != "pid"
                if session.is_linked or elapsed >= patience or (not attach and await self._listens(evidence)):
                    return await self._started(evidence, attach)
            elif evidence.verdict == "stopped":
                await self._judge_absence(evidence, exit_code, overdue=elapsed >= start_seconds)
            elif elapsed >= start_seconds:
                if claim.opens_url or exit_code is not None:
                    raise await self._unobserved(evidence)
                self._warnings.append(f"Its process is alive, but that is all that is known. {evidence.detail}")
                return await self._started(evidence, attach)
            if (error := session.bridge.last_error) and error.code == "stale_bridge_credential":
                raise outcome(error.code, session.id, error.message, processStarted=True)
            with anyio.move_on_after(_LOOK_SECONDS):
                await anyio.sleep(_POLL_SECONDS)
                while self._child.returncode == exit_code and not session.is_linked:
                    await anyio.sleep(_POLL_SECONDS)

    async def _listens(self, evidence: Evidence) -> bool:
        port = self._claim.endpoint.port if self._claim.endpoint else 0
        pids = [process.pid for process in evidence.processes]
        return await self._session.host.in_thread(lambda: any(inspection.listens(pid, port) for pid in pids))

    async def _judge_absence(self, evidence: Evidence, exit_code: int | None, *, overdue: bool) -> None:
        """Raise, unless the game may yet appear."""
        claim = self._claim
        has_hook = claim.hooks.status is not None
        if claim.opens_url:
            if self._seen_beyond_child:
                raise await self._exited(evidence)
            if overdue:
                raise await self._unobserved(evidence)
        elif exit_code is None:
            # Without a hook, the child ended a moment ago: the next round has its code.
            if has_hook and (overdue or self._seen_beyond_child):
                raise await self._exited(evidence)
        elif exit_code != 0 or self._seen_beyond_child or (overdue and has_hook):
            raise await self._exited(evidence)
        elif overdue or not (has_hook or claim.process_name):
            if not (await self._session.survey(claim)).ours:
                raise await self._exited(evidence)
            if overdue:
                raise await self._unobserved(evidence)

    async def _started(self, evidence: Evidence, attach: bool) -> dict[str, Any]:
        session = self._session
        stored = await session.store.update(
            self._claim.launch_id, lambda new: claims.mark_running(session, new, evidence)
        )
        claim = stored or self._claim
        if claim.adopted and (claim.delivery or {}).get("overall") != "verified":
            self._warnings.append(_ADOPTED)
        fields = {
            "processStarted": True,
            "gabpConnected": session.is_linked,
            "pid": next((process.pid for process in (*claim.tracked, *evidence.processes)), None),
            "activeProfile": claim.profile,
            "adopted": claim.adopted,
        }
        if session.is_linked:
            connected = {"toolCount": len(session.mirror.tools), "contextDelivery": claim.delivery}
            return success("started_connected", session.id, f"{session.id} is connected.", **fields, **connected)
        if not attach:
            message = f"{session.id} is running. A server picks it up with games_connect, or on its first call."
            return success("started_attachment_deferred", session.id, message, **fields)
        message = (
            f"{session.id} is running, and its bridge has not answered yet. Do not start it again. If it never "
            "answers, check that its GABP mod is installed and enabled, and that no dialog is waiting."
        )
        error = session.bridge.last_error
        pending = {"backgroundConnect": self._watcher.is_dialling, "gabpError": error.message if error else None}
        return success("started_bridge_pending", session.id, message, **fields, **pending)

    async def _exited(self, evidence: Evidence) -> ToolError:
        session, claim = self._session, self._claim
        if claim.child is not None and self._child.returncode is None:
            # The status hook has the last word, and the launcher must not outlive its claim.
            await processes.end((await session.survey(claim)).ours, seconds=_SETTLE_SECONDS)
        ended = await claims.retire(session, claim.launch_id, self._operation)
        how = describe_exit(ended) if ended and ended.exit_code is not None else "stopped"
        message = f"{session.id} {how} while starting. outputTail has its last lines: read them before trying again."
        fields = ended.as_json() if ended else {}
        return outcome("exited_during_start", session.id, message, evidence=evidence.as_json(), **fields)

    async def _unobserved(self, evidence: Evidence) -> ToolError:
        session = self._session
        message = (
            f"{session.id} was launched, but has not shown itself. {evidence.detail} Its store or launcher may be "
            "updating it or showing a dialog. Do not start it again: keep checking games_status."
        )
        output = await session.host.in_thread(claims.output_tail, session, self._claim)
        launcher = {"launcherExitCode": self._child.returncode, "outputTail": output}
        return outcome("unobserved", session.id, message, evidence=evidence.as_json(), **launcher)
