"""games_stop and games_kill: act once, by the claim's own means, then check. Neither ever escalates."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import anyio

from gamemcp import ToolError, processes
from gamemcp.processes import Process
from gamemcp_gabs.config.model import Hook
from gamemcp_gabs.launch.hooks import run_hook
from gamemcp_gabs.lifecycle import claims, exits, liveness, outside
from gamemcp_gabs.lifecycle.liveness import Evidence
from gamemcp_gabs.lifecycle.session import Session
from gamemcp_gabs.outcomes import outcome, success
from gamemcp_gabs.state.records import Claim, Operation

Ending = Literal["stop", "kill"]
# Raises unless the user lets us end what we did not start. It is given the subject of its refusal.
RequireGrant = Callable[[str], None]

_HOOK_VERIFY_SECONDS = 15
_SPARE_SECONDS = 15
# A wrapper may have work to do after its game, such as copying saves.
_FOLLOW_SECONDS = 2
_MOST_NAMED = 10


async def end(session: Session, action: Ending, require_grant: RequireGrant) -> dict[str, Any]:
    while True:
        seen = await claims.reconcile(session)
        claim = seen.claim or await _claim_what_runs(session, require_grant)
        if claim is None:
            session.mirror.clear()
            fields = {"action": action, "claimRemoved": seen.cleared is not None, "evidence": seen.evidence.as_json()}
            return success("terminated", session.id, f"{session.id} was not running.", ended=[], **fields)
        if result := await _Attempt(session, claim, action, require_grant).run():
            return result


async def _claim_what_runs(session: Session, require_grant: RequireGrant) -> Claim | None:
    """A game that was started elsewhere, or else what our last launch left behind, such as a game's new self."""
    ended = exits.last_exit(session)
    remains = Claim(game_id=session.id, source="launched", phase="active", launch=ended.launch if ended else None)
    left = (await session.survey(remains)).ours if remains.launch else ()
    if sighting := await outside.find(session, []):
        claim, evidence = sighting
        if not set(evidence.processes) & set(left):
            require_grant(_ending_others(session, evidence.processes))
            return await claims.create(session, claim)
    return await claims.create(session, remains) if left else None


def _ending_others(session: Session, found: Sequence[Process]) -> str:
    subject = _in_words([{"pid": process.pid, "name": process.name()} for process in found]) or session.id
    return f"Nothing was ended. Ending {subject}, which game-mcp is not known to have started,"


def _in_words(described: Sequence[dict[str, Any]]) -> str:
    more = f" and {len(described) - _MOST_NAMED} more" if len(described) > _MOST_NAMED else ""
    return ", ".join(f"{item['name']} (pid {item['pid']})" for item in described[:_MOST_NAMED]) + more


