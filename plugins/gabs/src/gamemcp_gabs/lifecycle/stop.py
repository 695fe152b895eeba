"""games_stop and games_kill: act once, by the claim's own means, then check. Neither ever escalates."""

import contextlib
import time
from typing import Any, Literal

import anyio

from gamemcp import ToolError
from gamemcp_gabs.config.model import Hook
from gamemcp_gabs.launch.delivery import without_secrets
from gamemcp_gabs.launch.hooks import run_hook
from gamemcp_gabs.lifecycle import claims, liveness, outside
from gamemcp_gabs.lifecycle.liveness import Evidence
from gamemcp_gabs.lifecycle.session import Session
from gamemcp_gabs.outcomes import outcome, success
from gamemcp_gabs.state.records import Claim, Operation

Ending = Literal["stop", "kill"]

_HOOK_VERIFY_SECONDS = 15
_SPARE_SECONDS = 15


async def end(session: Session, action: Ending) -> dict[str, Any]:
    while True:
        seen = await claims.reconcile(session)
        claim = seen.claim
        if claim is None and (sighting := await outside.find(session, [])):
            claim = await claims.create(session, sighting[0])
        if claim is None:
            session.mirror.clear()
            fields = {"action": action, "claimRemoved": seen.cleared is not None, "evidence": seen.evidence.as_json()}
            return success("terminated", session.id, f"{session.id} was not running.", **fields)
        if result := await _Attempt(session, claim, action).run():
            return result


class _Attempt:
    def __init__(self, session: Session, claim: Claim, action: Ending) -> None:
        self._session = session
        self._claim = claim
        self._action = action
        self._hook: Hook | None = getattr(claim.hooks, action)
        self._verify_seconds: float = session.host.settings.stop_verify_seconds
        if self._hook is not None:
            self._verify_seconds = self._hook.verify_timeout_seconds or _HOOK_VERIFY_SECONDS
        self._then = ["kill"] if action == "stop" else []

    async def run(self) -> dict[str, Any] | None:
        """None if the claim went away before the attempt could begin."""
        session, launch_id = self._session, self._claim.launch_id
        hooks = self._claim.hooks.hooks()
        seconds = sum(hook.seconds(name) for name, hook in hooks.items() if name in ("status", self._action))
        deadline = time.time() + seconds + self._verify_seconds + _SPARE_SECONDS
        operation = Operation(action=self._action, executor=session.me, deadline=deadline)

        def begin(claim: Claim) -> None:
            if claim.operation is not None:
                raise claims.in_progress(session.id, claim.operation)
            claim.operation = operation

        code = "interrupted"
        session.operations.add(operation.id)
        try:
            if (claim := await session.store.update(launch_id, begin)) is None:
                return None
            self._claim = claim
            await (self._signal() if self._hook is None else self._run_hook(self._hook))
            return await self._finish(await self._verify(), operation)
        except ToolError as error:
            code = error.code
            error.details["action"] = self._action
            raise
        finally:
            await claims.end_operation(session, launch_id, operation, code)

    async def _run_hook(self, hook: Hook) -> None:
        session = self._session
        run = await run_hook(hook, self._action, session.id, self._claim.profile)
        if run.exit_code != 0:
            code = "action_timed_out" if run.timed_out else "action_failed"
            output = await session.host.in_thread(without_secrets, self._claim, run.output)
            message = f"The {self._action} hook {run.summary}; outputTail has its last lines. The game may still run."
            raise outcome(code, session.id, message, self._then, exitCode=run.exit_code, outputTail=output)

    async def _signal(self) -> None:
        session, claim = self._session, self._claim
        found = await liveness.look_for_processes(session, claim)
        if not found.processes:
            await self._refuse_unless_ended(found)
        refusals = {}
        for process in found.processes:
            try:
                await session.host.in_thread(process.terminate if self._action == "stop" else process.kill)
            except OSError as error:
                refusals[process.pid] = str(error)
        # Windows cannot ask a console launcher to quit, but it ends with its game. Verifying tells.
        if refusals and len(refusals) == len(found.processes):
            pid, reason = next(iter(refusals.items()))
            message = f"The system would not {self._action} process {pid}: {reason}"
            raise outcome("action_failed", session.id, message, self._then, osError=reason)

    async def _refuse_unless_ended(self, found: Evidence) -> None:
        """There is no process to signal."""
        session, claim = self._session, self._claim
        evidence = await liveness.assess(session, claim)
        if evidence.verdict == "stopped" and claim.unobserved_until is None:
            return
        if found.verdict == "unknown" or (evidence.verdict == "stopped" and found.source == "process_name"):
            raise self._unverified(found)
        message = (
            f"There is no way to {self._action} {session.id}. {found.detail} Set stopProcessName to the name of its "
            f"process, or give it a {self._action} hook before the next start."
        )
        raise outcome(f"{self._action}_unsupported", session.id, message, self._then if claim.hooks.kill else [])

    async def _verify(self) -> Evidence:
        session, claim = self._session, self._claim
        deadline = anyio.current_time() + self._verify_seconds
        while True:
            evidence = await liveness.assess(session, claim)
            if evidence.verdict == "stopped" or anyio.current_time() >= deadline:
                return evidence
            await anyio.sleep(0.2 if evidence.source in ("status_hook", "process_name") else 0.01)

    async def _finish(self, evidence: Evidence, operation: Operation) -> dict[str, Any]:
        session, claim = self._session, self._claim
        if evidence.verdict == "unknown":
            raise self._unverified(evidence)
        if evidence.verdict == "running":
            message = (
                f"{session.id} is still running {self._verify_seconds:g} s after the {self._action}. {evidence.detail}"
            )
            fields = {"evidence": evidence.as_json(), "claimRemoved": False}
            raise outcome("action_succeeded_running", session.id, message, self._then, **fields)
        if claim.child is not None and claim.child.alive():
            # The status hook says that the game has ended, and its launcher must not outlive the claim.
            with contextlib.suppress(OSError):
                await session.host.in_thread(claim.child.terminate)
        removed = await claims.retire(session, claim.launch_id, operation) is not None
        record = {"trackRecord": session.track_record.summary(claim.context)} if claim.context else {}
        fields = {"action": self._action, "claimRemoved": removed, "evidence": evidence.as_json(), **record}
        return success("terminated", session.id, f"{session.id} has ended.", **fields)

    def _unverified(self, evidence: Evidence) -> ToolError:
        session = self._session
        message = f"It cannot be told whether {session.id} has ended. {evidence.detail} {session.store.forget_advice}"
        return outcome("termination_unverified", session.id, message, evidence=evidence.as_json(), claimRemoved=False)