class _Attempt:
    def __init__(self, session: Session, claim: Claim, action: Ending, require_grant: RequireGrant) -> None:
        self._session = session
        self._claim = claim
        self._action = action
        self._require_grant = require_grant
        self._hook: Hook | None = getattr(claim.hooks, action)
        self._verify_seconds: float = session.host.settings.stop_verify_seconds
        if self._hook is not None:
            self._verify_seconds = self._hook.verify_timeout_seconds or _HOOK_VERIFY_SECONDS
        self._then = ["kill"] if action == "stop" else []
        self._deadline = 0.0
        # Every process of the game that was seen, named while it still could be.
        self._seen: dict[Process, str] = {}

    async def run(self) -> dict[str, Any] | None:
        """None if the claim went away before the attempt could begin."""
        session, launch_id = self._session, self._claim.launch_id
        hooks = self._claim.hooks.hooks()
        seconds = sum(hook.seconds(name) for name, hook in hooks.items() if name in ("status", self._action))
        deadline = time.time() + seconds + 2 * self._verify_seconds + _SPARE_SECONDS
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
            return await self._finish(await self._act(), operation)
        except ToolError as error:
            code = error.code
            error.details |= {"action": self._action, "ended": self._described(alive=False)}
            raise
        finally:
            await claims.end_operation(session, launch_id, operation, code)

    async def _act(self) -> Evidence:
        session, claim = self._session, self._claim
        found = await session.survey(claim)
        workload = [claim.workload] if claim.workload and claim.workload.alive() is not False else []
        # Where a hook acts for our own launch, no process is picked by its name.
        others = () if self._hook and claim.source == "launched" else found.others
        if claim.source != "launched" or others:
            self._require_grant(_ending_others(session, workload or others))
        if len(others) > 1 and self._hook is None:
            outside.refuse_to_guess(session, "Several processes have its name", [process.pid for process in others])
        game = workload or [*found.named, *others]
        self._note([*found.ours, *game])
        if self._hook is not None:
            await self._run_hook(self._hook)
        elif not self._seen:
            await self._refuse_unless_ended()
        self._deadline = anyio.current_time() + self._verify_seconds
        if self._hook is None:
            await self._signal(game)
        evidence = await self._verify()
        if evidence.verdict == "stopped" and self._hook is not None:
            # The game has ended, and its launcher must not outlive the claim.
            self._deadline = anyio.current_time() + self._verify_seconds
            await self._end_the_rest()
        return evidence

    async def _run_hook(self, hook: Hook) -> None:
        session = self._session
        run = await run_hook(hook, self._action, session.id, self._claim.profile)
        if run.exit_code != 0:
            code = "action_timed_out" if run.timed_out else "action_failed"
            output = await session.host.in_thread(session.secrets_of(self._claim).hide, run.output)
            message = f"The {self._action} hook {run.summary}; outputTail has its last lines. The game may still run."
            raise outcome(code, session.id, message, self._then, exitCode=run.exit_code, outputTail=output)

    async def _signal(self, game: list[Process]) -> None:
        """A stop asks the game first, where it is known, since it may need its helpers to save."""
        if self._action == "stop" and game:
            asked = await processes.end(game, seconds=self._deadline - anyio.current_time())
            # Windows can ask a game without a window only together with all that share its console.
            if not asked.refusals:
                follow_until = min(self._deadline, anyio.current_time() + _FOLLOW_SECONDS)
                for process in self._living():
                    await process.wait(follow_until - anyio.current_time())
        await self._end_the_rest()

    async def _end_the_rest(self) -> None:
        """Until nothing new turns up: a wrapper may start its game again."""
        while True:
            self._note((await self._session.survey(self._claim)).ours)
            if not (living := self._living()) or anyio.current_time() >= self._deadline or not await self._end(living):
                return

    async def _end(self, targets: list[Process]) -> bool:
        """Whether all of them are gone."""
        seconds = self._deadline - anyio.current_time()
        ending = await processes.end(targets, force=self._action == "kill", seconds=seconds)
        if ending.refusals and len(ending.refusals) == len(targets):
            message = f"The system would not {self._action} {ending.refusals[0]}"
            raise outcome("action_failed", self._session.id, message, self._then, osError=ending.refusals[0])
        return not ending.remaining

    async def _refuse_unless_ended(self) -> None:
        """There is no process to signal."""
        session, claim = self._session, self._claim
        evidence = await liveness.assess(session, claim)
        if evidence.verdict == "stopped" and claim.unobserved_until is None:
            return
        found = await liveness.look_for_processes(session, claim)
        if found.verdict == "unknown" or (evidence.verdict == "stopped" and found.source == "process_name"):
            raise self._unverified(found)
        message = (
            f"There is no way to {self._action} {session.id}. {found.detail} Set stopProcessName to the name of its "
            f"process, or give it a {self._action} hook before the next start."
        )
        raise outcome(f"{self._action}_unsupported", session.id, message, self._then if claim.hooks.kill else [])

    async def _verify(self) -> Evidence:
        while True:
            evidence = await liveness.assess(self._session, self._claim)
            if evidence.verdict == "stopped" or anyio.current_time() >= self._deadline:
                return evidence
            await anyio.sleep(0.01 if evidence.source in ("gabp", "attachment", "pid") else 0.2)

    async def _finish(self, evidence: Evidence, operation: Operation) -> dict[str, Any]:
        session, claim = self._session, self._claim
        if evidence.verdict == "unknown":
            raise self._unverified(evidence)
        remaining = self._described(alive=True)
        if evidence.verdict == "running" or remaining:
            which = f"Not ended: {_in_words(remaining)}." if remaining else evidence.detail
            message = f"{session.id} is still running {self._verify_seconds:g} s after the {self._action}. {which}"
            fields = {"evidence": evidence.as_json(), "claimRemoved": False, "remaining": remaining}
            raise outcome("action_succeeded_running", session.id, message, self._then, **fields)
        removed = await claims.retire(session, claim.launch_id, operation) is not None
        record = {"trackRecord": session.track_record.summary(claim.context)} if claim.context else {}
        ended = self._described(alive=False)
        how = f" by its {self._action} hook" if self._hook else ""
        message = f"{session.id} has ended{how}{': ' if ended else ''}{_in_words(ended)}."
        fields = {"action": self._action, "claimRemoved": removed, "evidence": evidence.as_json(), **record}
        return success("terminated", session.id, message, ended=ended, **fields)

    def _note(self, found: Iterable[Process]) -> None:
        # By pid, since the stored start time of a process can differ a little from the one that is read now.
        known = {process.pid for process in self._seen}
        new = {process.pid: process for process in found if process.pid not in known}
        self._seen |= {process: process.name() for process in new.values()}

    def _living(self) -> list[Process]:
        return [process for process in self._seen if process.alive() is not False]

    def _described(self, *, alive: bool) -> list[dict[str, Any]]:
        living = set(self._living())
        return [{"pid": item.pid, "name": name} for item, name in self._seen.items() if (item in living) == alive]

    def _unverified(self, evidence: Evidence) -> ToolError:
        session = self._session
        message = f"It cannot be told whether {session.id} has ended. {evidence.detail} {session.store.forget_advice}"
        return outcome("termination_unverified", session.id, message, evidence=evidence.as_json(), claimRemoved=False)
